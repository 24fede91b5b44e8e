"""The qualify stage: the doses, results, sites, times and other attributes of each mention."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np

from conch_tools.qualifiers.attributes.rules import KINDS, Rules
from conch_tools.qualifiers.attributes.times import date
from conch_tools.qualifiers.attributes.values import normalise
from conch_tools.qualifiers.attributes.words import Words
from conch_tools.schema import ENGLISH, Span, removed_by
from conch_tools.text.batch import Batch, Tokenizer
from conch_tools.text.records import Mentions, flatten, rebuild

CACHED_PHRASES = 20_000  # distinct phrases
_STRENGTH, _RESULT, _RELATIVE = map(KINDS.index, ["strength", "result", "relative"])
_COMBINATION = re.compile(r"[^\W\d]{4}(?: ?[-/] ?| and )[^\W\d]{4}|combination")
_REMOVED = removed_by("qualify")


class Qualifier:
    def __init__(self, own_words: Path | None = None) -> None:
        self._words = Words(own_words)
        self._rules = Rules(self._words)
        self._normalise = lru_cache(CACHED_PHRASES)(self._attributes)

    def qualify(self, mentions: Mentions) -> Mentions:
        """Add `attributes`. They depend on the places and roles of a record's neighbours, but not on their records."""
        batch, spans, _ = mentions
        records = cast("list[dict[str, Any] | None]", mentions.records)
        for record in filter(None, records):
            record["attributes"] = []
            for field in _REMOVED:
                if field in record:
                    del record[field]
        if not records:
            return mentions
        links, text = self._rules.links(batch, spans), batch.text
        shifts = links.start + batch.shifts[spans.sentence[links.mention]]
        for mention, kind, start, end, shift in zip(*(own.tolist() for own in (*links, shifts)), strict=True):
            record = records[mention]
            if not record or record.get("language", ENGLISH) != ENGLISH:
                continue
            if kind != _RELATIVE or record.get("assertion") == "someone_else":
                for known in self._normalise(kind, text[start:end]):
                    attribute = known.copy()
                    attribute["start"] += shift
                    attribute["end"] += shift
                    if kind == _RESULT and "columns" in batch.sentences[spans.sentence[mention]]:
                        attribute |= self._column(batch, start)
                    elif kind == _STRENGTH and "high" in attribute and _is_combination(record, attribute):
                        attribute = {"second" if key == "high" else key: own for key, own in attribute.items()}
                    record["attributes"].append(attribute)
        return mentions

    def _attributes(self, kind: int, phrase: str) -> list[dict[str, Any]]:
        """The attributes of a phrase, with offsets that count from its start."""
        return [
            {"kind": name, "start": start, "end": end, "text": phrase[start:end], **fields}
            for name, start, end, fields in normalise(KINDS[kind], phrase, self._words)
        ]

    def _column(self, batch: Batch, start: int) -> dict[str, str]:
        """The header above a result in a table, and its date if it settles one."""
        token = np.searchsorted(batch.ends, start, "right")
        columns, cell = batch.sentences[batch.sentence_of[token]].get("columns", ()), batch.cell_of[token]
        if not 0 <= cell < len(columns) or not columns[cell]:
            return {}
        day = date(columns[cell], self._words)
        return {"column": columns[cell], "date": day} if day else {"column": columns[cell]}


def _is_combination(record: dict[str, Any], attribute: dict[str, Any]) -> bool:
    """Whether what looks like a range is two ingredients' strengths, as in `lisinopril-HCTZ 20-25 mg`."""
    is_strength = attribute["kind"] == "strength" and "-" in attribute["text"]
    return is_strength and bool(_COMBINATION.search(f"{record['text']}\n{record.get('name')}"))


def qualify_spans(spans: Iterable[Span], qualifier: Qualifier) -> Iterator[Span]:
    """The stage over a stream of records, as conch-qualify runs it."""
    return flatten(map(qualifier.qualify, rebuild(spans, Tokenizer())))
