"""What the boxes of a form, and the marks in a table's columns, say about each cell's text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from conch_tools.qualifiers.assertion.pieces import WORDS
from conch_tools.text.layout import BOX, TICKED, cells
from conch_tools.text.regexes import lazy_regex

UNTICKED, UNANSWERED = "<unticked>", "unknown"  # as cues
_TICK = lazy_regex(f"{TICKED}|[xX+*]")
_BLANK = lazy_regex(r"(?<!\w)_{2,5}(?!\w)")
_DETAIL = lazy_regex(r"(?s)(?<=[a-z]) ?[:,(].*")  # Quit (year: 2009)
_LAST_OPTION = lazy_regex(rf"(?i)(?<=[\s:?])(?:{'|'.join(sorted(WORDS['options']))})$")


class Answer(NamedTuple):
    start: int  # of the text that it is about
    end: int
    cue: str  # an `answer` cue, or a column's name
    written: tuple[int, int]


class _Cell(NamedTuple):
    start: int
    end: int
    kind: str  # `box`, `option` or `text`
    key: str


def answers(text: str, columns: Sequence[str]) -> list[Answer]:
    """Read `[ ] Fever`, `Fever [ ]`, `Fever [ ] Yes [x] No`, or a row with a mark under the column `No`."""
    if "_x_" in text.lower():  # elsewhere, `___` stands for a name that was taken out
        text = _BLANK.sub(lambda blank: "[]".ljust(len(blank[0])), text)
    places = cells(text, bool(columns))
    marked = [(name, own) for name, own in zip(columns, places, strict=False) if _TICK.fullmatch(text, *own)]
    if marked and any(name.lower() in WORDS["options"] or not BOX.search(text) for name, _ in marked):
        return [Answer(0, len(text), name.lower(), own) for name, own in marked]
    row = list(_kinds(text, places))
    boxes = [n for n, cell in enumerate(row) if cell.kind == "box"]
    if not boxes:
        return []
    if any(row[n].kind == "option" for box in boxes for n in (box - 1, box + 1) if 0 <= n < len(row)):
        return list(_by_options(row))
    step = -1 if boxes[0] > 0 and boxes[-1] == len(row) - 1 else 1  # from a box to its text
    return [
        Answer(row[box + step].start, row[box + step].end, UNTICKED, row[box][:2])
        for box in boxes
        if 0 <= box + step < len(row) and not _TICK.fullmatch(row[box].key)
    ]


def _kinds(text: str, places: Sequence[tuple[int, int]]) -> Iterator[_Cell]:
    for start, end in places:
        written = text[start:end]
        if BOX.fullmatch(written):
            yield _Cell(start, end, "box", written)
        elif (key := _DETAIL.sub("", written.lower()).strip(" .,;/")) in WORDS["options"]:
            yield _Cell(start, end, "option", key)
        elif (option := _LAST_OPTION.search(written)) and BOX.match(text[end : end + 8].lstrip()):  # Fever: Yes [ ]
            yield _Cell(start, start + option.start(), "text", "")
            yield _Cell(start + option.start(), end, "option", option[0].lower())
        else:
            yield _Cell(start, end, "text", "")


def _by_options(row: Sequence[_Cell]) -> Iterator[Answer]:
    """Each question has a group of boxes and options after it, or before it if the row begins with one."""
    groups = [list(group) for _, group in groupby(row, lambda cell: cell.kind == "text")]
    for one, other in zip(groups[::2], groups[1::2], strict=False):
        question, choices = (one, other) if one[0].kind == "text" else (other, one)
        pairs = [sorted(pair, key=lambda cell: cell.kind) for pair in zip(choices[::2], choices[1::2], strict=False)]
        ticked = [option for box, option in pairs if _TICK.fullmatch(box.key)]
        for option in ticked:
            yield Answer(question[0].start, question[-1].end, option.key, option[:2])
        if not ticked:
            yield Answer(question[0].start, question[-1].end, UNANSWERED, choices[0][:2])
