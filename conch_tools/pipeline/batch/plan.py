"""The input, read once to be counted and fingerprinted, and again to be cut into parts."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import orjson
import xxhash

from conch_tools.errors import InputError, UsageError, describe
from conch_tools.formats.exports import BadNote
from conch_tools.formats.files import note_files
from conch_tools.formats.layout import NoteLayout
from conch_tools.formats.notes import NoteCounts, read_file
from conch_tools.pipeline.stages import RECORD_CHARACTERS, ends_note
from conch_tools.reporting import progress
from conch_tools.schema import Note, Sentence
from conch_tools.storage.streams import MAX_LINE_CHARACTERS, STDIN

WANTED_PARTS = 64  # unless they would be smaller or larger than this
LEAST_CHARACTERS, MOST_CHARACTERS = 20_000, 4_000_000


class WholeNote(NamedTuple):
    id: str
    records: list[Note | Sentence]


class Part(NamedTuple):
    number: int
    notes: Sequence[WholeNote | BadNote]


class Plan:
    """It keeps 8 bytes a note."""

    def __init__(self, paths: Sequence[Path], layout: NoteLayout) -> None:
        for path in paths:
            if path != STDIN:
                path.stat()
            if not (path.is_file() or path.is_dir()):
                raise UsageError(f"{path}: a batch reads its input twice, so it takes no pipe; name files or folders")
        self._files, self._layout = list(note_files(paths)), layout
        self._hashes, weights = array("Q"), array("I")
        counts, first_error = NoteCounts(), None
        with progress("Reading the notes", unit="notes") as advance:
            for note in self._notes():
                self._hashes.append(_hash(note))
                if isinstance(note, BadNote):
                    first_error = first_error or note.error
                    weights.append(0)
                else:
                    weights.append(RECORD_CHARACTERS + sum(len(record["text"]) for record in note.records))
                    for record in note.records:
                        counts.count(record)
                advance(1)
        if not any(weights):
            raise InputError(first_error or f"{', '.join(map(str, paths))}: holds no notes; check the path")
        counts.warn()
        self.fingerprint = xxhash.xxh3_64_hexdigest(self._hashes)
        self.sizes = _sizes(weights)  # how many notes each part has

    def parts(self, wanted: Collection[int]) -> Iterator[Part]:
        notes, first = self._notes(), 0
        for number, size in enumerate(self.sizes[: max(wanted, default=-1) + 1]):
            own = list(islice(notes, size))
            if number in wanted:
                if array("Q", map(_hash, own)) != self._hashes[first : first + size]:
                    raise InputError("the input changed during the run; put it back, or start anew in another folder")
                yield Part(number, own)
            first += size

    def _notes(self) -> Iterator[WholeNote | BadNote]:
        for file_id, path in self._files:
            records, size = list[Note | Sentence](), 0
            try:
                for record in read_file(file_id, path, self._layout):
                    if isinstance(record, BadNote):
                        yield record
                    elif record:
                        records.append(record)
                        size += len(record["text"])
                        if size > MAX_LINE_CHARACTERS:
                            raise InputError(f"{path}: a note has over {MAX_LINE_CHARACTERS:,} characters; split it")
                        if ends_note(record):
                            yield _whole(records)
                            records, size = [], 0
                if records:
                    yield _whole(records)
            except (InputError, OSError) as error:
                yield BadNote(file_id, f"{describe(error)}; the rest of the file was not read")


def _whole(records: list[Note | Sentence]) -> WholeNote:
    return WholeNote(str(records[0].get("doc", records[0].get("id"))), records)


def _hash(note: WholeNote | BadNote) -> int:
    """An error names a path, which may be spelt otherwise in the next run."""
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
