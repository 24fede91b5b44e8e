"""The input, read once to be counted and fingerprinted, and again to be cut into parts."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import orjson
import xxhash

from conch_tools.errors import InputError, UsageError, describe, is_out_of_memory, is_plain_id
from conch_tools.formats.exports import BadNote
from conch_tools.formats.files import note_files
from conch_tools.formats.layout import NoteFormat, NoteLayout
from conch_tools.formats.notes import NoteReader, Record, ScatteredRowsError, note_format
from conch_tools.pipeline.stages import RECORD_CHARACTERS, ends_note
from conch_tools.reporting import progress
from conch_tools.schema import Note, Sentence
from conch_tools.storage.streams import MAX_LINE_CHARACTERS, STDIN

WANTED_PARTS = 64  # unless they would be smaller or larger than this
LEAST_CHARACTERS, MOST_CHARACTERS = 20_000, 4_000_000


class WholeNote(NamedTuple):
    id: str
    records: list[Note | Sentence]
    name: str  # in manifests and messages: its id, unless that could be a note's words


class Part(NamedTuple):
    number: int
    notes: Sequence[WholeNote | BadNote]


class Plan:
    """How the notes divide into parts. It keeps a hash of 8 bytes for each note, to see whether it changes."""

    def __init__(self, paths: Sequence[Path], layout: NoteLayout) -> None:
        for path in paths:
            if path != STDIN:
                path.stat()
            if not (path.is_file() or path.is_dir()):
                raise UsageError(f"{path}: a batch reads its input twice, so it takes no pipe; name files or folders")
        self._files, self._layout = list(note_files(paths)), layout
        self._hashes, weights = array("Q"), array("I")
        reader, first_error = NoteReader(layout), None
        with progress("Reading the notes", unit="notes") as advance:
            for note in self._notes(reader):
                self._hashes.append(_hash(note))
                if isinstance(note, BadNote):
                    first_error = first_error or note.error
                    weights.append(0)
                else:
                    weights.append(RECORD_CHARACTERS + sum(len(record["text"]) for record in note.records))
                advance(1)
        reader.warn()
        if not any(weights):
            raise InputError(first_error or f"{', '.join(map(str, paths))}: holds no notes; check the path")
        self.fingerprint = xxhash.xxh3_64_hexdigest(self._hashes)
        self.sizes = _sizes(weights)  # how many notes each part has

    def parts(self, wanted: Collection[int]) -> Iterator[Part]:
        notes, first = self._notes(NoteReader(self._layout)), 0
        for number, size in enumerate(self.sizes[: max(wanted, default=-1) + 1]):
            own = list(islice(notes, size))
            if number in wanted:
                if array("Q", map(_hash, own)) != self._hashes[first : first + size]:
                    raise InputError("the input changed during the run; put it back, or start anew in another folder")
                yield Part(number, own)
            first += size

    def _notes(self, reader: NoteReader) -> Iterator[WholeNote | BadNote]:
        for number, (file_id, path) in enumerate(self._files, 1):
            records = chain(reader.read(file_id, path), reader.finish() if number == len(self._files) else [])
            # Only in CSV can a missing quote put a note's words in the column of ids.
            is_doubtful = note_format(path, self._layout) in (NoteFormat.CSV, NoteFormat.TSV)
            try:
                for count, note in enumerate(_whole_notes(records, path), 1):
                    if is_doubtful and not is_plain_id(note.id) and not note.id.startswith(f"{file_id}:"):
                        position = f"{file_id}:{count}"
                        note = note._replace(id=position) if isinstance(note, BadNote) else note._replace(name=position)
                    yield note
            except (InputError, OSError) as error:
                if isinstance(error, ScatteredRowsError) or is_out_of_memory(error):
                    raise
                yield BadNote(file_id, f"{describe(error)}; the rest of the file was not read")


def _whole_notes(records: Iterable[Record], path: Path) -> Iterator[WholeNote | BadNote]:
    """Gather the pieces, or the sentences, of each note."""
    held, size = list[Note | Sentence](), 0

    def whole() -> WholeNote:
        doc = str(held[0].get("doc", held[0].get("id")))
        return WholeNote(doc, held, doc)

    for record in records:
        if isinstance(record, BadNote):
            yield record
        elif record:
            held.append(record)
            size += len(record["text"])
            if size > MAX_LINE_CHARACTERS:
                raise InputError(f"{path}: a note has over {MAX_LINE_CHARACTERS:,} characters; split it")
            if ends_note(record):
                yield whole()
                held, size = [], 0
    if held:
        yield whole()


def _hash(note: WholeNote | BadNote) -> int:
    """Hash a note. A bad one counts by its id alone, as its error names a path that may be spelt otherwise."""
    return xxhash.xxh3_64_intdigest(orjson.dumps(note.id if isinstance(note, BadNote) else note.records))


def _sizes(weights: Sequence[int]) -> list[int]:
    limit = min(max(sum(weights) // WANTED_PARTS, LEAST_CHARACTERS), MOST_CHARACTERS)
    sizes, filled = [], limit
    for weight in weights:
        if filled >= limit:
            sizes.append(0)
            filled = 0
        sizes[-1] += 1
        filled += weight or RECORD_CHARACTERS
    return sizes
