"""Notes from any of their formats."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from xxhash import xxh3_64_intdigest

from conch_tools.errors import InputError
from conch_tools.formats.exports import BadNote, json_notes, parquet_notes, table_notes
from conch_tools.formats.files import note_files
from conch_tools.formats.layout import NoteFormat, NoteLayout
from conch_tools.reporting import warn
from conch_tools.schema import PAUSE, Note, Sentence
from conch_tools.storage.streams import STDIN, ending, only_text, place, read_lines, read_text

NOTE_SEPARATOR = "\x1e"

_FORMATS = {
    **{f".{form}": form for form in NoteFormat},
    **dict.fromkeys([".ndjson", ".json"], NoteFormat.JSONL),
    **dict.fromkeys([".conll", ".iob"], NoteFormat.BIO),
    ".pq": NoteFormat.PARQUET,
}


def read_notes(paths: Sequence[Path], layout: NoteLayout) -> Iterator[Note | Sentence]:
    """The notes in the paths, or their sentences if conch-tokenize wrote them. A long note comes in pieces."""
    counts = NoteCounts()
    for file_id, path in note_files(paths):
        for record in read_file(file_id, path, layout):
            if isinstance(record, BadNote):
                raise InputError(record.error)
            counts.count(record)
            yield record
    counts.warn()


class NoteCounts:
    """Counts the notes that are empty, or that repeat an id. It keeps 8 bytes a note."""

    def __init__(self) -> None:
        self._ids, self._empty, self._has_text = array("Q"), 0, False

    def count(self, record: Note | Sentence) -> None:
        if "id" in record:
            self._has_text = self._has_text or bool(record["text"].strip())
            if not record.get("continued"):
                doc = str(record.get("id"))
                self._ids.append(xxh3_64_intdigest(doc.encode()))
                self._empty += not self._has_text and doc != "stdin"
                self._has_text = False

    def warn(self) -> None:
        if self._empty:
            warn(f"notes that are empty: {self._empty:,}")
        if len(self._ids) > 1:
            import numpy as np

            ids = np.sort(self._ids)
            if repeats := int((ids[1:] == ids[:-1]).sum()):
                warn(f"notes that repeat an earlier note's id, and so share its doc: {repeats:,}")


def read_file(file_id: str, path: Path, layout: NoteLayout) -> Iterator[Note | Sentence | BadNote]:
    """A row that cannot be read is a BadNote. An InputError means that the rest of the file cannot be."""
    form = layout.format or _FORMATS.get(ending(path))
    if form in (NoteFormat.CSV, NoteFormat.TSV):
        return table_notes(file_id, path, layout)
    if form == NoteFormat.PARQUET:
        return parquet_notes(file_id, path, layout)
    if form == NoteFormat.BIO:
        return _bio_notes(file_id, path, layout)
    pieces = read_text(path, layout.encoding, checked=False)
    if form is None and ending(path) != ".txt":
        form, pieces = _recognise(pieces)
    if form == NoteFormat.JSONL:
        return json_notes(file_id, pieces, place(path), layout)
    if layout.keep or layout.id_field or layout.text_field:
        raise InputError(f"{place(path)}: read as plain text, which has no columns; name its format with --from")
    return _text_notes(file_id, only_text(pieces, place(path), layout.encoding), split=path == STDIN)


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
