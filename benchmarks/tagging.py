"""conch-tag's speed with each stack. It depends on the sizes of the models, so they are trained only briefly."""

import os
from collections.abc import Iterator

from benchmarks.running import MTSAMPLES, NOTE_LABELS, NOTES, ONE_CORE, print_table, run, write_jsonl
from benchmarks.speed import medians, read, word_count
from conch_tools.training.tagger.settings import DEFAULT_STACK

SAMPLE = 20  # one note in so many is tagged
BERT = os.environ.get("BERT", "google-bert/bert-base-uncased")
STACKS = (
    "word:cbow",
    "word:cbow,elmo:brief.elmo",
    "word:cbow,flair:brief.flair",
    "word:cbow,elmo:brief.elmo,flair:brief.flair",
    "word:cbow,elmo:brief.elmo,flair:brief.flair,semantic",
    DEFAULT_STACK,
    f"{DEFAULT_STACK},semantic",
    f"{DEFAULT_STACK},elmo:brief.elmo,flair:brief.flair",
    f"{DEFAULT_STACK},bert:{BERT}",
)


def _rows() -> Iterator[list[object]]:
    notes = list(read(MTSAMPLES))[::SAMPLE]
    sample, words = write_jsonl("tagged.jsonl", notes), word_count(iter(notes))
    gold = " ".join(map(str, sorted(NOTES.glob("*.ann"))[:10]))
    for kind in "elmo", "flair":
        run(f"conch-train lm {MTSAMPLES} --kind {kind} --steps 5 --out brief.{kind}")
    for stack in STACKS:
        run(f"conch-train tagger {gold} {NOTE_LABELS} --embeddings {stack} --epochs 3 --out brief.tagger")
        command = f"{ONE_CORE} conch-tag --tagger brief.tagger"
        start, whole = medians({"start": f"echo Has gout. | {command}", "whole": f"{command} {sample}"}).values()
        yield [stack, f"{start:.1f}", f"{words / (whole - start):,.0f}", f"{words / whole:,.0f}"]


if __name__ == "__main__":
    columns = ["embeddings", "start-up, s", "words/s after it", "words/s with it"]
    print_table(f"conch-tag on one core, on one note in {SAMPLE}", columns, _rows())
