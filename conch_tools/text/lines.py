"""The form of one line: its indent, its bullet or number, and whether it is a row of cells."""

from functools import lru_cache

from conch_tools.text.layout import BOX, MARKER, has_cells
from conch_tools.text.regexes import lazy_regex

MAX_LINE = 400  # characters of a line that tell its layout
SHORT_LINE = 8  # words

RULED = lazy_regex(r"[-=_*~─━═—+|:]{3}[-=_*~─━═—+|: \t]+$|\|[-:| ]{4,}$|(?:[-=*] ){3}[-=* ]*$|[-=]{3}$|[.#•·–]{5,}$")
BANNER = lazy_regex(r"[-=*~─━═]{4}")


class Line:
    __slots__ = ("after_blank", "indent", "is_row", "marker", "text")

    def __init__(self, text: str, indent: int, after_blank: bool) -> None:
        self.text, self.indent, self.after_blank = text, indent, after_blank
        marker = None if not text or (text[:2].isalpha() and text[0].isupper()) else MARKER.match(text)
        self.marker = _kind(marker[0]) if marker else ""  # of the bullet, number or box that begins it
        self.is_row = has_cells(text)

    @property
    def is_prose(self) -> bool:
        return not (self.marker or self.is_row) and self.text.count(" ") >= SHORT_LINE


@lru_cache(256)
def _kind(marker: str) -> str:
    """`1` for any number, `a` for any letter, `[` for any box, and else the bullet."""
    if BOX.match(marker):
        return "["
    first = marker.lstrip("(")[0]
    return "1" if first.isdigit() else "a" if first.isalpha() else first
