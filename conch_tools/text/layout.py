"""The marks of layout inside a line or a sentence: bullets, boxes, and the gaps between a table's cells."""

import re
from functools import cache, reduce
from operator import and_

import numpy as np

from conch_tools import data
from conch_tools.storage.matrices import Array
from conch_tools.text.regexes import lazy_regex


@cache
def layout_words(name: str) -> frozenset[str]:
    """A list from data/en/layout-words.tsv."""
    return frozenset(word.replace("_", " ") for word in data.word_lists("layout-words.tsv")[name])


def any_of(name: str) -> str:
    """A regular expression for the words of such a list, the longest first."""
    return "|".join(map(re.escape, sorted(layout_words(name), key=lambda word: (-len(word), word))))


def initials(name: str) -> str:
    """A class of their first letters. A search that ignores case fails sooner on it than on the words."""
    return f"[{re.escape(''.join(sorted({word[0] for word in layout_words(name)})))}]"


TICKED = r"[\[(] ?[xX✓✔√] ?[\])]|\[ ?[*+•yY] ?\]|(?<!\w)_{1,3}[xX✓]_{1,3}|[☑☒⊠✓✔✅🗹🗷\uf0fe\uf0fd]"
UNTICKED = r"\[[ _]{0,3}\]|\((?!___)[ _]{1,3}\)|\[ ?[-nN] ?\]|[☐□◻⬜❏❑❐❒▢\uf0a8]"
BOX = lazy_regex(f"{TICKED}|{UNTICKED}")
_SYMBOLS = r"•‣⁃→⇒─-➿⬀-⯿\ue000-\uf8ff\ufe0f\U0001f300-\U0001faff"  # shapes, dingbats, Word's bullets, emoji
_NUMBER = (
    r"\(?(?:\d{1,5}|[a-h]|[ivx]{1,4})[.)](?=\s)|\d\d?[.)](?=[A-Za-z]{2})|#\d\d?[.):]?(?=\s)"
    rf"|\(?[A-H][.)](?=\s+[A-Z])(?! (?i:{any_of('species')}))"
)
MARKER = lazy_regex(
    rf"(?:{BOX.pattern}|{_NUMBER}|[-–—*·#>§¶†‡»›∙{_SYMBOLS}]+(?!\d)|=+>|o(?=\s+[A-Z]))\s*"
)  # of a list's item
_GAP = lazy_regex(
    r"(?![A-Za-z0-9]| \S)"  # most positions, at which this fails sooner
    rf"(?:(?P<box>{BOX.pattern})|[|{_SYMBOLS}]+|\.{{4,}}|(?:\. ){{3,}}"
    r"|(?P<spaces>[^\S\r\n]{2,}+|\t)(?![\r\n])|[\r\n]\s*+(?P<wrap>))"
)
_COLUMN_GAP = lazy_regex(r"  (?: (?<![.?!]   )|(?<![.,;:?! ]  )[^a-z])")
_GAP_SIGNS = ("  ", "\t", "[", "|", "_", "..", ". . ", "( ", "(x", "(X")  # every gap in ASCII text has one
_LETTERS = "".join(filter(str.isalpha, map(chr, range(128))))  # importing `string` would slow the start
_PAUSES = ".,;:?!"  # two spaces after one are no gap

Cell = tuple[int, int]


def may_have_marker(characters: Array, offsets: Array) -> Array:
    """Which sentences may begin with a bullet or a number, such as `ii.`. The arguments are those of a Batch."""
    first, second = np.append(characters, np.zeros(2, np.uint8))[offsets[:-1] + np.array([[0], [1]])]
    is_word = among(_LETTERS, first) & among(_LETTERS, second) & ~(among("ivx", first) & among("ivx", second))
    possible: Array = ~(is_word | (among("AI", first) & (second == ord(" "))))
    return possible


def may_have_gap(characters: Array, offsets: Array) -> Array:
    """Which sentences may have a box or several cells: nearly none of prose. The arguments are those of a Batch."""
    signs = characters == ord("?")  # which stands for any character beyond ASCII
    for sign in _GAP_SIGNS:
        size = max(len(characters) - len(sign) + 1, 0)
        signs[:size] |= reduce(and_, (characters[n : n + size] == ord(own) for n, own in enumerate(sign)))
    at = np.flatnonzero(signs)
    mark, own, after = characters.take(at + np.array([[-1], [0], [2]]), mode="clip")
    is_pause = among(_PAUSES, mark) & (own == ord(" ")) & (after > ord(" "))  # `Neck:  Supple`
    at = at[~is_pause]
    possible = np.zeros(len(offsets) - 1, np.bool_)
    possible[np.searchsorted(offsets, at, "right") - 1] = True
    return possible


def among(chosen: str, characters: Array) -> Array:
    """Whether each character, given as a byte, is one of those chosen."""
    found: Array = _mask(chosen).take(characters)
    return found


@cache
def _mask(chosen: str) -> Array:
    mask = np.zeros(256, np.bool_)
    mask[list(chosen.encode())] = True
    return mask


def cells(text: str, in_table: bool = False) -> list[Cell]:
    """The start and end of each cell that is not empty. A box is a cell of its own, and a bullet is in none.

    Tabs, bars, rows of dots and three spaces part cells. So do two spaces, in a table or where they can be no slip:
    `Nausea  Fatigue` has two cells, and `chest  pain` has one.
    """
    marker = MARKER.match(text)
    start = marker.end() if marker and not BOX.match(text) else 0
    rest = text[start:]
    if rest.isascii() and not any(map(rest.__contains__, _GAP_SIGNS)) and rest.strip() == rest != "":
        return [(start, len(text))]
    found = []
    for gap in _GAP.finditer(text, start):
        first, last = gap.span()
        if gap.lastgroup == "wrap":
            continue
        if gap.lastgroup == "spaces" and last - first == 2 and "\t" not in gap[0]:
            if text[first - 1] in _PAUSES or (text[last : last + 1].islower() and not in_table):
                continue
        found += _stripped(text, start, first)
        if gap.lastgroup == "box":
            found.append((first, last))
        start = last
    return found + _stripped(text, start, len(text))


def _stripped(text: str, start: int, end: int) -> list[Cell]:
    """The cell without the space around it, unless it is all space."""
    cell = text[start:end].lstrip()
    return [(end - len(cell), end - len(cell) + len(cell.rstrip()))] if cell else []


def has_cells(line: str) -> bool:
    """Whether a line is laid out in columns."""
    if "\t" not in line and "|" not in line and not _COLUMN_GAP.search(line):
        return False
    item = line[marker.end() :] if (marker := MARKER.match(line)) else line
    return "\t" in item or "|" in item or _COLUMN_GAP.search(item) is not None
