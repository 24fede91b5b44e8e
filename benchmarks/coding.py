"""`code` on invented hospital notes, by mention, and on coded case reports, by case; and what coding costs."""

import gzip
import json
import re
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.running import DATA, MTSAMPLES, WORK, print_table, records, scores, write_jsonl
from conch_tools.formats.brat import brat_files
from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.index.default import open_index
from conch_tools.linking.coding.coder import Coder
from conch_tools.text.words import words

_MARK = re.compile("⟦([^¦⟧]*)¦([^⟧]*)⟧")
_ICD = "ICD10CM:"


def _hospital_note(path: Path) -> GoldNote:
    """A mention is marked in place: `⟦K¦test¦code=LNC:2823-3,LNC:6298-4⟧`."""
    marked, removed, mentions = path.read_bytes().decode(), 0, []
    for mark in _MARK.finditer(marked):
        label, *parts = mark[2].split("¦")
        codes = [code for part in parts if part.startswith("code=") for code in part.removeprefix("code=").split(",")]
        if "optional" not in parts:
            start = mark.start() - removed
            mentions.append(Mention(start, start + len(mark[1]), label, tuple(codes)))
        removed += len(mark[0]) - len(mark[1])
    return GoldNote(path.stem, _MARK.sub(r"\1", marked), mentions)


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


def cost() -> list[object]:
    index = open_index(None)
    phrases = dict.fromkeys(
        (tuple(words(span.get("expansion", span["text"]))), span["label"], span["cui"], span["score"] or 0)
        for span in records(f"conch-extract {MTSAMPLES}")
    )
    asked = [(own, label, index.with_id(cui) if cui else None, score) for own, label, cui, score in phrases]
    started, coder = time.process_time(), Coder(index, ())
    coded = sum(code is not None for code in coder.codes(*zip(*asked, strict=True)))
    return [len(asked), coded, time.process_time() - started]


if __name__ == "__main__":
    print_table("Hospital notes, by overlap", ["system", "coded mentions", "recall", "precision"], by_mention())
    print_table("Each case's set of ICD-10-CM codes", ["compared by", "precision", "recall", "F"], by_case())
    print_table("Coding the sample notes' distinct phrases", ["phrases", "with a code", "CPU seconds"], [cost()])
