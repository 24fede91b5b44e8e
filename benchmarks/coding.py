"""`code` on invented hospital notes, by mention, and on coded case reports, by case."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.running import DATA, WORK, print_table, records, scores, write_jsonl
from conch_tools.formats.brat import brat_files
from conch_tools.formats.mentions import GoldNote, Mention
from recipes.marks import IN_HOSPITAL_SET, read_marks

_ICD = "ICD10CM:"


def _hospital_note(path: Path) -> GoldNote:
    """A mention is marked in place: `⟦K¦test¦code=LNC:2823-3,LNC:6298-4⟧`."""
    (text, marks), mentions = read_marks(path.read_bytes().decode(), IN_HOSPITAL_SET), []
    for start, end, label, parts in marks:
        codes = [code for part in parts if part.startswith("code=") for code in part.removeprefix("code=").split(",")]
        if "optional" not in parts:
            mentions.append(Mention(start, end, label, tuple(codes)))
    return GoldNote(path.stem, text, mentions)


def by_mention() -> Iterator[list[object]]:
    folder = WORK / "hospital-codes"
    folder.mkdir(parents=True, exist_ok=True)
    notes = [_hospital_note(path) for path in sorted((DATA / "gold/hospital").glob("[a-z][0-9]*.md"))]
    for note in notes:
        for name, text in brat_files(note, str(note.id), {}):
            (folder / name).write_bytes(text.encode())
    given = write_jsonl("hospital-codes.jsonl", ({"id": note.id, "text": note.text} for note in notes))
    result = scores(f"conch-extract {given} | conch-score {folder} --by code")["overlap"]
    for system, own in {**result["labels"], "all": result["micro"]}.items():
        yield [system, own["gold"], own["recall"], own["precision"]]


def by_case() -> Iterator[list[object]]:
    path = DATA / "gold/coded-cases.jsonl.gz"
    cases = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    gold = [(case["id"], code) for case in cases for code in case["icd10cm"]]
    found = [
        (span["doc"], span["code"].removeprefix(_ICD))
        for span in records(f"conch-extract {path}")
        if span["assertion"] == "present" and (span["code"] or "").startswith(_ICD)
    ]
    for name, size in ("whole code", None), ("category", 3):
        wanted, given = ({(doc, code[:size]) for doc, code in side} for side in (gold, found))
        right = len(wanted & given)
        yield [name, right / len(given), right / len(wanted), 2 * right / (len(wanted) + len(given))]


if __name__ == "__main__":
    print_table("Hospital notes, by overlap", ["system", "coded mentions", "recall", "precision"], by_mention())
    print_table("Each case's set of ICD-10-CM codes", ["compared by", "precision", "recall", "F"], by_case())
