"""Notes from text files, folders, JSONL, tables and BIO files."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, cast

from conch_tools.errors import InputError
from conch_tools.formats.layout import NoteFormat, NoteLayout
from conch_tools.formats.tables import column_name, read_table
from conch_tools.records import PAUSE, Note, Sentence, check_fields, parse_objects
from conch_tools.reporting import warn
from conch_tools.streams import STDIN, ending, place, read_lines, read_text

# In order of preference. They include MIMIC's and OMOP's names.
ID_COLUMNS = ("id", "note_id", "row_id", "doc", "doc_id", "document_id", "report_id")
TEXT_COLUMNS = ("text", "note_text", "note", "report_text")
NOTE_SEPARATOR = "\x1e"

_FORMATS = {
    **{f".{form}": form for form in NoteFormat},
    **dict.fromkeys([".ndjson", ".json"], NoteFormat.JSONL),
    **dict.fromkeys([".conll", ".iob"], NoteFormat.BIO),
}
_ANNOTATION_ENDINGS = {".ann", ".conf", ".con", ".ast", ".rel"}
_SENTENCE_FIELDS = dict.fromkeys(
    ["doc", "start", "end", "text", "nonspace_start", "section"], "give sentences as conch-tokenize writes them"
)


def note_files(paths: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Each file that the paths name, with the id that it gives a plain note."""
    for path in paths or [STDIN]:
        if path == STDIN:
            yield "stdin", path
        elif path.is_dir():
            yield from ((_file_id(file.relative_to(path)), file) for file in _files_below(path))
        else:
            yield _file_id(Path(path.name)), path


def _files_below(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    notes = [file for file in files if ending(file) not in _ANNOTATION_ENDINGS]
    if not notes:
        warn(f"{folder}: no notes in this folder")
    return sorted(notes)


def _file_id(path: Path) -> str:
    if path.suffix.lower() == ".gz":
        path = path.with_suffix("")
    return os.fsencode(path.with_suffix("").as_posix()).decode(errors="backslashreplace")


def read_notes(paths: Sequence[Path], layout: NoteLayout) -> Iterator[Note | Sentence]:
    """The notes in the paths, or their sentences if conch-tokenize wrote them. A long note comes in pieces."""
    for file_id, path in note_files(paths):
        yield from read_file(file_id, path, layout)


def read_file(file_id: str, path: Path, layout: NoteLayout) -> Iterator[Note | Sentence]:
    form = layout.format or _FORMATS.get(ending(path))
    if form in (NoteFormat.CSV, NoteFormat.TSV):
        return _table_notes(file_id, path, layout)
    if form == NoteFormat.BIO:
        return _bio_notes(file_id, path, layout)
    pieces = read_text(path, layout.encoding)
    if form is None and ending(path) != ".txt":
        form, pieces = _recognise(pieces)
    if form == NoteFormat.JSONL:
        return _json_notes(file_id, pieces, place(path), layout)
    if layout.keep or layout.id_field or layout.text_field:
        raise InputError(f"{place(path)}: read as plain text, which has no columns; name its format with --from")
    return _text_notes(file_id, pieces, split=path == STDIN)


def _recognise(pieces: Iterator[str]) -> tuple[NoteFormat, Iterator[str]]:
    """JSONL starts with a brace and a quote. Notes can start with a brace alone: `{Template} ...`."""
    seen, start = [], ""
    for piece in pieces:
        seen.append(piece)
        start += "".join(piece[:4096].split())
        if len(start) > 1 or len(seen) > 4096:
            break
    return NoteFormat.JSONL if start.startswith('{"') else NoteFormat.TEXT, chain(seen, pieces)


def _text_notes(file_id: str, pieces: Iterable[str], split: bool) -> Iterator[Note]:
    doc, count, held = file_id, 1, ""
    for piece in pieces:
        if held:
            yield {"id": doc, "text": held, "continued": True}
        if not piece:
            yield PAUSE
        *finished, held = piece.split(NOTE_SEPARATOR) if split else [piece]
        for text in finished:
            yield {"id": doc, "text": text}
            count += 1
            doc = f"{file_id}:{count}"
    yield {"id": doc, "text": held}


def _bio_notes(file_id: str, path: Path, layout: NoteLayout) -> Iterator[Note]:
    from conch_tools.formats.bio import read_bio

    for count, note in enumerate(read_bio(read_lines(path, layout.encoding), place(path)), 1):
        yield {"id": note.id or (file_id if count == 1 else f"{file_id}:{count}"), "text": note.text}


def _choose(columns: Collection[str], asked: str | None, usual: Sequence[str]) -> str | None:
    return next((name for name in ([column_name(asked)] if asked else usual) if name in columns), None)


def _note(fields: dict[str, Any], fallback_id: str, layout: NoteLayout) -> Note:
    """The note in a row whose keys are column names. Without an id column, the id is the file's and a count."""
    text_column = _choose(fields, layout.text_field, TEXT_COLUMNS)
    id_column = _choose(fields, layout.id_field, ID_COLUMNS)
    missing = [column for column in layout.keep if column_name(column) not in fields]
    if layout.id_field and not id_column:
        missing.append(layout.id_field)
    if missing or not text_column:
        problem = f"no {missing[0]}" if missing else "no text"
        remedy = "check the name" if missing else "name the one that holds the note with --text-field"
        raise InputError(f"{problem} among the fields {', '.join(list(fields)[:40])}; {remedy}")
    text, doc = fields[text_column], fields[id_column] if id_column else fallback_id
    if not isinstance(text, str | None):
        raise InputError(f"{text_column} is not text; name the field that holds the note with --text-field")
    if type(doc) not in (str, int) or doc == "":
        raise InputError(f"{id_column} is empty, or not text or a whole number; give every note an id")
    note: Note = {"id": str(doc), "text": (text or "").removeprefix("\ufeff")}
    if layout.keep:
        note["meta"] = {column: fields[column_name(column)] for column in layout.keep}
    return note


def _table_notes(file_id: str, path: Path, layout: NoteLayout) -> Iterator[Note]:
    text_columns = [column_name(layout.text_field)] if layout.text_field else TEXT_COLUMNS
    remedy = "name the column that holds the notes with --text-field"
    table = read_table(path, [text_columns], remedy, layout.encoding)
    for count, (line, cells) in enumerate(table.rows, 1):
        try:
            yield _note(dict(zip(table.columns, cells, strict=True)), f"{file_id}:{count}", layout)
        except InputError as error:
            raise InputError(f"{table.name}, line {line}: {error}") from None


def _json_notes(file_id: str, pieces: Iterable[str], name: str, layout: NoteLayout) -> Iterator[Note | Sentence]:
    count = 0

    def convert(fields: dict[str, Any]) -> Any:
        nonlocal count
        count += 1
        if "tokens" in fields and "doc" in fields:
            return _sentence(fields)
        return _note({column_name(key): value for key, value in fields.items()}, f"{file_id}:{count}", layout)

    return parse_objects(pieces, name, convert)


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
