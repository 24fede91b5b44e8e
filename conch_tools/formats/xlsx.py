"""The sheets of an Excel workbook, as tables of text."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from itertools import islice
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from conch_tools.errors import InputError, UsageError, is_out_of_memory
from conch_tools.formats.exports import NAME_THE_TEXT, Source
from conch_tools.storage.streams import STDIN
from conch_tools.storage.tables import MAX_TITLE_LINES, Row, Table, header_columns, is_filler, no_header

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS, MAX_CELL_CHARACTERS = 1_048_576, 32_767  # Excel's own limits
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # how a workbook stores a control character, such as CR


def worksheets(source: Source) -> Iterator[Table]:
    """Every sheet that has a header with a column of notes."""
    if source.path == STDIN:
        raise UsageError("a workbook cannot be read from a pipe; name the file")
    with source.path.open("rb") as file, _refusing_damage(source.name):
        with ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{source.name}: over {MAX_UNPACKED_BYTES:,} bytes unpacked; save it as CSV")
        with closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as workbook:
            passed_over, found = list[list[str]](), False
            for number, sheet in enumerate(workbook.worksheets, 1):
                name = f"{source.name}, sheet {number}"  # its title could be a patient's name
                rows, top = _sheet_rows(sheet, name), list[list[str]]()
                for line, cells, _ in islice(rows, MAX_TITLE_LINES):
                    if columns := header_columns(cells, [source.text_columns], f"{name}, row {line}"):
                        found = True
                        yield Table(name, columns, _under_header(rows, columns, name, source))
                        break
                    top.append(cells)
                else:
                    source.repairs.add("left out a sheet without a column of notes", name, any(map(any, top)))
                    passed_over += top
    if not found:
        raise InputError(f"{source.name}: {no_header(passed_over)}; {NAME_THE_TEXT}")


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    """openpyxl has no error of its own: a damaged file raises whatever zipfile, zlib or the XML parser met."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or is_out_of_memory(error):
            raise
        raise InputError(
            f"{name}: not a whole .xlsx workbook, or one with a password; save it again as .xlsx or CSV"
        ) from None


def _sheet_rows(sheet: Any, name: str) -> Iterator[tuple[int, list[str], list[int]]]:
    """Each row's number, its cells as text, and the positions of those that hold an error, such as #NAME?."""
    sheet.reset_dimensions()  # some programs write wrong ones, which would cut rows off
    with _refusing_damage(name):
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > MAX_ROWS:
                raise InputError(f"{name}: over {MAX_ROWS:,} rows; save it as CSV")
            yield number, list(map(_shown, cells)), [n for n, cell in enumerate(cells) if cell.data_type == "e"]


def _under_header(
    rows: Iterator[tuple[int, list[str], list[int]]], columns: list[str], name: str, source: Source
) -> Iterator[Row]:
    width, text_position = len(columns), next(columns.index(own) for own in source.text_columns if own in columns)
    for number, cells, errors in rows:
        cells, beyond = cells[:width] + [""] * (width - len(cells)), cells[width:]
        source.repairs.add("left out cells that have no header", f"{name}, row {number}", any(beyond))
        if not is_filler(cells, columns):
            if len(cells[text_position]) == MAX_CELL_CHARACTERS:
                kind = f"a note fills a cell's {MAX_CELL_CHARACTERS:,} characters, so Excel may have cut it"
                source.repairs.add(kind, f"{name}, row {number}")
            fault = "Excel took the note for a formula; export it as text" if text_position in errors else None
            yield Row(number, cells, width, fault)


def _shown(cell: Any) -> str:
    """A cell as text: dates in ISO 8601, and whole numbers with the leading zeros of their format."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16) or 32), value)
    if isinstance(value, date | time):
        return (value.date() if isinstance(value, datetime) and value.time() == time() else value).isoformat()
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else str(value)
