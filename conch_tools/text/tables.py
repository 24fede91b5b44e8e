"""A table's header, and which of its columns each cell of a row lies under."""

import re
from typing import NamedTuple

from conch_tools.text.layout import BOX, Cell, cells, layout_words
from conch_tools.text.regexes import lazy_regex

MAX_COLUMNS = 40
MAX_HEADER_CELL = 40  # characters
_DATE_OR_TIME = lazy_regex(
    r"\d{1,4}[-/]\d\d?\b|\d\d?\.\d\d?\.\d|\d\d?:\d\d|[012]\d[0-5]\d$|\d\d?[- ][A-Z][A-Za-z]{2}|[A-Z][a-z]{2} \d|\[|___"
)
_VALUE = lazy_regex(r"\d|:")


class Header(NamedTuple):
    names: list[str]
    places: list[Cell]  # where each name lies in its line
    fields: list[int]  # how many tabs or bars come before each
    is_certain: bool  # its words say that it is a header, and not just its place

    def columns(self, row: str, indent: int) -> list[str]:
        """The name above each of the row's cells, or an empty one. The row begins at column `indent` of its line."""
        own = cells(row, in_table=True)
        if self.fields[-1] and ("\t" in row or "|" in row):
            if len(own) == len(self.names):
                return self.names
            fields = _fields(row, own)
            by_field = dict(zip(self.fields, self.names, strict=True))
            return [by_field.get(field, "") for field in fields]
        places = [_in_line(row, cell, indent) for cell in own]
        overlaps = [[min(end, b) - max(start, a) for a, b in self.places] for start, end in places]
        is_aligned = all(max(widths) > 0 for widths in overlaps)
        if (
            not is_aligned
            and overlaps
            and max(overlaps[0][1:]) <= 0
            and len(own) == len(self.names)
            and self.places[0][0] <= indent + 4
        ):
            return self.names
        return [
            "" if n == 0 and places[0][1] < self.places[0][0] else self.names[widths.index(max(widths))]
            for n, widths in enumerate(overlaps)
        ]


def read_header(line: str, indent: int) -> Header | None:
    """The line as a header, if it could be one: its cells are short, and hold no values but dates."""
    places = cells(line, in_table=True)
    names = [line[start:end] for start, end in places]
    if not 2 <= len(names) <= MAX_COLUMNS or max(map(len, names)) > MAX_HEADER_CELL or BOX.search(line):
        return None
    keys = [re.sub(r"\(s\)|[:*]", "", name.lower()).strip() for name in names]
    known = [key in layout_words("columns") or key.rpartition(" ")[2] in layout_words("columns") for key in keys]
    dates = [_DATE_OR_TIME.match(name) is not None for name in names]
    of_tests = keys[0] in layout_words("test_columns")
    if not of_tests and any(_VALUE.search(key) and not date for key, date in zip(keys, dates, strict=True)):
        return None
    known[0] = keys[0] in layout_words("columns") or keys[0].rpartition(" ")[2] in layout_words("first_columns")
    is_answer = not known[0] or (len(keys) == 2 and keys[1] in layout_words("answers") and keys[0] not in ("yes", "y"))
    is_certain = of_tests or (not is_answer and sum(map(max, known, dates)) >= max(2, len(names) * 0.6))
    is_certain = is_certain or (all(dates) and indent > 4)
    answers = [key for key in keys[1:] if key in layout_words("answers")]
    if not is_certain and answers and not (len(set(answers)) == len(answers) > 1):  # `Edema  No  No`, not `Yes  No`
        return None
    fields = _fields(line, places)
    if indent and fields[-1] and not known[0] and not of_tests:  # the corner is empty
        fields = [field + 1 for field in fields]
    return Header(names, [(start + indent, end + indent) for start, end in places], fields, is_certain)


def _fields(row: str, places: list[Cell]) -> list[int]:
    """For each cell, the tabs or bars between it and the first."""
    counts, count, position = [], 0, places[0][0] if places else 0
    for start, _ in places:
        count += row.count("|", position, start) or row.count("\t", position, start)
        counts.append(count)
        position = start
    return counts


def _in_line(row: str, cell: Cell, indent: int) -> Cell:
    start, end = cell
    newline = row.rfind("\n", 0, start)
    shift = indent if newline < 0 else -newline - 1
    wrap = row.find("\n", start, end)
    return start + shift, (end if wrap < 0 else wrap) + shift
