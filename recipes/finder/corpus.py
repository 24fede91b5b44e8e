"""Reads the labelled corpus, which corpus/README.md describes, and the unlabelled notes."""

import gzip
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import orjson

from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.training.finder.dataset import Example, examples_of
from recipes.marks import read_marks

CORPUS = Path(__file__).parents[2] / "corpus"
SOURCES = "mtsamples", "visit-notes", "primock57", "medec-vignettes", "oncology-samples"

Texts = Mapping[tuple[str, str], str]  # by source and id


class Passage(NamedTuple):
    """A stretch of a note, outside which it is not labelled."""

    note: GoldNote
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.note.text[self.start : self.end]

    def examples(self) -> list[Example]:
        """The whole note is split, so that the sentences have their sections."""
        sentences = examples_of(self.note)
        return [own for own in sentences if self.start <= own.sentence["start"] and own.sentence["end"] <= self.end]


def read_texts(data: Path) -> Texts:
    texts: dict[tuple[str, str], str] = {}
    for source in SOURCES:
        with gzip.open(data / "text" / f"{source}.jsonl.gz") as file:
            texts |= {(source, note["id"]): note["text"] for note in map(orjson.loads, file)}
    return texts


def unmarked(name: str, marked: str) -> GoldNote:
    """A note from its text with marks such as `{fever|problem absent}`."""
    text, marks = read_marks(marked)
    return GoldNote(name, text, [Mention(start, end, label) for start, end, label, _ in marks])


def invented_notes() -> list[GoldNote]:
    return [unmarked(path.stem, path.read_text(encoding="utf-8")) for path in sorted(CORPUS.glob("invented/*.txt"))]


def invented_lines() -> list[GoldNote]:
    """Each is a note of its own."""
    paths = sorted(CORPUS.glob("lines/*.txt"))
    return [unmarked(path.stem, line) for path in paths for line in path.read_text(encoding="utf-8").splitlines()]


def read_passages(texts: Texts, folder: str = "corrected") -> Iterator[Passage]:
    for path in sorted((CORPUS / folder).glob("*.jsonl")):
        for row in map(orjson.loads, path.read_bytes().splitlines()):
            mentions = [Mention(*mention) for mention in row["mentions"]]
            yield Passage(GoldNote(row["id"], texts[row["source"], row["id"]], mentions), row["start"], row["end"])
