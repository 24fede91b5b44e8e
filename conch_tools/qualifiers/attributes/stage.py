"""The qualify stage: the doses, results, sites, times and other attributes of each mention."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from conch_tools import data
from conch_tools.qualifiers.attributes.rules import KINDS, Rules
from conch_tools.qualifiers.attributes.times import date
from conch_tools.qualifiers.attributes.values import normalise
from conch_tools.qualifiers.attributes.words import Words
from conch_tools.schema import ENGLISH, PAUSE, Span, removed_by
from conch_tools.storage import model_file
from conch_tools.storage.caches import memoized
from conch_tools.text.batch import Batch, Spans, Tokenizer
from conch_tools.text.records import Mentions, rebuild

COMPILED = data.ENGLISH / "attributes.compiled"
KIND = model_file.Kind("attributes", 1, "python -m recipes.qualifiers")
CACHED_PHRASES = 20_000  # distinct phrases
_STRENGTH, _RESULT, _RELATIVE = map(KINDS.index, ["strength", "result", "relative"])
_REMOVED = removed_by("qualify")

# A phrase's kind, its start in the batch and in its note, and its attributes.
_Link = tuple[int, int, int, list[dict[str, Any]]]


class Qualifier:
    def __init__(self, own_words: Path | None = None) -> None:
        if own_words:
            from conch_tools.qualifiers.attributes.compiler import compile_tables

            tables, arrays = compile_tables(own_words)
        else:
            tables, arrays, *_ = model_file.load(COMPILED, KIND)
        self._words = Words(tables)
        self._rules = Rules(self._words, tables, arrays)
        self._normalised = memoized(self._attributes, CACHED_PHRASES)

    def qualify(self, mentions: Mentions) -> Iterator[Span]:
        """Take the records out of `mentions`, and give each with its `attributes`; then PAUSE if the input paused.

        Attributes depend on the places and roles of a record's neighbours, but not on their records.
        """
        batch, spans, _ = mentions
        links = self._links(batch, spans) if mentions.records else {}
        record: Any
        for n, record in enumerate(mentions.take()):
            if record:
                is_read = n in links and record.get("language", ENGLISH) == ENGLISH
                record["attributes"] = self._placed(batch, record, links[n]) if is_read else []
                for field in _REMOVED:
                    if field in record:
                        del record[field]
                yield record
        if batch.paused:
            yield PAUSE

    def _links(self, batch: Batch, spans: Spans) -> dict[int, list[_Link]]:
        """The phrases of each mention that has some."""
        links, text = self._rules.links(batch, spans), batch.text
        kinds, starts = links.kind.tolist(), links.start.tolist()
        phrases = map(text.__getitem__, map(slice, starts, links.end.tolist()))
        shifts = links.start + batch.shifts[spans.sentence[links.mention]]
        normalised = map(self._normalised, zip(kinds, phrases, strict=True))
        rows = list(zip(kinds, starts, shifts.tolist(), normalised, strict=True))
        firsts = np.flatnonzero(np.diff(links.mention, prepend=-1))
        parts = pairwise([*firsts.tolist(), len(rows)])
        return {n: rows[first:stop] for n, (first, stop) in zip(links.mention[firsts].tolist(), parts, strict=True)}

    def _placed(self, batch: Batch, record: dict[str, Any], links: list[_Link]) -> list[dict[str, Any]]:
        """A record's attributes, with their offsets in its note."""
        attributes = []
        for kind, start, shift, normalised in links:
            if kind == _RELATIVE and record.get("assertion") != "someone_else":
                continue
            for known in normalised:
                attribute = known.copy()
                attribute["start"] += shift
                attribute["end"] += shift
                if kind == _RESULT and "columns" in record:
                    attribute |= self._column(batch, start)
                elif kind == _STRENGTH and "high" in attribute and self._is_combination(record, attribute):
                    attribute = {"second" if key == "high" else key: own for key, own in attribute.items()}
                attributes.append(attribute)
        return attributes

    def _attributes(self, key: tuple[int, str]) -> list[dict[str, Any]]:
        """The attributes of a kind and a phrase, with offsets that count from its start."""
        kind, phrase = key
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


def qualify_spans(spans: Iterable[Span], qualifier: Qualifier) -> Iterator[Span]:
    """The stage over a stream of records, as conch-qualify runs it."""
    return chain.from_iterable(map(qualifier.qualify, rebuild(spans, Tokenizer())))
