"""A stream of notes, in tasks, through several workers. The parent only reads notes and writes bytes."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain, groupby
from typing import BinaryIO, NamedTuple, cast

from conch_tools.errors import InputError
from conch_tools.formats.jsonl import write_records
from conch_tools.pipeline.stages import RECORD_CHARACTERS, Stages, ends_note
from conch_tools.pipeline.workers import Lost, Workers
from conch_tools.schema import PAUSE, Note, Sentence

TASK_CHARACTERS = 700_000  # about a batch of sentences, and under a second's work


class Task(NamedTuple):
    records: list[Note | Sentence]
    continues: bool  # a note of the previous task
    final: bool = False


def write_in_parallel(notes: Iterable[Note | Sentence], stages: Stages, jobs: int, out: BinaryIO) -> None:
    stages.share()
    with Workers[Task, bytes](jobs, lambda tasks: _serve(tasks, stages)) as workers:
        for result in workers.results(_tasks(notes), lambda task: task.continues):
            if isinstance(result, Lost):
                raise InputError(f"the output is incomplete (conch-batch would go on): {result.cause}")
            if result is PAUSE:
                out.flush()
            else:
                out.write(result)


def _tasks(notes: Iterable[Note | Sentence]) -> Iterator[Task]:
    """Cut a stream into tasks. One ends with a note, unless the note is very long or the input pauses in it."""
    records: list[Note | Sentence] = []
    size, continues, in_note = 0, False, False
    for record in notes:
        if record is not PAUSE:
            records.append(record)
            size += len(record["text"]) + RECORD_CHARACTERS
            in_note = not ends_note(record)
        if records and (record is PAUSE or size >= TASK_CHARACTERS * (2 if in_note else 1)):
            yield Task(records, continues)
            records, size, continues = [], 0, in_note
        if record is PAUSE:
            yield cast("Task", PAUSE)
    if records or in_note:
        yield Task(records, continues, final=True)


def _serve(tasks: Iterator[Task], stages: Stages) -> Iterator[bytes]:
    """Yield each task's JSON. The stages run once over all tasks, so they keep an unfinished note."""

    def records() -> Iterator[Note | Sentence]:
        for task in tasks:
            yield from task.records
            if task.final:
                return
            yield PAUSE

    encoded = BytesIO()
    for are_records, run in groupby(chain(stages.mentions(records()), [PAUSE]), bool):
        if are_records:
            write_records(run, encoded)
        else:
            for _ in run:
                yield encoded.getvalue()
                encoded = BytesIO()
