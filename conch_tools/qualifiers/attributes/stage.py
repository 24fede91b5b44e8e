"""The qualify stage: the doses, results, sites, times and other attributes of each mention."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np

from conch_tools import data
from conch_tools.qualifiers.attributes.rules import KINDS, Rules
from conch_tools.qualifiers.attributes.times import date
from conch_tools.qualifiers.attributes.values import normalise
from conch_tools.qualifiers.attributes.words import Words
from conch_tools.schema import ENGLISH, Span, removed_by
from conch_tools.storage import model_file
from conch_tools.text.batch import Batch, Tokenizer
from conch_tools.text.records import Mentions, flatten, rebuild

COMPILED = data.ENGLISH / "attributes.compiled"
KIND = model_file.Kind("attributes", 1, "python -m recipes.qualifiers")
CACHED_PHRASES = 20_000  # distinct phrases
_STRENGTH, _RESULT, _RELATIVE = map(KINDS.index, ["strength", "result", "relative"])
_REMOVED = removed_by("qualify")


class Qualifier:
    def __init__(self, own_words: Path | None = None) -> None:
        if own_words:
            from conch_tools.qualifiers.attributes.compiler import compile_tables

            tables, arrays = compile_tables(own_words)
        else:
            tables, arrays, *_ = model_file.load(COMPILED, KIND)
        self._words = Words(tables)
        self._rules = Rules(self._words, tables, arrays)
        self._normalise = lru_cache(CACHED_PHRASES)(self._attributes)

    def qualify(self, mentions: Mentions) -> Mentions:
        """Add `attributes`. They depend on the places and roles of a record's neighbours, but not on their records."""
        batch, spans, _ = mentions
        records = cast("list[Any]", mentions.records)
        lists = _empty_attributes(records)
        if not records:
            return mentions
        links, text, normalised = self._rules.links(batch, spans), batch.text, self._normalise
        shifts, sentences = links.start + batch.shifts[spans.sentence[links.mention]], spans.sentence.tolist()
        for mention, kind, start, end, shift in zip(*(own.tolist() for own in (*links, shifts)), strict=True):
            attributes = lists[mention]
            if attributes is None or (kind == _RELATIVE and records[mention].get("assertion") != "someone_else"):
                continue
            for known in normalised(kind, text[start:end]):
                attribute = known.copy()
                attribute["start"] += shift
                attribute["end"] += shift
                if kind == _RESULT and "columns" in batch.sentences[sentences[mention]]:
                    attribute |= self._column(batch, start)
                elif kind == _STRENGTH and "high" in attribute and self._is_combination(records[mention], attribute):
                    attribute = {"second" if key == "high" else key: own for key, own in attribute.items()}
                attributes.append(attribute)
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

    def _is_combination(self, record: dict[str, Any], attribute: dict[str, Any]) -> bool:
        """Whether what looks like a range is two ingredients' strengths, as in `lisinopril-HCTZ 20-25 mg`."""
        is_strength = attribute["kind"] == "strength" and "-" in attribute["text"]
        return is_strength and bool(self._words.combination.search(f"{record['text']}\n{record.get('name')}"))


def _empty_attributes(records: list[Any]) -> list[list[dict[str, Any]] | None]:
    """Give each record an empty list, in place of the fields that are now spent. Return the lists to be filled."""
    lists: list[list[dict[str, Any]] | None] = [None] * len(records)
    for n, record in enumerate(records):
        if record:
            record["attributes"] = []
            if "language" not in record or record["language"] == ENGLISH:
                lists[n] = record["attributes"]
            for field in _REMOVED:
                if field in record:
                    del record[field]
    return lists


def qualify_spans(spans: Iterable[Span], qualifier: Qualifier) -> Iterator[Span]:
    """The stage over a stream of records, as conch-qualify runs it."""
    return flatten(map(qualifier.qualify, rebuild(spans, Tokenizer())))
