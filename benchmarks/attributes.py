"""F of the attributes of the labelled notes, and of the invented hospital notes if they are in the data folder."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.accuracy import some_notes
from benchmarks.running import DATA, NOTES, print_table, records, scores, write_jsonl
from recipes.marks import IN_HOSPITAL_SET, read_marks

KINDS = "strength", "route", "frequency", "form", "duration", "result", "site", "severity", "course", "time"
HOSPITAL = sorted((DATA / "gold/hospital").glob("?[0-9]*.md"))
HOSPITAL_KINDS = "strength", "route", "frequency", "result", "side"


def _rows() -> Iterator[list[object]]:
    read, unread = some_notes("notes-1-70", range(1, 71)), some_notes("notes-71-90", range(71, 91))
    for name, gold in ("all", NOTES), ("1 to 70: errors read", read), ("71 to 90: unseen", unread):
        # The gold does not tell a strength from a dose as we do, so they count as one kind.
        found = scores(f"conch-extract {gold}/*.txt | conch-score {gold} --by attribute --map dose=strength")["overlap"]
        yield [name, found["micro"]["f1"], *(found["labels"].get(kind, {}).get("f1", "") for kind in KINDS)]


def _marked(path: Path) -> tuple[str, list[tuple[range, str, dict[str, str]]]]:
    """The note, and the place, label and fields of each mention that is not optional."""
    text, marks = read_marks(path.read_bytes().decode(), IN_HOSPITAL_SET)
    return text, [
        (range(start, end), label, dict(part.split("=", 1) for part in parts if "=" in part))
        for start, end, label, parts in marks
        if "optional" not in parts
    ]


def _given(span: dict[str, Any], kind: str) -> list[str]:
    """The labels have one strength or dose, the first result, and the side's word."""
    own = [found for found in span.get("attributes", ()) if found["kind"].replace("dose", "strength") == kind]
    return [found["value" if kind == "side" else "text"] for found in own[: 1 if kind == "result" else None]]


def _agree(wanted: str, given: str) -> bool:
    """Whether the words and numbers of one are a run of the other's."""
    spaced = (" ".join(["", *re.findall(r"\d(?:[.,]?\d)*|[a-z]+", own.lower()), ""]) for own in (wanted, given))
    shorter, longer = sorted(spaced, key=len)
    return shorter in longer


def _hospital_row() -> list[object]:
    notes, counts = list(map(_marked, HOSPITAL)), Counter[tuple[str, str]]()
    path = write_jsonl("marked.jsonl", ({"id": str(n), "text": text} for n, (text, _) in enumerate(notes)))
    found = records(f"conch-extract {path}")
    for n, (_, mentions) in enumerate(notes):
        spans = [span for span in found if span["doc"] == str(n)]
        for place, label, fields in mentions:
            shared = [len({*place} & {*range(own["start"], own["end"])}) * (own["label"] == label) for own in spans]
            span = spans.pop(shared.index(max(shared))) if any(shared) else {}
            for kind in HOSPITAL_KINDS:
                given = _given(span, kind)
                counts[kind, "claims"] += (kind in fields) + bool(given)
                counts[kind, "right"] += kind in fields and any(_agree(fields[kind], own) for own in given)
    return [len(notes), *(2 * counts[kind, "right"] / counts[kind, "claims"] for kind in HOSPITAL_KINDS)]


if __name__ == "__main__":
    print_table("F of each kind of attribute", ["notes", "all", *KINDS], _rows())
    if HOSPITAL:
        print_table("F in the hospital notes, whose errors were read", ["notes", *HOSPITAL_KINDS], [_hospital_row()])
