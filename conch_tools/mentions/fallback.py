"""Candidates in place of the finder's spans, for an index whose labels or language the finder does not know."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from conch_tools.index.compose import compose
from conch_tools.index.file import Index
from conch_tools.index.vectors.models import Composition
from conch_tools.mentions.patterns import PatternFinder
from conch_tools.mentions.settings import FinderSettings
from conch_tools.mentions.stage import Chunker, chunk
from conch_tools.schema import PAUSE, WINDOW, Sentence, Span
from conch_tools.text.records import by_sentence, sentence_of, taken_out

_GAPS = "_gaps"  # a sentence hands it down to its candidates, which must not bring back what a filter took out


def candidates_instead(records: Iterable[Span], index: Index) -> Iterator[Span]:
    """Chunk and compose the finder's sentences again, by patterns. conch-chunk cannot know the index, so it passes
    every sentence on. Other records pass unchanged."""
    groups, finder = by_sentence(records, wait=True), None
    held: list[list[Span]] = []

    def sentences(first: list[Span]) -> Iterator[Sentence]:
        for group in chain([first], groups):
            if group and "finder" not in group[0]:
                held.append(group)
                return
            yield _with_gaps(group) if group else PAUSE

    while (group := held.pop() if held else next(groups, None)) is not None:
        if group and "finder" in group[0]:
            finder = finder or PatternFinder()
            chunker = Chunker(FinderSettings(window=group[0].get("window", WINDOW)), finder)
            how = Composition(group[0]["space"].rpartition("/")[2])
            candidates = filter(_avoids_gaps, chunk(sentences(group), chunker, every_sentence=True))
            yield from compose(candidates, index.vectors, how, index.language)
        else:
            yield from group or [PAUSE]


def _with_gaps(group: list[Span]) -> Any:
    sentence = sentence_of(group)
    return {**sentence, _GAPS: gaps} if (gaps := taken_out(group, sentence)) else sentence


def _avoids_gaps(candidate: Any) -> bool:
    return not any(start < candidate["end"] and candidate["start"] < end for start, end in candidate.pop(_GAPS, ()))
