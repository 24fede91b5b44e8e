"""Where a sentence ends: at a stop, a list item or a line's end, but not where a line was merely wrapped.

A table's row is one sentence. So is a drug's entry with its directions, and a question with its answer.
"""

import re
from itertools import groupby

from conch_tools.text.layout import BOX, MARKER, any_of, cells, has_cells, initials, layout_words
from conch_tools.text.outline import DRUG_LISTS, Outline
from conch_tools.text.regexes import lazy_regex
from conch_tools.text.sections import SUBHEADING
from conch_tools.text.units import unit_pattern

MAX_SENTENCE = 1000
LOOKAHEAD = 250  # no decision reads further than this past the character that it is about
LOOKBEHIND = 8  # nor further than this before the sentence
WRAP_COLUMNS = range(45, 133)

_CANDIDATE = lazy_regex(r"""[.!?:•\n](?:(?<![.!?])|["'”’)\]]{0,3}(?=\s|[A-Z][a-z ]|\Z))""")
_TITLES, _SHORTENED = layout_words("titles"), layout_words("shortened")
# A status that has no subject belongs to the sentence before it: `Lasix 20 mg. Stopped in May.`
_STATUS = lazy_regex(
    rf" {{1,2}}+(?i:(?={initials('statuses')})(?:{any_of('statuses')})"
    rf"(?: ?[.,\d\n]|\Z| (?:{any_of('after_status')})\b))"
)
# The titles of each length, since a lookbehind has only one.
_TITLES_BY_LENGTH = ["|".join(map(re.escape, own)) for _, own in groupby(sorted(sorted(_TITLES), key=len), len)]
_UNMARKED = r"""[ "-')-\-/-9;->@-~\t]"""  # ASCII but `.!?:(`; a class is searched faster if it is not negated
# Most sentences of prose, after any spaces: no mark that could end them comes before a full stop that plainly does.
ORDINARY = re.compile(
    rf"""(?x) \ {{0,2}}+ (
    (?:\d\d?\.\ {{1,2}}|) [A-Z]
    (?:{_UNMARKED}{{6}} | (?![ivxIVX]+\.) [A-Za-z]{{1,5}}+ (?=\.(?![^.:\n]{{0,20}}+\.?:)))  # no `IV.` or `Fam. Hx:`
    (?: {_UNMARKED}{{1,105}}+
      | \.(?: (?=[\da-z,])                            # 0.5
            | (?<=\.[a-z]\.) (?=\ [\da-z])            # p.o. daily
            | (?<=\ (?:{_TITLES_BY_LENGTH[0]})\.) )   # Dr. Lee
      | \([^.!?:•\n()]{{0,40}}\)
      | [^\0-\x7f•]
    ){{0,9}}+                                         # so it stays under MAX_SENTENCE
    {"".join(f"(?<!{titles})" for titles in _TITLES_BY_LENGTH)} \.
    ) (?=\ {{1,2}}[A-Z]|\ {{0,2}}\n|\Z) (?!(?-x:{_STATUS.pattern}))"""
)
_LAST_WORD = lazy_regex(r"(?:\b[ei]\.[ge]|[A-Za-z]+)$")
_NEXT_CHARACTER = lazy_regex(r"[ \t]{0,40}(\S)")
_LIST_NUMBER = lazy_regex(r"(?:[-•#(] ?)?(?:\d{1,5}|[A-Za-z]|[ivxIVX]{2,4}) ?")
_LINE = lazy_regex(r"([ \t]{0,80})([^\n]{0,160})")
_LABELLED = lazy_regex(r"[^\W\d][\w /&-]{0,30}:(?!\d)|[+°]\s?[A-Za-z]")
_DOSE = rf"\d ?(?i:{unit_pattern('dose')}|%|puffs?)(?!\w)"
_HAS_DOSE = lazy_regex(_DOSE)
_DOSED_DRUG = lazy_regex(rf"(?:[^\W\d][\w/-]* |\([\w -]+\) ){{1,4}}(?:\d[\d.,/-]*)?{_DOSE}")
_DIRECTIONS = lazy_regex(
    rf"(?i)[ \t]{{0,80}}(?:(?:{any_of('directions')}) (?:\d|(?:{any_of('numbers')})\b)"
    rf"|(?:{any_of('drug_details')})(?: ?:|(?<=[ah][sh])|(?<=\*))|\d[\d./-]* ?(?:{unit_pattern('count')})\b)"
)
_ANSWER = lazy_regex(
    rf"(?i)(?:(?:{any_of('before_answer')}) ?: *|- )?(?:(?:{any_of('answers')})\b[ \t./]*)+(?:\([^()]*\))?"
)
_QUERY_OR_ANSWER = lazy_regex(  # ? MI; Fever? No.
    rf"(?<=[\s/(?])\?[ ]?\w|\?[ \t]{{1,40}}(?:(?i:{any_of('answers')})[ ]?(?:[.,;\t\n]|  |\Z)|[\[(☐☒☑])"
)
_STOP_IN_LINE = lazy_regex(r"\w[.!?](?:\s|$)")
_JOINED_VALUE = lazy_regex(r"[A-Za-z]+-\d")  # Plt / Ct-64
_ENDS_IN_ANSWER = lazy_regex(r"(?:[:?=\t-]|  ) *(?:\w+ )?\w+$")


def sentence_end(text: str, start: int, column: int, outline: Outline) -> tuple[int, bool]:
    """The end of the sentence that begins at `start`, which is `column` characters into its line, and whether it
    was cut there for its length. The text has no line break but LF."""
    is_row = outline.header is not None and outline.line.is_row
    if not is_row and (ordinary := ORDINARY.match(text, start)):
        if outline.is_in_prose() or not _has_more(text, start, ordinary.end(), outline):
            return ordinary.end(), False
    limit = min(len(text), start + MAX_SENTENCE)
    line_start, position = start - column, start + 1
    while (match := _CANDIDATE.search(text, position, limit + 5)) and (position := match.end()) <= limit:
        at = match.start()
        mark = text[at]
        if mark == "\n":
            if not _goes_on(text, start, line_start, at, outline):
                return at, False
            line_start = position
        elif is_row:
            continue
        elif mark == ".":
            if _is_full_stop(text, start, at, position) and not _has_more(text, start, position, outline):
                return position, False
        elif mark == ":":
            begins_line = column == outline.line.indent
            heading = outline.headings.inline_start(text, start, at, begins_line, outline.runs_on_in_lower_case())
            if heading and not _is_one_label(text, start, heading, begins_line):
                return heading, False
        elif mark == "•":
            return at, False
        elif not _QUERY_OR_ANSWER.match(text, at) and text[position : position + 9].lstrip(" ")[:1] != "\n":
            return position, False
    if limit == len(text):
        return limit, False
    for pause in ("; ", ", ", " "):
        if (at := text.rfind(pause, start + MAX_SENTENCE // 2, limit)) > 0:
            return at + len(pause) - 1, True
    return limit, True


def _is_one_label(text: str, start: int, heading: int, begins_line: bool) -> bool:
    """`Cardiac Medications:` is one label, though its last word could be a heading."""
    before = text[start:heading]
    return begins_line and before.count(" ") <= 3 and not before.endswith(("  ", "\t")) and ":" not in before


def _is_full_stop(text: str, start: int, at: int, end: int) -> bool:
    if at - start <= 6 and _LIST_NUMBER.fullmatch(text, start, at):
        return False
    if text[at - 1] == "." and text[at - 2 : at - 1] == "." and text[at - 3 : at - 2] == ".":
        return False  # a row of dots leads to a value
    if at - start > 7 and text[at - 7 : at].isalpha():
        return True
    last = _LAST_WORD.search(text, max(start, at - 7), at)
    if not last:
        return True
    if last[0] in _TITLES:
        return False
    if (len(last[0]) > 1 and last[0].lower() not in _SHORTENED) or text[last.start() - 1 : last.start()].isdigit():
        return True
    if not text[end : end + 1].isspace() or (end > at + 1 and text[at - 2] == "."):  # (E.C.) PO
        return end == len(text)
    following = _NEXT_CHARACTER.match(text, end)
    return not following or following[1].isupper()


def _has_more(text: str, start: int, end: int, outline: Outline) -> bool:
    """Whether an entry goes on after a stop: `Lasix 20 mg. Take 1 daily.`"""
    if _STATUS.match(text, end):
        return True
    if outline.section not in DRUG_LISTS and not (outline.line.marker and end - start < 80):
        return False
    if not _HAS_DOSE.search(text, start, end):
        return False
    return text.startswith("\t", end) or bool(_DIRECTIONS.match(text, end + text.startswith("\n", end)))


def _goes_on(text: str, start: int, line_start: int, newline: int, outline: Outline) -> bool:
    """Whether the next line carries on the sentence."""
    following = _LINE.match(text, newline + 1)
    assert following
    next_line = following[2].strip()
    if not next_line:
        return False
    line = text[max(start, line_start) : newline].strip()
    deeper = len(following[1].expandtabs(4)) > outline.line.indent
    if len(next_line) < 60 and _ANSWER.fullmatch(BOX.sub("", next_line).strip()):
        if line.endswith((":", "?")) or (deeper and line.count(" ") < 8) or BOX.match(next_line):
            return True
    if (deeper or line.endswith(":")) and line.count(" ") < 4 and next_line.count(" ") < 12:
        if next_line.split()[0].lower().rstrip(",.") in layout_words("answer_starts"):
            return True
    if line.endswith((":", "?", "!")) or _begins_item(next_line, line, outline):
        return False
    label = outline.headings.label_at(text, following.start(2))
    if label and label.section and label.mark in ":" and (label.mark or label.words[0].isupper()):
        is_detail = label.section in (SUBHEADING, "indications", "instructions")
        if not (is_detail and deeper and outline.section in DRUG_LISTS):
            return False
    if _continues_entry(text[start:newline], next_line, deeper, outline):
        return True
    if line.endswith(".") or _LABELLED.match(next_line):
        return False
    in_prose = start < line_start or text.find(". ", max(line_start, start - 3), start) >= 0
    return _is_wrapped(line, next_line, newline - line_start, len(following[1]) + len(next_line), in_prose)


def _begins_item(next_line: str, line: str, outline: Outline) -> bool:
    """A number that wrapping has put first on a line begins no item: `Sig: One` / `(1) Tablet`; `in` / `2019. He`."""
    if not MARKER.match(next_line):
        return False
    if next_line[:3].isdigit():
        return outline.line.marker == "1" and outline.line.text[:2].isdigit()
    return next_line[0] != "(" or outline.line.text[:1] == "(" or len(line) < WRAP_COLUMNS.start or line[-1] in ".;"


def _continues_entry(entry: str, next_line: str, deeper: bool, outline: Outline) -> bool:
    """Whether the next line belongs to a table's row or to a drug's entry."""
    if outline.header and outline.line.is_row and deeper:
        return len(cells(next_line)) < len(cells(entry.partition("\n")[0]))
    listed = outline.section in DRUG_LISTS
    if not (deeper or listed or len(entry) < 100):
        return False
    marker = MARKER.match(entry)
    is_dosed = _HAS_DOSE.search(entry) if listed else _DOSED_DRUG.match(entry, marker.end() if marker else 0)
    if (is_dosed or listed) and _DIRECTIONS.match(next_line):
        return True
    if is_dosed and next_line[0] == "(":
        return True
    if listed and not is_dosed and _HAS_DOSE.search(next_line[:12]) and next_line[0].isdigit():
        return True  # the name alone, and then its dose
    return deeper and bool(is_dosed or (listed and marker)) and not (_DOSED_DRUG.match(next_line) and not marker)


def _is_wrapped(line: str, next_line: str, width: int, next_width: int, in_prose: bool) -> bool:
    """Whether prose was broken at a line's end only because the line was full."""
    first_word = next_line.split(None, 1)[0]
    reach = width + 1 + len(first_word)
    full = reach > WRAP_COLUMNS.start + 5 and width in WRAP_COLUMNS and (next_width < reach + 15 or "[**" in next_line)
    last_word = line.rpartition(" ")[2].lower()
    if line.endswith(","):
        return True
    if has_cells(next_line) and has_cells(line):
        return False
    if last_word in layout_words("unfinished") or (full and last_word in layout_words("unfinished_if_full")):
        is_list = not full and last_word in layout_words("leading_last") and next_line.count(" ") < 3
        if last_word in layout_words("answers"):
            is_list = is_list or _ENDS_IN_ANSWER.search(line[-24:]) is not None
        return not is_list or (last_word not in layout_words("answers") and _STOP_IN_LINE.search(next_line) is not None)
    if (_DOSED_DRUG.match(next_line) and _DOSED_DRUG.search(line, 0, 50)) or has_cells(line[-40:]):
        return False
    has_stop = _STOP_IN_LINE.search(next_line) is not None
    if next_line[0].islower():
        return full or (has_stop and line[:1].isupper() and " " in line)
    if full and _JOINED_VALUE.match(next_line) and _JOINED_VALUE.search(line):
        return True
    runs_on = has_stop or (next_line.count(" ") > 5 and (in_prose or line.isupper()))
    return full and runs_on and (next_line[0] in "0123456789([" or next_line[:2].isupper())
