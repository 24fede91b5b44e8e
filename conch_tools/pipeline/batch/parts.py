"""The work on parts, in forked workers, so that a note that crashes one costs only that note."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from conch_tools.errors import InputError
from conch_tools.formats.exports import BadNote
from conch_tools.pipeline.batch.folder import Folder
from conch_tools.pipeline.batch.plan import Part, WholeNote
from conch_tools.pipeline.stages import Stages
from conch_tools.pipeline.workers import Lost, Task, Workers


def write_part(part: Part, stages: Stages, folder: Folder) -> None:
    entries = list(map(_manifest_entry, part.notes))

    def lines() -> Iterator[bytes]:
        notes = (note.records if isinstance(note, WholeNote) else [] for note in part.notes)
        for position, span in stages.mentions_by_note(notes):
            span["doc"] = part.notes[position].id
            entries[position]["mentions"] += 1
            yield orjson.dumps(span, option=orjson.OPT_APPEND_NEWLINE)

    folder.write(part.number, lines(), entries)


def _manifest_entry(note: WholeNote | BadNote) -> dict[str, Any]:
    """A note's entry in the manifest."""
    if isinstance(note, WholeNote):
        return {"doc": note.name, "mentions": 0}
    return {"doc": note.id, "error": note.error} | ({"retry": True} if note.crashed else {})


def write_parts(parts: Iterable[Part], stages: Stages, folder: Folder, jobs: int) -> Iterator[int]:
    """Write parts in `jobs` workers, and yield each one's number of notes once it is done."""
    sent: deque[Part] = deque()

    def sending() -> Iterator[Part]:
        for part in parts:
            sent.append(part)
            yield part

    stages.share()
    with _writers(jobs, stages, folder) as workers:
        for result in workers.results(sending()):
            part = sent.popleft()
            if isinstance(result, Lost):
                rescue(part, stages, folder)
            yield len(part.notes)


def rescue(part: Part, stages: Stages, folder: Folder) -> None:
    """Write a part whose worker died. Each note is tried alone, and fails only if it kills two workers."""

    def probe(notes: Iterator[WholeNote]) -> Iterator[int]:
        return (sum(1 for _ in stages.mentions(note.records)) for note in notes)

    def tried(note: WholeNote | BadNote, prober: Workers[WholeNote, int]) -> WholeNote | BadNote:
        if isinstance(note, WholeNote) and _loss(note, prober) and (cause := _loss(note, prober)):
            return BadNote(note.name, f"{cause}; running the job again tries it again", crashed=True)
        return note

    for _ in range(3):
        with _writers(1, stages, folder) as writer:
            if (cause := _loss(part, writer)) is None:
                return
        with Workers(1, probe) as prober:
            part = part._replace(notes=[tried(note, prober) for note in part.notes])
    raise InputError(f"{folder.part_path(part.number)}: {cause}, time after time; check the memory, and run this again")


def _loss(task: Task, workers: Workers[Task, Any]) -> str | None:
    (result,) = workers.results([task])
    return result.cause if isinstance(result, Lost) else None


def _writers(count: int, stages: Stages, folder: Folder) -> Workers[Part, None]:
    def serve(parts: Iterator[Part]) -> Iterator[None]:
        for part in parts:
            write_part(part, stages, folder)
            yield None

    return Workers(count, serve)
