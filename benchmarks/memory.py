"""Memory must level off: on one endless note, and on notes whose words never repeat."""

import os
from collections.abc import Iterator
from random import Random
from string import ascii_lowercase

from benchmarks.running import MTSAMPLES, WORK, print_table, run, write_jsonl
from benchmarks.speed import read

NOTE_MEGABYTES = 10, int(os.environ.get("NOTE_MEGABYTES", "1000"))
RANDOM_NOTES = 25_000, 100_000, 200_000


def _one_note() -> Iterator[list[object]]:
    (WORK / "text.txt").write_bytes("\n\n".join(note["text"] for note in read(MTSAMPLES)).encode("ascii", "replace"))
    for size in NOTE_MEGABYTES:
        endless = f"while cat text.txt; do :; done | head -c {size}000000"
        yield [size, round(run(f"conch-tokenize < <({endless}) > /dev/null").megabytes)]


def _random_notes(count: int) -> Iterator[dict[str, str]]:
    random = Random(0)
    for number in range(count):
        first, second, third = ("".join(random.choices(ascii_lowercase, k=8)) for _ in range(3))
        yield {"id": str(number), "text": f"Has {first} {second} pain. Started {third}."}


def _new_words() -> Iterator[list[object]]:
    for count in RANDOM_NOTES:
        notes = write_jsonl("random.jsonl", _random_notes(count))
        yield [f"{count:,}", round(run(f"conch-extract {notes} > /dev/null").megabytes)]


if __name__ == "__main__":
    print_table("conch-tokenize, one note on stdin", ["MB of text", "peak MB"], _one_note())
    print_table("conch-extract, notes of new random words", ["notes", "peak MB"], _new_words())
