"""Where in a note the splitter is: in which section, under which lead-ins, and in which table.

Each decision rests on the current line and those before it, so a note can be read as it arrives.
"""

import re

from conch_tools import data
from conch_tools.text.layout import BOX, any_of, layout_words
from conch_tools.text.lead_ins import MAX_LEAD_IN, LeadIns, governing, is_leading, lead_in_field, with_lead_in
from conch_tools.text.lines import BANNER, MAX_LINE, RULED, Line
from conch_tools.text.regexes import lazy_regex
from conch_tools.text.sections import SUBHEADING, Headings, Label
from conch_tools.text.tables import Header, read_header

_SECTIONS = data.word_lists("layout-words.tsv")  # for the lists of sections' names, which keep their `_`
_FRAGILE, _NESTED, _BY_PROBLEM = _SECTIONS["fragile"], _SECTIONS["nested"], _SECTIONS["by_problem"]
DRUG_LISTS = _SECTIONS["drug_lists"]
_AMBIGUOUS, _COLUMNS = layout_words("ambiguous"), layout_words("columns")
_LINE_END = re.compile(r"[ \t]{0,200}(?:\n|\Z)")
# `Resp: 18` is a test, and no subheading. `Ext: -edema` is kept whole, so that its sign is no bullet.
_VALUE_ALONE = lazy_regex(r"[ \t]{0,40}(?:[\[(]?\d[\d\[\]() -]{0,20}?(?:[,;\t\n]|  |/min|\.?\Z|\. )|[-–][a-z])")
_WORD = lazy_regex(r"[a-z][a-z/]*")
_NO_ALLERGIES = lazy_regex(rf"(?i)(?:{any_of('no_allergies')})(?:[ /]+(?:{any_of('allergies')}))*\.?")


class _Opening:
    """How a section's heading was set. It `is_inline` if the section's text began on its line."""

    __slots__ = ("has_colon", "in_capitals", "indent", "is_inline")

    def __init__(self, indent: int, in_capitals: bool, is_inline: bool, has_colon: bool) -> None:
        self.indent, self.in_capitals, self.is_inline, self.has_colon = indent, in_capitals, is_inline, has_colon


_NO_LINE, _NO_OPENING = Line("", 0, True), _Opening(0, False, False, True)


class Outline:
    """Its fields are replaced and never changed in place, so a shallow copy can restore it."""

    def __init__(self, headings: Headings) -> None:
        self.headings = headings
        self.section: str | None = None
        self.line = _NO_LINE
        self.header: Header | None = None  # of the table that the line is a row of
        self.lead_in = ""  # of the next sentence
        self._opening = _NO_OPENING
        self._lines = 0  # of the section so far, without its heading's unless that has text
        self._is_double_spaced = self._after_rule = self._after_heading = False
        self._lead_ins: LeadIns = ()
        self._subheading = ""  # that the rest of the line is under
        self._outer = ""  # the lead-ins that the line is an item of
        self._possible_header: Header | None = None

    def begin_line(self, text: str, start: int, indent: int, after_blank: bool) -> int:
        """Take note of a line. If it begins with a heading, or is a rule or a table's header, return that one's end."""
        end = text.find("\n", start, start + MAX_LINE)
        written = text[start : end if end >= 0 else start + MAX_LINE].rstrip()
        self._subheading = self._outer = self.lead_in = ""
        if not written[0].isalnum() and RULED.match(written):
            self.header = self.header or self._possible_header
            self._after_rule = self._lines > 0
            return start + len(written)
        before = self.line
        self.line = line = Line(written, indent, after_blank)
        after_rule, self._after_rule = self._after_rule or (line.marker != "" and bool(BANNER.match(written))), False
        if (line.is_row or self.header or self._possible_header) and self._follow_table(line, before):
            return start + len(written)
        label = None if self.header and line.is_row else self.headings.label_at(text, start)
        is_heading = label is not None and label.section is not None and self._is_heading(label, line)
        if label and is_heading and label.section != SUBHEADING:
            self._open(label, indent, label.size < len(written))
            return start + label.size
        if self.section and self._lines and not self.header and self._ends_section(line, before, label, after_rule):
            self.section, self._lead_ins = None, ()
        elif not self._lines:
            self._is_double_spaced = after_blank
        self._lines += 1
        if self._lead_ins:
            self._lead_ins = () if after_rule and not self.header else governing(self._lead_ins, line, label)
            self.lead_in = self._outer = lead_in_field(self._lead_ins)
        if label and label.mark == ":" and label.size < len(written) and not line.marker:
            self._lead(f"{label.words}:", is_open=False)  # for what hangs under it
        if label and is_heading:
            self._open_subheading(label)
            return start + label.size
        return 0

    def is_in_prose(self) -> bool:
        """Whether the line is no row or drug's entry, so that a plain full stop ends a sentence."""
        return not (self.header or self.line.marker or self.section in DRUG_LISTS)

    def runs_on_in_lower_case(self) -> bool:
        """Whether the line has no capital and holds its section's heading: `allergies: none medications: aspirin`."""
        return self._lines == 1 and self._opening.is_inline and self.line.text.islower()

    def heading_in_line(self, text: str, start: int) -> int:
        """The end of the heading that begins a sentence in the middle of a line, or 0."""
        label = self.headings.label_at(text, start)
        if not label or label.mark != ":" or label.section is None or len(label.words) == 1:
            return 0
        if self.section in _BY_PROBLEM and label.words.lower() in _AMBIGUOUS:
            return 0
        if self._after_heading and not self.headings.section_named(label.words, False):
            return 0  # the `aspirin` of `Medications: aspirin Diagnosis:`
        end = start + label.size
        if label.section == SUBHEADING:
            if _VALUE_ALONE.match(text, end):
                return 0
            self._open_subheading(label)
        else:
            self._open(label, self.line.indent, is_inline=bool(text[end : end + 9].split("\n")[0].strip()))
        return end

    def end_heading(self, text: str, end: int) -> None:
        """Take note of a heading that ends here, and set `lead_in` for the next sentence on its line."""
        self._after_heading = True
        if self._subheading and _LINE_END.match(text, end):
            self._lead(self._subheading, is_open=True)
        elif self._subheading:
            self.lead_in = f"{self._outer}\n{self._subheading}".lstrip()

    def end_sentence(self, sentence: str, text: str, end: int) -> None:
        """The same, for any other sentence."""
        self._after_heading = False
        if self.section == "allergies" and _NO_ALLERGIES.fullmatch(sentence):
            self.section = None  # the next line is no allergy
        if sentence[-1] == ":":
            if _LINE_END.match(text, end):
                self._lead(sentence, is_open=True)
            else:
                self._subheading = sentence[-MAX_LEAD_IN:]  # `Denies: • fever • chills`
        elif (
            sentence[-1] != "."
            and _LINE_END.match(text, end)
            and len(sentence) <= MAX_LEAD_IN
            and (not self.line.is_row or BANNER.match(sentence))
        ):
            if not (self._lead_ins and self._lead_ins[-1].line is self.line):
                self._lead(sentence, is_open=is_leading(sentence, self.line))
        self.lead_in = self._subheading

    def _is_heading(self, label: Label, line: Line) -> bool:
        """Whether words that name a section are set as a heading."""
        words, deeper = label.words, line.indent > self._opening.indent
        if self.headings.is_sites(words):
            return label.mark != ";" and not (label.is_item and not label.mark)
        if len(words) == 1:  # the S, O, A and P of a SOAP note, but not the pulse
            is_value = words != "S" and re.match(r"\s*\d+(?![.)] )", line.text[label.size :])
            return label.mark == ":" and words.isupper() and not line.marker and not is_value
        if words.lower() in _AMBIGUOUS and (self.section in _BY_PROBLEM or line.marker or not label.mark):
            return words.isupper() and line.after_blank and not (label.mark or line.marker)
        if label.is_item or line.marker == "#":
            if self.section in _BY_PROBLEM and label.section != SUBHEADING and not line.text.startswith("##"):
                return False
            if line.marker == "1":
                return label.mark in ":" and label.section != SUBHEADING and (" " in words or words.isupper())
            if label.is_item and label.mark != ":":
                return False
        if self.section and label.section != SUBHEADING and words.lower() in _COLUMNS:
            if not self._lines and (not label.mark or (self.section in _FRAGILE and not words.endswith("s"))):
                return not label.mark and line.after_blank  # `Diagnosis`, under `Past Medical History:`
            if deeper and self.section in _FRAGILE:
                return False
        if label.section == "differential_diagnosis" and "%" in line.text:
            return False  # of a blood count
        if label.mark == ":":
            return not (label.section == SUBHEADING and _VALUE_ALONE.match(line.text, label.size))
        if label.mark:
            stands_out = label.mark != ";" or words.isupper() or words.lower().endswith("hx")
            return stands_out and label.section != SUBHEADING
        if self.section in _BY_PROBLEM and self._lines and not (line.after_blank or words.istitle() or words.isupper()):
            return False  # `Hold home meds` is an order
        in_list = self._lines > 0 and " " not in words and (deeper or self._opening.has_colon) and not words.isupper()
        return line.after_blank or words.lower().endswith("hx") or (words[0].isupper() and not in_list)

    def _open(self, label: Label, indent: int, is_inline: bool) -> None:
        self.section, self._lines, self._lead_ins, self.header = label.section, int(is_inline), (), None
        self._opening = _Opening(indent, label.words.isupper(), is_inline, label.mark == ":")
        self._is_double_spaced = False
        self._subheading = f"{label.words}:" if self.section in DRUG_LISTS else ""
        self.lead_in = self._outer = ""

    def _open_subheading(self, label: Label) -> None:
        self._subheading = f"{label.words}:"
        if self.section == "vital_signs":  # the first part of an examination
            self.section = "physical_examination"

    def _ends_section(self, line: Line, before: Line, label: Label | None, after_rule: bool) -> bool:
        """Whether a line that opens no known section ends the current one: by its form, or a change of layout."""
        opening, is_fragile = self._opening, self.section in _FRAGILE
        if is_fragile:
            words = _WORD.findall(line.text[:120].lower())
            if words and words[0] in layout_words("openers"):
                return True
            if before.text.endswith(":") or not _SECTIONS.get(self.section or "", frozenset()).isdisjoint(words[:12]):
                return False
        if after_rule:
            return True
        if label and label.mark in ":" and not line.marker and line.indent <= opening.indent:
            if self._is_unknown_heading(label, line, before):
                return True
        if not is_fragile:
            return False
        if line.after_blank:
            if line.marker or line.indent > opening.indent:
                return (line.marker, line.indent) != (before.marker, before.indent) and line.indent <= before.indent
            if line.is_prose:
                return opening.is_inline or self.section in _SECTIONS or not before.is_prose
            return not self._is_double_spaced or bool(before.marker)
        if line.marker or line.indent > opening.indent or self.section not in _SECTIONS:
            return False
        # An allergy or a relative's illness is told in a few words, or like the one before it.
        return line.text.partition(" (")[0].count(" ") > 2 and (
            opening.is_inline or bool(before.marker) or before.indent > line.indent
        )

    def _is_unknown_heading(self, label: Label, line: Line, before: Line) -> bool:
        opening, words = self._opening, label.words
        alone = line.text.rstrip(":*= ").endswith(words) and (not label.mark or line.text.count(":") == 1)
        if label.section == SUBHEADING:
            is_foreign = self.section == "allergies" and words.lower() not in _COLUMNS
            return is_foreign or (self.section == "family_history" and line.after_blank)
        if not label.mark:
            set_apart = line.after_blank and words.count(" ") < 6 and not self._is_double_spaced
            return set_apart and words.isupper() and self.section not in _BY_PROBLEM and not opening.has_colon
        if not layout_words("leading").isdisjoint(words.lower().split()[-1:]):
            return False
        less_prominent = opening.in_capitals and not words.isupper()
        if self.section in _FRAGILE:
            return (
                alone or line.after_blank or line.indent < before.indent or (opening.is_inline and not less_prominent)
            )
        if self.section in _NESTED:
            as_prominent = words.isupper() if opening.in_capitals else alone and opening.has_colon
            return line.after_blank and as_prominent and (self.section not in _BY_PROBLEM or words.isupper())
        return line.after_blank or (not less_prominent and (alone or opening.is_inline))

    def _follow_table(self, line: Line, before: Line) -> bool:
        """Begin, continue or end a table. Return whether the line is a header."""
        header, possible, self._possible_header = self.header, self._possible_header, None
        if not line.is_row:
            if not line.marker or line.after_blank:
                self.header = None
            return False
        own = None if line.marker else read_header(line.text, line.indent)
        if own and own.is_certain:
            named = self.headings.section_named(own.names[0])
            if self._lines and (self.section in _FRAGILE or named in (*DRUG_LISTS, "allergies")):
                if line.after_blank or named in (*DRUG_LISTS, "allergies"):
                    self.section = named if named != SUBHEADING and named != "diagnosis" else None
            if self._lines:
                self._lead_ins = tuple(lead for lead in self._lead_ins if lead.line is before and lead.is_open)
            self.header, self._lines = own, 0
            if named in DRUG_LISTS and not self._lead_ins:
                self._lead(f"{own.names[0]}:", is_open=True)
            return True
        if line.after_blank:
            self.header = header if header and len(header.names) == line.text.count("\t") + 1 > 2 else None
        elif possible and len(possible.names) > 2 and not (own and not BOX.search(line.text) and len(own.names) > 2):
            self.header = possible
        if not self.header and (line.after_blank or not before.is_row):
            self._possible_header = own
        return False

    def _lead(self, text: str, is_open: bool) -> None:
        self._lead_ins = with_lead_in(self._lead_ins, text, self.line, is_open)
