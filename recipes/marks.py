"""Notes whose mentions are marked in place, as the corpus's and the hospital set's are."""

import re
from typing import NamedTuple


class Style(NamedTuple):
    pattern: re.Pattern[str]  # its groups are the mention's text and what is said of it
    separator: str | None


IN_CORPUS = Style(re.compile(r"\{([^{}]*)\|([^{}|]+)\}"), None)  # {fever|problem absent}
IN_HOSPITAL_SET = Style(re.compile("⟦([^¦⟧]*)¦([^⟧]*)⟧"), "¦")  # ⟦metformin¦treatment¦strength=500 mg⟧


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    details: list[str]


def read_marks(marked: str, style: Style = IN_CORPUS) -> tuple[str, list[Mark]]:
    """The text without its marks, and those."""
    marks, removed = [], 0
    for mark in style.pattern.finditer(marked):
        label, *details = mark[2].split(style.separator)
        marks.append(Mark(mark.start() - removed, mark.start() - removed + len(mark[1]), label, details))
        removed += len(mark[0]) - len(mark[1])
    return style.pattern.sub(r"\1", marked), marks
