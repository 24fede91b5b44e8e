"""CSV and TSV files as people save them: any usual separator, a title above the header, empty rows."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from conch_tools.errors import InputError
from conch_tools.storage.streams import MAX_LINE_CHARACTERS, not_text, place, read_text, split_lines, undecoded_at

SEPARATORS = "\t,;|"
MAX_TITLE_LINES = 30
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")
_COLUMN_LIKE = re.compile(r"[\w .()/#-]{0,40}")


class Row(NamedTuple):
    line: int  # that it starts on
    cells: list[str]  # one for every column
    written: int  # how many cells it had before it was filled up or cut
    fault: str | None


class Table(NamedTuple):
    name: str
    columns: list[str]  # as `column_name` gives them
    rows: Iterator[Row]

    def sound_rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each row's place and cells, up to the first with a fault, which is refused."""
        for line, cells, _, fault in self.rows:
            if fault:
                raise InputError(f"{self.name}, line {line}: {fault}")
            yield f"{self.name}, line {line}", cells


def column_name(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def read_table(path: Path, needs: Sequence[Collection[str]], remedy: str, encoding: str = "utf-8") -> Table:
    """The table whose header has, for each entry of `needs`, a column with one of its names."""
    lines = _lines(path, encoding)
    top = list(islice(lines, MAX_TITLE_LINES))
    table = _under_header(place(path), top, lines, needs, encoding)
    if table is None:
        if undecoded_at("".join(top)) is not None:
            raise InputError(f"{place(path)}: {not_text(encoding)}")
        raise InputError(f"{place(path)}: {_describe_header(top)}; {remedy}")
    return table


def _lines(path: Path, encoding: str) -> Iterator[str]:
    """Lines with their ends, which can be LF, CRLF or, as old Macs save them, CR."""
    for run in split_lines(read_text(path, encoding, checked=False), place(path)):
        for line in run:
            yield from _LINE.findall(line + "\n") if "\r" in line[:-1] else [line + "\n"]


def _under_header(
    name: str, top: list[str], rest: Iterator[str], needs: Sequence[Collection[str]], encoding: str
) -> Table | None:
    for number, line in enumerate(top[:MAX_TITLE_LINES], 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            columns = [column_name(cell) for cell in _cells(line, separator)]
            if all(set(names) & set(columns) for names in needs):
                repeated = [column for column in columns if column and columns.count(column) > 1]
                if repeated:
                    raise InputError(f"{name}, line {number}: two columns are called {repeated[0]}; rename one")
                spaced = separator in line and line.count(f"{separator} ") == line.count(separator)
                rows = _rows(chain(top[number:], rest), separator, columns, name, number, encoding, spaced)
                return Table(name, columns, rows)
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


def _describe_header(top: list[str]) -> str:
    """List the columns only if they look like columns: the first row of a table without a header is patient data."""
    for line in top:
        cells = _cells(line, max(SEPARATORS, key=line.count))
        if sum(bool(cell.strip()) for cell in cells) > 1:
            if all(_COLUMN_LIKE.fullmatch(cell) and not cell[:1].isdigit() and cell.count(" ") < 3 for cell in cells):
                if not any(cell.endswith(".") for cell in cells):
                    return "its columns are " + ", ".join(cell.strip() for cell in cells)
            break
    return "no header row found"


def _rows(
    lines: Iterable[str],
    separator: str,
    columns: list[str],
    name: str,
    header_line: int,
    encoding: str,
    spaced: bool = False,
) -> Iterator[Row]:
    """`spaced` says that the header has a space after each separator, so that it is no part of a cell."""
    line, width, size = header_line + 1, len(columns), 0

    def measured() -> Iterator[str]:
        nonlocal size
        for text in _quote_literal_cells(lines) if separator == "\t" else lines:
            size += len(text)
            if size > MAX_LINE_CHARACTERS:
                raise csv.Error
            yield text

    csv.field_size_limit(MAX_LINE_CHARACTERS)
    reader = csv.reader(measured(), delimiter=separator, strict=True, skipinitialspace=spaced)
    try:
        for cells in reader:
            fault = None
            if undecoded_at("".join(cells)) is not None:
                fault = not_text(encoding)
            elif any(cell.strip() for cell in cells[width:]):
                fault = f"{len(cells)} cells under {width} columns; put quotes around a cell that holds the separator"
            repeats_header = len(cells[0] if cells else "") < 99 and cells and column_name(cells[0]) == columns[0]
            if any(map(str.strip, cells)) and not (repeats_header and list(map(column_name, cells)) == columns):
                yield Row(line, cells[:width] + [""] * (width - len(cells)), len(cells), fault)
            line, size = header_line + reader.line_num + 1, 0
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quote is unclosed or misplaced, or the row has over {MAX_LINE_CHARACTERS:,} "
            'characters; quote the whole cell, and write a quote inside it as ""'
        ) from None


_LITERAL_QUOTE_CELL = re.compile(r'(?:^|(?<=\t))"[^"\t]*"[^"\t\r\n][^\t\r\n]*')


def _quote_literal_cells(lines: Iterable[str]) -> Iterator[str]:
    """Databases write TSV without quoting, so a cell such as `"Cat cry" syndrome` means what it says."""
    for line in lines:
        yield _LITERAL_QUOTE_CELL.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', line)
