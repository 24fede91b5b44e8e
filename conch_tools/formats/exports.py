"""Notes from database exports, a row each: tables and Parquet. A bad row does not spoil the others."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from conch_tools.errors import InputError, UsageError, is_out_of_memory, is_plain_id, require_extra
from conch_tools.formats.layout import Markup, NoteLayout
from conch_tools.reporting import Repairs
from conch_tools.schema import Note
from conch_tools.storage.streams import STDIN, not_text, place, undecoded_at
from conch_tools.storage.tables import Row, Table, column_name, listed_columns, read_table
from conch_tools.text.regexes import lazy_regex

# In order of preference. They include MIMIC's and OMOP's names.
ID_COLUMNS = ("id", "note_id", "noteid", "row_id", "doc", "doc_id", "document_id", "report_id")
TEXT_COLUMNS = ("text", "note_text", "notetext", "note", "report_text")
NAME_THE_TEXT = "name the column that holds the notes with --text-field"
PARQUET_ROWS = 256  # at a time

_LINE_NUMBER = lazy_regex(r"\s*-?\d{1,15}(\.\d+)?([Ee]\+?0?\d)?\s*")


class Source(NamedTuple):
    """One file of notes, and how to read it."""

    id: str  # that the file gives to a note without one
    path: Path
    layout: NoteLayout
    repairs: Repairs

    @property
    def name(self) -> str:
        return place(self.path)

    @property
    def text_columns(self) -> Sequence[str]:
        return [column_name(self.layout.text_field)] if self.layout.text_field else TEXT_COLUMNS


class RawNote(NamedTuple):
    """A note as it is stored, before its rows are joined and its markup is removed."""

    note: Note
    where: str
    markup: Markup | None = None  # that its format declares
    line: int | None = None  # its place among the rows of its note


class BadNote(NamedTuple):
    id: str  # or else its file's id and its position
    error: str
    crashed: bool = False  # it was read, but killed a worker, so another run may do better


class Columns(NamedTuple):
    """As the export spells them."""

    id: str | None
    text: str
    kept: dict[str, str]  # by the name that was asked for
    line: str | None


def choose_columns(names: Collection[str], layout: NoteLayout) -> Columns:
    """Find the columns that the flags name, or else those with the usual names."""
    spelt = {column_name(name): name for name in names}
    asked = (layout.id_field, layout.line_field, *layout.keep)
    missing = [name for name in asked if name and column_name(name) not in spelt]
    doc, text = _choose(spelt, layout.id_field, ID_COLUMNS), _choose(spelt, layout.text_field, TEXT_COLUMNS)
    if missing or text is None:
        problem = f"no {missing[0]}" if missing else f"no {layout.text_field or 'text'}"
        remedy = "check the name" if missing else "name the one that holds the note with --text-field"
        raise InputError(f"{problem} among the fields {listed_columns(names)}; {remedy}")
    if layout.line_field and doc is None:
        raise InputError("--line-field joins the rows that share an id; name the id's column with --id-field")
    kept = {name: spelt[column_name(name)] for name in layout.keep}
    return Columns(doc, text, kept, _choose(spelt, layout.line_field, ()))


def _choose(spelt: dict[str, str], asked: str | None, usual: Sequence[str]) -> str | None:
    return next((spelt[name] for name in ([column_name(asked)] if asked else usual) if name in spelt), None)


def row_note(row: dict[str, Any], columns: Columns, fallback_id: str, where: str) -> RawNote:
    """Make a note of a row. Without an id column, its id is the file's and a count."""
    text, doc = row[columns.text], row[columns.id] if columns.id else fallback_id
    if not isinstance(text, str | None):
        raise InputError(f"{columns.text} is not text; name the field that holds the note with --text-field")
    if type(doc) not in (str, int) or doc == "":
        raise InputError(f"{columns.id} is empty, or not text or a whole number; give every note an id")
    note: Note = {"id": str(doc), "text": text or ""}
    if columns.kept:
        note["meta"] = {name: row[column] for name, column in columns.kept.items()}
    if columns.line is None:
        return RawNote(note, where)
    if not _LINE_NUMBER.fullmatch(number := str(row[columns.line])) or float(number) % 1:
        raise InputError(f"{columns.line} is not a whole number; give --line-field the column that numbers the rows")
    return RawNote(note, where, line=int(float(number)))


def bad_row(row: dict[str, Any], layout: NoteLayout, fallback_id: str, error: str) -> BadNote:
    doc = row.get(_choose({column_name(name): name for name in row}, layout.id_field, ID_COLUMNS) or "")
    usable = type(doc) in (str, int) and 0 < len(str(doc)) < 100 and undecoded_at(str(doc)) is None
    return BadNote(str(doc) if usable else fallback_id, error)


def delimited_notes(source: Source) -> Iterator[RawNote | BadNote]:
    return table_notes(source, [read_table(source.path, [source.text_columns], NAME_THE_TEXT, source.layout.encoding)])


def table_notes(source: Source, tables: Iterable[Table]) -> Iterator[RawNote | BadNote]:
    """The notes of a CSV or TSV file, or of a workbook's sheets."""
    count, first_id = 0, None
    for table in tables:
        try:
            columns = choose_columns(table.columns, source.layout)
        except InputError as error:
            raise InputError(f"{table.name}: {error}") from None
        text_position, unit = table.columns.index(columns.text), "line" if table.separator else "row"
        for row in table.rows:
            count += 1
            cells, where = dict(zip(table.columns, row.cells, strict=True)), f"{table.name}, {unit} {row.line}"
            doc, fallback_id = "", f"{source.id}:{count}"
            if columns.id:
                doc = cells[columns.id] = cells[columns.id].strip()
            first_id = first_id or doc
            try:
                if row.fault or row.written <= text_position:
                    raise InputError(
                        row.fault or "the row ends before its text; put quotes around a cell with line breaks"
                    )
                note = row_note(cells, columns, fallback_id, where)
            except InputError as error:
                is_named = doc and row.written == len(row.cells) and is_plain_id(doc)
                yield BadNote(doc if is_named else fallback_id, f"{where}: {error}")
                continue
            if table.separator and (doubt := _quoting_doubt(row, table.separator, doc, first_id)):
                source.repairs.add(doubt, where)
            yield note
    if not count:
        source.repairs.add("no rows under the header", source.name)


def _quoting_doubt(row: Row, separator: str, doc: str, first_id: str) -> str | None:
    """Find signs that a valid row comes from an export without quoting, which splits notes or merges them."""
    if row.written < len(row.cells):
        return "a row has too few cells, as if a note with a line break lacked quotes; check the export"
    if doc and is_plain_id(first_id) and not is_plain_id(doc):
        return "an id is unlike the first, as if a note with a line break lacked quotes; check the export"
    if len(row.lines) > 1 and len(row.cells) > 1 and doc in row.cells:
        position, shape = row.cells.index(doc), re.sub(r"\d+", "0", doc)
        split = (line.rstrip("\r\n").split(separator) for line in row.lines)
        if all(len(cells) == len(row.cells) and re.sub(r"\d+", "0", cells[position]) == shape for cells in split):
            return "a note's lines look like rows, as if a stray quote had merged them; export with quoting"
    return None


def parquet_notes(source: Source) -> Iterator[RawNote | BadNote]:
    if source.path == STDIN:
        raise UsageError("Parquet cannot be read from a pipe; name the file")
    require_extra("parquet", "pyarrow")
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    count, layout = 0, source.layout
    with source.path.open("rb") as stored:
        try:
            file = ParquetFile(stored, buffer_size=1 << 20)
            columns = choose_columns(file.schema_arrow.names, layout)
            wanted = list({columns.text, *filter(None, [columns.id, columns.line]), *columns.kept.values()})
            for batch in file.iter_batches(PARQUET_ROWS, columns=wanted, use_threads=False):
                for row in batch.to_pylist():
                    count += 1
                    fallback_id, where = f"{source.id}:{count}", f"{source.name}, row {count}"
                    try:
                        plain = {name: _plain(value, layout.encoding) for name, value in row.items()}
                        yield row_note(plain, columns, fallback_id, where)
                    except (InputError, UnicodeError) as error:
                        fault = error if isinstance(error, InputError) else not_text(layout.encoding)
                        yield bad_row(row, layout, fallback_id, f"{where}: {fault}")
        except InputError as error:
            raise InputError(f"{source.name}: {error}") from None
        except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:  # bad compressed data is an OSError
            if is_out_of_memory(error):
                raise
            raise InputError(f"{source.name}: not a whole Parquet file, or damaged; copy or export it again") from None


def _plain(value: object, encoding: str) -> object:
    """As JSON can hold it: dates in ISO 8601, and decimals as they are written."""
    if isinstance(value, bytes):
        return value.decode(encoding)
    if isinstance(value, str | int | None):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else orjson.loads(orjson.dumps(value, default=str))
