"""A span on its way through the steps of linking."""

from collections.abc import Sequence
from typing import NamedTuple

from conch_tools.linking.links import Link
from conch_tools.linking.phrases import Phrase
from conch_tools.schema import Span


class Match(NamedTuple):
    """One thing that a phrase can be: `potassium` has a match as a test, and one as a treatment."""

    label: str | None
    links: Sequence[Link]  # the best first; none if no concept is close
    phrase: Phrase
    first: int  # the words that are the mention
    end: int
    expansion: str | None = None


class Mention(NamedTuple):
    sentence: int  # in its batch
    record: Span
    match: Match | None = None


class Matched(NamedTuple):
    """Mentions as columns, which spares the main route an object for each."""

    sentences: Sequence[int]
    records: Sequence[Span]
    matches: Sequence[Match | None]

    @classmethod
    def of(cls, mentions: Sequence[Mention]) -> "Matched":
        return cls._make(zip(*mentions, strict=True)) if mentions else cls((), (), ())

    def each(self) -> list[Mention]:
        return list(map(Mention, *self))


def is_labelled(record: Span) -> bool:
    """Whether the finder or a tagger has settled its boundaries and label. Any other span is only a candidate."""
    return "confidence" in record


def is_finders(record: Span) -> bool:
    """Whether the network proposed it. Unlike a tagger's span, it yields to a site's terms, and a cue can drop it."""
    return "finder" in record


def extent(record: Span, match: Match | None) -> tuple[int, int]:
    """Where the mention lies in the note: all of the span, unless its match covers only some of the words."""
    start, end = record["start"], record["end"]
    if match is None or (not match.first and match.end == len(match.phrase.words)):
        return start, end
    offsets = match.phrase.offsets
    first = start + offsets[match.first][0] if match.first else start
    return first, start + offsets[match.end - 1][1] if match.end < len(offsets) else end
