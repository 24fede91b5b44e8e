"""The assertion and status of the labelled mentions of corpus/invented, given to the assert stage as they are.

The rules were written from these notes' errors, which `--errors` lists, so new notes will score lower.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.running import print_table
from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.mentions.gold import gold_spans
from conch_tools.mentions.settings import FinderSettings
from conch_tools.mentions.stage import Chunker
from conch_tools.qualifiers.assertion.rules import load_rules
from conch_tools.qualifiers.assertion.stage import assert_spans
from conch_tools.schema import Span
from recipes.marks import read_marks

NOTES = sorted((Path(__file__).parents[1] / "corpus/invented").glob("*.txt"))
ASSERTIONS = "hypothetical", "absent", "someone_else", "possible"
STATUSES = "stopped", "allergy", "avoid", "current", "former", "never"


class Fact(NamedTuple):
    assertion: str
    status: str | None


def _labelled(path: Path) -> tuple[GoldNote, list[Fact]]:
    text, marks = read_marks(path.read_text(encoding="utf-8"))
    facts = [
        Fact(next(filter(flags.__contains__, ASSERTIONS), "present"), next(filter(flags.__contains__, STATUSES), None))
        for *_, flags in marks
    ]
    return GoldNote(path.stem, text, [Mention(start, end, label) for start, end, label, _ in marks]), facts


def decided() -> Iterator[tuple[Fact, Fact, Span]]:
    """The labelled and the found fact of each mention. The labels have no `conditional`, so it counts as present."""
    notes, facts = zip(*map(_labelled, NOTES), strict=True)
    spans = assert_spans(gold_spans(notes, Chunker(FinderSettings())), load_rules(None))
    for fact, span in zip((fact for own in facts for fact in own), spans, strict=True):
        yield fact, Fact(str(span["assertion"]).replace("conditional", "present"), span["status"]), span


def _row() -> list[object]:
    pairs = [(wanted, found) for wanted, found, _ in decided()]
    given = Counter(value for pair in pairs for fact in pair for value in fact)
    right = Counter(a for wanted, found in pairs for a, b in zip(wanted, found, strict=True) if a == b)
    scores = [2 * right[value] / max(given[value], 1) for value in (*ASSERTIONS, *STATUSES)]
    return [len(pairs), sum(wanted == found for wanted, found in pairs) / len(pairs), *scores]


def _print_errors() -> None:
    for wanted, found, span in decided():
        if wanted != found:
            start, end = span["start"] - span["sentence_start"], span["end"] - span["sentence_start"]
            text = f"{span['sentence'][:start][-70:]}{{{span['text']}}}{span['sentence'][end:][:40]}"
            print(
                span["doc"],
                *wanted,
                "found",
                *found,
                repr(span["cue"]),
                repr(span.get("lead_in")),
                repr(text),
                sep="\t",
            )


if __name__ == "__main__":
    if "--errors" in sys.argv:
        _print_errors()
    print_table(
        "Share of mentions with the right assertion and status, and F of each",
        ["mentions", "both right", *ASSERTIONS, *STATUSES],
        [_row()],
    )
