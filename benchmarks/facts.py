"""The assertion and status of the labelled mentions of corpus/invented, given to the assert stage as they are.

The rules were written from these notes' errors, which `--errors` lists, so new notes will score lower.
"""

import re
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

NOTES = sorted((Path(__file__).parents[1] / "corpus/invented").glob("*.txt"))
ASSERTIONS = "hypothetical", "absent", "someone_else", "possible"
STATUSES = "stopped", "allergy", "avoid", "current", "former", "never"
_MARK = re.compile(r"\{([^{}]*)\|([^{}|]*)\}")


class Fact(NamedTuple):
    assertion: str
    status: str | None


def _labelled(path: Path) -> tuple[GoldNote, list[Fact]]:
    marked, removed, mentions, facts = path.read_text(encoding="utf-8"), 0, [], []
    for mark in _MARK.finditer(marked):
        label, *flags = mark[2].split()
        mentions.append(Mention(mark.start() - removed, mark.start() - removed + len(mark[1]), label))
        removed += len(mark[0]) - len(mark[1])
        assertion = next((own for own in ASSERTIONS if own in flags), "present")
        facts.append(Fact(assertion, next((own for own in STATUSES if own in flags), None)))
    return GoldNote(path.stem, _MARK.sub(r"\1", marked), mentions), facts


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
