"""Reads the labelled corpus, which corpus/README.md describes, and the unlabelled notes."""

import gzip
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import orjson

from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.training.finder.dataset import Example, examples_of

CORPUS = Path(__file__).parents[2] / "corpus"
SOURCES = "mtsamples", "visit-notes", "primock57", "medec-vignettes", "oncology-samples"
_MARK = re.compile(r"\{([^{}]*)\|(\w+)[^{}|]*\}")

Texts = Mapping[tuple[str, str], str]  # by source and id


def read_texts(data: Path) -> Texts:
    texts = {}
    for source in SOURCES:
        with gzip.open(data / "text" / f"{source}.jsonl.gz") as file:
            texts |= {(source, note["id"]): note["text"] for note in map(orjson.loads, file)}
    return texts


def unmarked(name: str, marked: str) -> GoldNote:
    """A note from its text with marks such as `{fever|problem absent}`."""
    mentions, removed = [], 0
    for mark in _MARK.finditer(marked):
        mentions.append(Mention(mark.start() - removed, mark.start() - removed + len(mark[1]), mark[2]))
        removed += len(mark[0]) - len(mark[1])
    return GoldNote(name, _MARK.sub(r"\1", marked), mentions)


def invented_notes(folder: str = "invented") -> list[GoldNote]:
    return [unmarked(path.stem, path.read_text(encoding="utf-8")) for path in sorted((CORPUS / folder).glob("*.txt"))]


def corrected_passages(texts: Texts, folder: str = "corrected") -> Iterator[list[Example]]:
    """The sentences of each passage. Its whole note is split, so that they have their sections."""
    for path in sorted((CORPUS / folder).glob("*.jsonl")):
        for passage in map(orjson.loads, path.read_bytes().splitlines()):
            text = texts[passage["source"], passage["id"]]
            note = GoldNote(passage["id"], text, [Mention(*mention) for mention in passage["mentions"]])
            yield [
                example
                for example in examples_of(note)
                if passage["start"] <= example.sentence["start"] and example.sentence["end"] <= passage["end"]
            ]
