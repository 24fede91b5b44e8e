"""The qualify stage: the doses, results, sites, times and other attributes of each mention."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, cast

from conch_tools.qualifiers.attributes.rules import KINDS, Rules
from conch_tools.qualifiers.attributes.values import normalise
from conch_tools.qualifiers.attributes.words import Words
from conch_tools.schema import ENGLISH, Span, removed_by
from conch_tools.text.batch import Tokenizer
from conch_tools.text.records import Mentions, flatten, rebuild

MAX_REMEMBERED = 50_000  # distinct phrases
_REMOVED = removed_by("qualify")


class Qualifier:
    def __init__(self, own_words: Path | None = None) -> None:
        words = Words(own_words)
        self._rules = Rules(words)
        self._normalise = lru_cache(MAX_REMEMBERED)(partial(normalise, words=words))

    def qualify(self, mentions: Mentions) -> Mentions:
        """Add `attributes`. They depend on the places and roles of a record's neighbours, but not on their records."""
        batch, spans, _ = mentions
        records = cast("list[dict[str, Any] | None]", mentions.records)
        for record in filter(None, records):
            for field in _REMOVED:
                record.pop(field, None)
            record["attributes"] = []
        if not records:
            return mentions
        links, text = self._rules.links(batch, spans), batch.text
        shifts = batch.shifts[spans.sentence[links.mention]]
        for mention, kind, start, end, shift in zip(*(own.tolist() for own in (*links, shifts)), strict=True):
            record = records[mention]
            if record and record.get("language", ENGLISH) == ENGLISH:
                phrase, start = text[start:end], start + shift
                for name, low, high, fields in self._normalise(KINDS[kind], phrase):
                    if name != "relative" or record.get("assertion") == "someone_else":
                        record["attributes"].append(
                            {
                                "kind": name,
                                "start": start + low,
                                "end": start + high,
                                "text": phrase[low:high],
                                **fields,
                            }
                        )
        return mentions


def qualify_spans(spans: Iterable[Span], qualifier: Qualifier) -> Iterator[Span]:
    """The stage over a stream of records, as conch-qualify runs it."""
    return flatten(map(qualifier.qualify, rebuild(spans, Tokenizer())))
