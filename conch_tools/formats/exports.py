"""Notes from database exports, a row each: CSV, TSV, JSONL and Parquet. A bad row does not spoil the others."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

import orjson

from conch_tools.errors import InputError, UsageError, require_extra
from conch_tools.formats.jsonl import check_fields, parse_objects
from conch_tools.formats.layout import NoteLayout
from conch_tools.reporting import warn
from conch_tools.schema import Note, Sentence
from conch_tools.storage.streams import STDIN, UNDECODED, not_text
from conch_tools.storage.tables import column_name, read_table

# In order of preference. They include MIMIC's and OMOP's names.
ID_COLUMNS = ("id", "note_id", "noteid", "row_id", "doc", "doc_id", "document_id", "report_id")
TEXT_COLUMNS = ("text", "note_text", "notetext", "note", "report_text")
PARQUET_ROWS = 256  # at a time

_SENTENCE_FIELDS = dict.fromkeys(
    ["doc", "start", "end", "text", "nonspace_start", "section"], "give sentences as conch-tokenize writes them"
)


class BadNote(NamedTuple):
    id: str
    error: str


class Columns(NamedTuple):
    """As the export spells them."""

    id: str | None
    text: str
    kept: dict[str, str]  # by the name that was asked for


def choose_columns(names: Collection[str], layout: NoteLayout) -> Columns:
    spelt = {column_name(name): name for name in names}
    missing = [name for name in (layout.id_field, *layout.keep) if name and column_name(name) not in spelt]
    text = _choose(spelt, layout.text_field, TEXT_COLUMNS)
    if missing or text is None:
        problem = f"no {missing[0]}" if missing else f"no {layout.text_field or 'text'}"
        remedy = "check the name" if missing else "name the one that holds the note with --text-field"
        raise InputError(f"{problem} among the fields {', '.join(list(names)[:100])}; {remedy}")
    kept = {name: spelt[column_name(name)] for name in layout.keep}
    return Columns(_choose(spelt, layout.id_field, ID_COLUMNS), text, kept)


def _choose(spelt: dict[str, str], asked: str | None, usual: Sequence[str]) -> str | None:
    return next((spelt[name] for name in ([column_name(asked)] if asked else usual) if name in spelt), None)


def _note(row: dict[str, Any], columns: Columns, fallback_id: str) -> Note:
    """Without an id column, the id is the file's and a count."""
    text, doc = row[columns.text], row[columns.id] if columns.id else fallback_id
    if not isinstance(text, str | None):
        raise InputError(f"{columns.text} is not text; name the field that holds the note with --text-field")
    if type(doc) not in (str, int) or doc == "":
        raise InputError(f"{columns.id} is empty, or not text or a whole number; give every note an id")
    note: Note = {"id": str(doc), "text": (text or "").removeprefix("\ufeff")}
    if columns.kept:
        note["meta"] = {name: row[column] for name, column in columns.kept.items()}
    return note


def _bad_note(row: dict[str, Any], layout: NoteLayout, fallback_id: str, error: str) -> BadNote:
    doc = row.get(_choose({column_name(name): name for name in row}, layout.id_field, ID_COLUMNS) or "")
    usable = type(doc) in (str, int) and 0 < len(str(doc)) < 100 and not UNDECODED.search(str(doc))
    return BadNote(str(doc) if usable else fallback_id, error)


def table_notes(file_id: str, path: Path, layout: NoteLayout) -> Iterator[Note | BadNote]:
    text_columns = [column_name(layout.text_field)] if layout.text_field else TEXT_COLUMNS
    remedy = "name the column that holds the notes with --text-field"
    table = read_table(path, [text_columns], remedy, layout.encoding)
    try:
        columns = choose_columns(table.columns, layout)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None
    count = 0
    for count, (line, cells, written, fault) in enumerate(table.rows, 1):
        row, fallback_id = dict(zip(table.columns, cells, strict=True)), f"{file_id}:{count}"
        try:
            if fault or written <= table.columns.index(columns.text):
                raise InputError(fault or "the row ends before its text; put quotes around a cell with line breaks")
            yield _note(row, columns, fallback_id)
        except InputError as error:
            known = row if written == len(cells) else {}  # or else its id may be a piece of a note
            yield _bad_note(known, layout, fallback_id, f"{table.name}, line {line}: {error}")
    if not count:
        warn(f"{table.name}: no rows under the header")


def json_notes(
    file_id: str, pieces: Iterable[str], name: str, layout: NoteLayout
) -> Iterator[Note | Sentence | BadNote]:
    count, fields_seen, columns = 0, list[str](), None

    def convert(row: dict[str, Any]) -> Note | Sentence | BadNote:
        nonlocal count, fields_seen, columns
        if "tokens" in row and "doc" in row:
            return _sentence(row)
        if columns is None or list(row) != fields_seen:
            columns, fields_seen = choose_columns(row, layout), list(row)
        note = _note(row, columns, f"{file_id}:{count + 1}")
        count += 1
        return note

    def refuse(where: str, error: str, line: str) -> BadNote:
        nonlocal count
        count += 1
        row = {}
        with suppress(orjson.JSONDecodeError):
            row = orjson.loads(UNDECODED.sub("?", line))
        error = f"{where}: {not_text(layout.encoding) if UNDECODED.search(line) else error}"
        return _bad_note(row if isinstance(row, dict) else {}, layout, f"{file_id}:{count}", error)

    return parse_objects(pieces, name, convert, refuse)


def _sentence(fields: dict[str, Any]) -> Sentence:
    check_fields(fields, _SENTENCE_FIELDS)
    position = fields["start"]
    for token in fields["tokens"]:
        match token:
            case [int(start), int(end)] if position <= start < end <= fields["end"]:
                position = end
            case _:
                raise InputError('"tokens" must be [start, end] pairs, in order, inside the sentence')
    return cast("Sentence", fields)


def parquet_notes(file_id: str, path: Path, layout: NoteLayout) -> Iterator[Note | BadNote]:
    if path == STDIN:
        raise UsageError("Parquet cannot be read from a pipe; name the file")
    require_extra("parquet", "pyarrow")
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    count = 0
    try:
        with path.open("rb") as stored, ParquetFile(stored, buffer_size=1 << 20) as file:
            columns = choose_columns(file.schema_arrow.names, layout)
            wanted = list({columns.text, *filter(None, [columns.id]), *columns.kept.values()})
            for batch in file.iter_batches(PARQUET_ROWS, columns=wanted, use_threads=False):
                for row in batch.to_pylist():
                    count += 1
                    try:
                        plain = {name: _plain(value, layout.encoding) for name, value in row.items()}
                        yield _note(plain, columns, f"{file_id}:{count}")
                    except (InputError, UnicodeError) as error:
                        fault = error if isinstance(error, InputError) else not_text(layout.encoding)
                        yield _bad_note(row, layout, f"{file_id}:{count}", f"{path}, row {count}: {fault}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (pa.ArrowException, UnicodeError):
        raise InputError(f"{path}: not a whole Parquet file; copy or export it again") from None


def _plain(value: object, encoding: str) -> object:
    """As JSON can hold it: dates in ISO 8601, and decimals as they are written."""
    if isinstance(value, bytes):
        return value.decode(encoding)
    if isinstance(value, str | int | None):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else orjson.loads(orjson.dumps(value, default=str))
