"""HTML, RTF and escaped text as plain text. Lines stay lines, and a table's cells get a tab between them."""

import re
from collections.abc import Iterator, Mapping

from conch_tools.errors import InputError
from conch_tools.formats.layout import MAX_MARKUP_CHARACTERS, Markup

MAX_DEPTH = 1000  # of HTML's elements and RTF's groups

_CELL_BREAK = "\0"  # stands for a line break in a table's cell, until its whole row is known
_MAX_ROW_CHARACTERS = 1000
_EXPONENT = re.compile(r"[-−]?\d")
_TYPOGRAPHY = str.maketrans({"\xa0": " ", "\xad": None, "\u2011": "-"})  # marks that only steer the wrapping of lines

_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "hr", "blockquote", "pre", "section", "article"}
_LINES = {"div", "li", "ul", "ol", "dl", "dt", "dd", "tr", "caption", "address", "center", "form", "fieldset", "legend"}
_LINES |= {"header", "footer", "main", "nav", "aside", "figure", "figcaption", "details", "summary", "textarea"}
_UNSEEN = {"title", "script", "style", "template", "xml", "del", "s", "strike"}  # struck-out text was retracted
_HIDING_STYLE = re.compile(r"display\s*:\s*none|line-through", re.IGNORECASE)
_PRESERVING_STYLE = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)", re.IGNORECASE)
_LAYOUT_TAG = re.compile(r"<(?:br|p|div|table|tr|li|h[1-6]|pre)(?:\s[^<>]*|/)?>", re.IGNORECASE)
# A `<` that opens no tag, as in `K <normal and Na >140`. Only these tags have attributes without a value.
_TEXT_LESS_THAN = re.compile(
    r"<(?![!?]|/?[A-Za-z][\w:-]*(?:\s*/?>|\s+[\w:-]+\s*=)"
    r"|(?i:input|option|select|textarea|button|t[dhr]|table|hr|br|p|div|span|[ou]l|details|script|\w+:\w+)\s[^<>]*>)"
)
_HTML_SPACE = re.compile(r"[ \t\r\n\f]+")

_RTF_TOKEN = re.compile(r"\\([a-z]{1,32})(-?\d{1,10})? ?|\\'[0-9A-Fa-f]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL)
_RTF_FONT = re.compile(r"[^;]{0,60}\\fcharset\d[^;]{1,300};")
_RTF_UNSEEN = {"strike", "striked", "deleted", "v"}  # struck out, deleted and hidden text
_RTF_RESETS = {"plain": {*_RTF_UNSEEN, "super"}, "nosupersub": {"super"}, "pard": {"intbl"}, "row": {"intbl"}}

# HL7 v2's and Excel's escapes, then those of C and PostgreSQL.
_ESCAPE = re.compile(
    r"\\(?P<hl7>\.br|\.sp ?\d*|[FSTREHN])\\|\\X(?P<hex>(?:0[9AD])+)\\|_x00(?P<excel>0[9AD])_|\\(?P<c>[nrtfv\\])"
)
_UNESCAPED = {"F": "|", "S": "^", "T": "&", "R": "~", "E": "\\", "H": "", "N": ""}
_UNESCAPED |= {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "\\": "\\"}


def plain_text(text: str, markup: Markup) -> str:
    if len(text) > MAX_MARKUP_CHARACTERS:
        raise InputError(f"a note with markup has over {MAX_MARKUP_CHARACTERS:,} characters; split it")
    return {Markup.HTML: _from_html, Markup.RTF: _from_rtf, Markup.ESCAPES: _unescaped}[markup](text)


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if digits := escape["hex"] or escape["excel"]:
            return bytes.fromhex(digits).decode()
        return _UNESCAPED.get(escape["hl7"] or escape["c"], "\n")

    return "" if text == "\\N" else _ESCAPE.sub(character, text)  # \N is PostgreSQL's null


def _one_line_a_row(text: str) -> str:
    """Keep a row's cells on one line, with `; ` for a break in a cell. A table that only lays out a page keeps them."""

    def row(line: str) -> str:
        if "\t" not in line or len(line) > _MAX_ROW_CHARACTERS:
            return line.replace(_CELL_BREAK, "\n")
        cells = ([part.strip() for part in cell.split(_CELL_BREAK) if part.strip()] for cell in line.split("\t"))
        return "\t".join("; ".join(parts).replace(":; ", ": ") for parts in cells)

    return "\n".join(row(line) if _CELL_BREAK in line else line for line in text.split("\n"))


def _from_html(text: str) -> str:
    from lxml.etree import HTMLParser

    # Without a tag that makes a line, the note's own line breaks are its layout. A column may mix such notes with HTML.
    parser = HTMLParser(target=_Page(keeps_space=not _LAYOUT_TAG.search(text)), huge_tree=True, encoding="utf-8")
    parser.feed(("<body>" + _TEXT_LESS_THAN.sub("&lt;", text.replace("\0", " "))).encode())
    return _one_line_a_row(parser.close()).translate(_TYPOGRAPHY)


class _Page:
    """Lays out the events of lxml's parser as text.

    The converters that exist set a row's cells side by side, which interleaves their sentences. They also drop
    checkboxes and run `10<sup>3</sup>` into 103.
    """

    def __init__(self, keeps_space: bool) -> None:
        self._pieces: list[str] = []
        self._gap = ""  # what must come before any further text: a space, a line break or an empty line
        self._open = [(False, keeps_space)]  # for each open element, whether it is hidden and keeps its space
        self._tabs: list[int] = []  # for each open row, how many tabs its next cell needs
        self._in_superscript = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > MAX_DEPTH:
            raise InputError(f"its HTML is nested over {MAX_DEPTH:,} deep; close its tags")
        style, (hidden, keeps_space) = attributes.get("style", ""), self._open[-1]
        hidden = hidden or tag in _UNSEEN or "hidden" in attributes or bool(_HIDING_STYLE.search(style))
        hidden = hidden or (tag == "option" and "selected" not in attributes)
        self._open.append((hidden, keeps_space or tag in ("pre", "textarea") or bool(_PRESERVING_STYLE.search(style))))
        if not hidden:
            self._begin(tag, attributes)

    def _begin(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._break(tag)
        self._in_superscript |= tag == "sup"
        if tag == "tr":
            self._end_line()
            self._tabs.append(0)
        elif tag in ("td", "th") and self._tabs:
            self._gap, span = "", attributes.get("colspan", "")
            self._write("\t" * self._tabs[-1])
            self._tabs[-1] = int(span) if re.fullmatch("[1-9][0-9]?", span) else 1
        elif tag == "br":
            self._write("\n")
        elif tag == "li":
            self._write("- ")
        elif tag == "input" and (kind := attributes.get("type", "text").lower()) in ("checkbox", "radio", "text"):
            box = "[x]" if "checked" in attributes else "[ ]"
            self._write(f"{attributes.get('value', '') if kind == 'text' else box} ")

    def end(self, tag: str) -> None:
        hidden, _ = self._open.pop() if len(self._open) > 1 else self._open[0]
        if not hidden:
            self._break(tag)
            self._in_superscript &= tag != "sup"
            if tag == "tr" and self._tabs:
                self._gap = "\n"
                self._end_line()
                self._tabs.pop()

    def data(self, text: str) -> None:
        hidden, keeps_space = self._open[-1]
        if hidden:
            return
        if self._in_superscript and _EXPONENT.match(text):
            text = f"^{text}"
        self._in_superscript = False
        if keeps_space:
            self._write(text)
            return
        text = _HTML_SPACE.sub(" ", text)
        if text.startswith(" ") and not self._ends_with("\n", "\t", " ", _CELL_BREAK):
            self._gap = self._gap or " "
        if words := text.strip(" "):
            self._write(words)
            self._gap = " " * text.endswith(" ")

    def close(self) -> str:
        return "".join(self._pieces)

    def _break(self, tag: str) -> None:
        """Ask for a new line around a block, unless it begins a list's item."""
        if (tag in _LINES or tag in _PARAGRAPHS) and (tag == "li" or not self._ends_with("- ")):
            self._gap = "\n\n" if tag in _PARAGRAPHS or self._gap == "\n\n" else "\n"

    def _ends_with(self, *endings: str) -> bool:
        return not self._pieces or self._pieces[-1].endswith(endings)

    def _take_gap(self) -> str:
        gap, self._gap = self._gap if self._pieces else "", ""
        return gap.removeprefix("\n") if self._ends_with("\n", _CELL_BREAK) else gap

    def _end_line(self) -> None:
        """Start or end a row with a real line break, even inside another table's cell."""
        if gap := self._take_gap() or "\n" * (not self._ends_with("\n")):
            self._pieces.append(gap)

    def _write(self, text: str) -> None:
        if text:
            text = self._take_gap() + text
            self._pieces.append(text.replace("\n", _CELL_BREAK) if self._tabs else text)


def _from_rtf(text: str) -> str:
    """A note that is not RTF stays as it is, since one column often holds both kinds."""
    if not text.lstrip().startswith("{\\rtf"):
        return text
    from striprtf.striprtf import rtf_to_text

    try:
        plain = "\n".join(rtf_to_text(document, errors="replace") for document in _rtf_documents(text))
    except (ValueError, LookupError, TypeError, OverflowError):
        raise InputError("its RTF is damaged; export it again") from None
    plain = plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # RTF writes an emoji as two halves
    return _one_line_a_row(plain).translate(_TYPOGRAPHY).replace("\t\n", "\n")


def _rtf_documents(text: str) -> Iterator[str]:
    """Split a note from its addenda, and rewrite what striprtf misreads: unseen text, exponents, cells and links."""
    pieces, position = list[str](), 0
    groups = [frozenset[str]()]  # for each open group, which of _RTF_UNSEEN, `super`, `fonttbl` and `intbl` hold
    while token := _RTF_TOKEN.match(text, position):
        piece, word, number, position = token[0], token[1], token[2], token.end()
        if piece == "{":
            groups.append(groups[-1])
            if len(groups) > MAX_DEPTH + 1:
                raise InputError(f"its RTF is nested over {MAX_DEPTH:,} deep; export it again")
        elif len(groups) == 1:
            if piece.strip("\0 \t\r\n"):
                raise InputError("it has text after the end of its RTF; export it again")
            continue
        elif piece == "}":
            groups.pop()
        elif word in _RTF_UNSEEN or word in ("super", "fonttbl", "intbl"):
            groups[-1] = groups[-1] - {word} if number == "0" else groups[-1] | {word}
        elif word in _RTF_RESETS:
            groups[-1] -= _RTF_RESETS[word]
        elif word in ("par", "line") and "intbl" in groups[-1]:
            piece = _CELL_BREAK
        elif word == "bin":
            piece, position = "{}", position + max(int(number or 0), 0)
        elif word in ("cell", "nestcell", "field"):
            piece = "{}" if word == "field" else "\\tab "  # striprtf would add a link's address, in quadratic time
        elif word == "f" and "fonttbl" in groups[-1] and not _RTF_FONT.match(text, position):
            piece = "{}"  # striprtf would give this font the next one's character set, in quadratic time
        elif groups[-1] & _RTF_UNSEEN and word in (None, "u") and piece != "\\*":
            piece = "{}"
        elif "super" in groups[-1] and _EXPONENT.match(piece):
            piece = f"^{piece}"
        pieces.append(piece)
        if len(groups) == 1:
            yield "".join(pieces)
            pieces.clear()
    if len(groups) > 1:
        raise InputError("its RTF is cut off; if a note spans several rows, join them with --line-field")
