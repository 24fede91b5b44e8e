"""What conch-train finder gains from 30 labelled notes, and what it forgets about other kinds of text."""

from collections.abc import Iterator

from benchmarks.accuracy import MACCROBAT, MACCROBAT_LABELS, some_notes
from benchmarks.running import NOTE_LABELS, PIPE, print_table, run, scores


def _rows() -> Iterator[list[object]]:
    run(f"conch-train finder {some_notes('notes-1-30', range(1, 31))} {NOTE_LABELS} --out tuned.finder")
    unseen = some_notes("notes-71-90", range(71, 91))
    for name, flag in ("bundled", ""), ("tuned on notes 1 to 30", "--finder tuned.finder"):
        found = [
            scores(f"conch-chunk {gold} {flag} | {PIPE} {boundary} | conch-score {gold} {labels}")
            for gold, labels, boundary in ((unseen, NOTE_LABELS, ""), (MACCROBAT, MACCROBAT_LABELS, "--boundary term"))
        ]
        yield [name, *(own[rule]["micro"]["f1"] for own in found for rule in ("exact", "overlap"))]


def main() -> None:
    columns = [f"{corpus}, {rule}" for corpus in ("71 to 90", "MACCROBAT") for rule in ("exact", "overlap")]
    print_table("Micro F", ["finder", *columns], _rows())


if __name__ == "__main__":
    main()
