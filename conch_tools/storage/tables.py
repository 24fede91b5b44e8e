"""CSV and TSV files as people save them: any usual separator, a title above the header, empty rows."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.storage.streams import MAX_LINE_CHARACTERS, not_text, place, read_text, split_lines, undecoded_at

SEPARATORS = "\t,;|"
MAX_TITLE_LINES = 30
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")
_FOOTER = re.compile(r"\(\d+ rows?(?: affected)?\)|\x1a")  # of psql and sqlcmd; DOS's end of file
_RULE = re.compile(r"-{2}[-+,;|\s]*")  # under their headers

Needs = Sequence[Collection[str]]  # for each column that a table must have, the names that it may go by


class Row(NamedTuple):
    line: int  # that it starts on
    cells: list[str]  # one for every column
    written: int  # how many cells it had before it was filled up or cut
    fault: str | None
    lines: Sequence[str] = ()  # as the file has them


class Table(NamedTuple):
    name: str
    columns: list[str]  # as `column_name` gives them
    rows: Iterator[Row]
    separator: str = ""  # a worksheet has none

    def sound_rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row's place and cells, up to the first with a fault, which is refused."""
        for row in self.rows:
            if row.fault:
                raise InputError(f"{self.name}, line {row.line}: {row.fault}")
            yield f"{self.name}, line {row.line}", row.cells


def column_name(header: str) -> str:
    """The spelling by which columns are compared: `Note Text` gives `note_text`."""
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def listed_columns(names: Iterable[str]) -> str:
    """List columns for a message, with `?` for one that is not plainly a name: it may be a patient's data."""
    known = {word for (line,) in data.rows("column-words.txt") for word in line.split()}

    def is_name(name: str) -> bool:
        words = [word.lower() for word in re.findall(r"[A-Z][a-z]+|[A-Z]+(?![a-z])|[^\s_-]+?(?=[A-Z\s_-]|$)", name)]
        in_snake_case = re.fullmatch(r"[A-Za-z]+(_[A-Za-z]+)+", name) is not None
        return bool(words) and (known.issuperset(words) or (in_snake_case and words[-1] in known))

    names = [name.strip() for name in names if name.strip()]
    shown = [name if len(name) < 60 and is_name(name) else "?" for name in names[:50]] + ["..."] * (len(names) > 50)
    return ", ".join(shown or ["(none)"]) + " (? could be patient data)" * ("?" in shown)


def header_columns(cells: Iterable[str], needs: Needs, where: str) -> list[str] | None:
    """The columns' names, if these cells are a header that has what is needed."""
    columns = list(map(column_name, cells))
    if any(set(names).isdisjoint(columns) for names in needs):
        return None
    first: dict[str, int] = {}
    for number, column in enumerate(columns, 1):
        if column and first.setdefault(column, number) != number:
            raise InputError(f"{where}: columns {first[column]} and {number} have the same name; rename one")
    return columns


def no_header(top: Iterable[Sequence[str]]) -> str:
    """Say what a table has, in its first rows, in place of the header that was wanted."""
    cells = next((cells for cells in top if sum(bool(cell.strip()) for cell in cells) > 1), None)
    return f"its columns are {listed_columns(cells)}" if cells else "no header row found"


def is_filler(cells: Sequence[str], columns: list[str]) -> bool:
    """Whether a row is empty, or repeats the header, as where files were joined."""
    if not any(map(str.strip, cells)):
        return True
    return len(cells[0]) < 99 and column_name(cells[0]) == columns[0] and list(map(column_name, cells)) == columns


def read_table(path: Path, needs: Needs, remedy: str, encoding: str = "utf-8") -> Table:
    """Open a table, passing over any title above its header."""
    lines = _lines(path, encoding)
    top = list(islice(lines, MAX_TITLE_LINES))
    table = _under_header(place(path), top, lines, needs, encoding)
    if table is None:
        if undecoded_at("".join(top)) is not None:
            raise InputError(f"{place(path)}: {not_text(encoding)}")
        raise InputError(f"{place(path)}: {no_header(map(guessed_cells, top))}; {remedy}")
    return table


def guessed_cells(line: str) -> list[str]:
    """Split one line at its commonest separator."""
    return _cells(line, max(SEPARATORS, key=line.count))


def _lines(path: Path, encoding: str) -> Iterator[str]:
    """Lines with their ends, which can be LF, CRLF or, as old Macs save them, CR."""
    for run in split_lines(read_text(path, encoding, checked=False), place(path)):
        for line in run:
            yield from _LINE.findall(line + "\n") if "\r" in line[:-1] else [line + "\n"]


def _under_header(name: str, top: list[str], rest: Iterator[str], needs: Needs, encoding: str) -> Table | None:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    in_quotes = False  # a line inside a quoted cell is no header, whatever its words
    for number, line in enumerate(top[:MAX_TITLE_LINES], 1):
        for separator in [] if in_quotes else sorted(SEPARATORS, key=line.count, reverse=True):
            if columns := header_columns(_cells(line, separator), needs, f"{name}, line {number}"):
                spaced = separator in line and line.count(f"{separator} ") == line.count(separator)
                rows = _rows(chain(top[number:], rest), separator, columns, name, number, encoding, spaced)
                return Table(name, columns, rows, separator)
        in_quotes ^= line.count('"') % 2 == 1
    return None


def read_cells(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[tuple[str, list[str]]]:
    """The stripped cells of the named columns, with each row's place. A required cell may be empty."""
    remedy = f"it needs a header with the columns {', '.join(required)}"
    table = read_table(path, [[column] for column in required], remedy)
    picks = [_picker(table.columns, column) for column in (*required, *optional)]
    for where, cells in table.sound_rows():
        yield where, [pick(cells) for pick in picks]


def read_pairs(path: Path, keys: Collection[str], values: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """The place, key and value of each row of a two-column list, whose optional header may use any name given."""
    name, top = place(path), list(_lines(path, "utf-8"))
    top = ["\n" if line.startswith("#") else line for line in top]
    table = _under_header(name, top, iter(()), [keys, values], "utf-8")
    if table is None:
        first = next((line for line in top if line.strip()), "")
        separator = next((separator for separator in SEPARATORS if separator in first), None)
        if undecoded_at(first) is not None:
            raise InputError(f"{name}: {not_text('utf-8')}")
        if separator is None and first:
            raise InputError(
                f"{name}, line {top.index(first) + 1}: not two columns; separate them with a tab or a comma"
            )
        columns = [next(iter(keys)), next(iter(values))]
        table = Table(name, columns, _rows(top, separator or ",", columns, name, 0, "utf-8"))
    key, value = (_picker(table.columns, next(filter(table.columns.__contains__, names))) for names in (keys, values))
    for where, cells in table.sound_rows():
        yield where, key(cells), value(cells)


def _picker(columns: list[str], column: str) -> Callable[[list[str]], str]:
    if column not in columns:
        return lambda _: ""
    position = columns.index(column)
    return lambda cells: cells[position].strip()


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _rows(
    lines: Iterable[str],
    separator: str,
    columns: list[str],
    name: str,
    header_line: int,
    encoding: str,
    spaced: bool = False,
) -> Iterator[Row]:
    """Parse the rows under a header. `spaced` says that a space after a separator is no part of a cell."""
    number, width = header_line + 1, len(columns)
    own: list[str] = []  # the lines of the row that is being read

    def recorded() -> Iterator[str]:
        size = 0
        for line in lines:
            size = size + len(line) if own else len(line)
            if size > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{name}, line {number}: a quote is unclosed, or the row has over {MAX_LINE_CHARACTERS:,} "
                    "characters; close the quote, or split the row"
                )
            own.append(line)
            yield line

    reader = csv.reader(recorded(), delimiter=separator, strict=True, skipinitialspace=spaced)
    while True:
        number, own = number + len(own), []
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Databases write TSV without quoting, so a cell such as `"Cat cry" syndrome` means what it says.
            if separator != "\t" or len(own) > 1 or own[0].count('"') < 2:
                raise InputError(
                    f"{name}, line {number}: a quote is unclosed or misplaced; quote the whole cell, and write a "
                    'quote inside it as ""'
                ) from None
            cells = own[0].rstrip("\r\n").split("\t")
        is_rule = number == header_line + 1 and _RULE.fullmatch(own[0])
        if is_rule or is_filler(cells, columns) or (len(cells) == 1 and _FOOTER.fullmatch(cells[0].strip())):
            continue
        fault = None
        if undecoded_at("".join(cells)) is not None:
            fault = not_text(encoding)
        elif any(cell.strip() for cell in cells[width:]):
            fault = f"{len(cells)} cells under {width} columns; put quotes around a cell that holds the separator"
        yield Row(number, cells[:width] + [""] * (width - len(cells)), len(cells), fault, own)
