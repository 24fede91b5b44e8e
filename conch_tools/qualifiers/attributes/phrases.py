"""Finding the phrases that can be attributes, such as `5 mg`, `q6h prn` and `left knee`, in a whole batch at once."""

from collections.abc import Mapping
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np

from conch_tools.qualifiers.attributes.matcher import FIRST, LABEL, STOP, search
from conch_tools.qualifiers.attributes.words import END, WORD, Words, key_of
from conch_tools.storage.matrices import Array, ranges
from conch_tools.storage.model_file import unnest
from conch_tools.storage.packed import key_hashes
from conch_tools.text.batch import Batch, Spans
from conch_tools.text.phrase_table import PhraseTable
from conch_tools.text.regexes import lazy_regex

MAX_PIECES = 9  # of a token such as `q4-6h`
STEPS = "first", "second"
OWN_CLASSES = "word", "edge", "point", "minus", "aside", "dated", END  # of what no table lists; WORD is the first
_PIECE = lazy_regex(r"\d+(?:[.,/]\d+)*|[^\W\d]+|.")
_DATED = lazy_regex(r"\d[/:-]\d|\d{4}")
_DIVISIBLE = lazy_regex(r"\d|[qxQX]\d|[^\W\d]+-")  # `2L`, `x10`, `twenty-five`; not `B12`


class Phrases(NamedTuple):
    """Words and phrases in order, each with its symbol and its offsets in the batch's text."""

    symbol: Array
    start: Array
    end: Array

    def where(self, chosen: Array) -> "Phrases":
        chosen = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen  # once, for the three arrays
        return Phrases(self.symbol.take(chosen), self.start.take(chosen), self.end.take(chosen))

    def with_marks(self, symbols: Array, offsets: Array) -> "Phrases":
        """These, and a mark of no width at each of the sorted offsets, before whatever starts there."""
        at = np.searchsorted(self.start, offsets)
        is_old = np.ones(len(self.start) + len(at), np.bool_)
        at += np.arange(len(at))
        is_old[at] = False
        old = np.flatnonzero(is_old)
        merged = Phrases(*(np.empty(len(is_old), own.dtype) for own in self))
        for column, own, new in zip(merged, self, (symbols, offsets, offsets), strict=True):
            column[old], column[at] = own, new
        return merged


class PhraseFinder:
    def __init__(self, words: Words, tables: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self._symbols, self._cased, self._listed = words.symbols, words.cased, tables["tokens"]
        self._longer = PhraseTable(unnest("longer", arrays))
        self._aside, self._not_aside = words.values["aside_header"].keys(), words.values["value_header"].keys()
        # One regular expression for all shapes, whose last group tells which matched.
        self._shape = lazy_regex("|".join(f"(?:{shape})$()" for _, shape in tables["shapes"]) + "|()")
        self._shaped = [WORD, *(symbol for symbol, _ in tables["shapes"]), WORD]
        self._steps = [unnest(step, arrays) for step in STEPS]

    def find(self, batch: Batch, spans: Spans) -> Phrases:
        """The phrases of the sentences that have mentions. Only a pattern that names `edge` crosses a mention's."""
        edges = np.sort(np.concatenate([spans.first, spans.stop]))
        wanted = np.zeros(len(batch.sentences), np.bool_)
        wanted[spans.sentence] = True
        phrases, tokens = self._words(batch, wanted[batch.sentence_of], edges)
        self._mark_signs(phrases, batch)
        self._hide_parts_of_words(phrases, batch.text)
        cells, mask = batch.cell_of[tokens], self._symbols.mask
        dated = self._read_headers(batch, phrases, tokens)
        # A unit may stand in the next cell, but a number there is another value.
        gaps = phrases.start[(np.diff(cells, prepend=0) != 0) & mask("number|dash|minus|point")[phrases.symbol]]
        is_layout = (cells < 0) & mask("number|dot|colon")[phrases.symbol]  # a list's numbers; `....`
        phrases = phrases.where(~is_layout & ~mask("status")[phrases.symbol])
        edges = np.sort(np.concatenate([np.append(batch.starts, len(batch.text))[edges], gaps]))
        marks = np.append(-1, batch.offsets[1:][wanted] - 1), dated, edges[np.diff(edges, prepend=-1) > 0]
        symbols = np.repeat([self._symbols.number(name) for name in (END, "dated", "edge")], list(map(len, marks)))
        order = np.argsort(offsets := np.concatenate(marks), kind="stable")
        phrases = phrases.with_marks(symbols[order], offsets[order])
        for step in self._steps:
            phrases = self._combine(phrases, step)
        return phrases.where(phrases.symbol != self._symbols.number("edge"))

    def _combine(self, phrases: Phrases, step: Mapping[str, Array]) -> Phrases:
        """Replace each match of a step's patterns by one phrase."""
        found = search(**step, symbols=phrases.symbol, end=self._symbols.number(END))
        first, stop = found[:, FIRST], found[:, STOP]
        last = stop - 1 - (phrases.start[stop - 1] == phrases.end[stop - 1])  # before any edge
        phrases.symbol[first], phrases.end[first] = found[:, LABEL], phrases.end[last]
        kept = np.ones(len(phrases.symbol), np.bool_)
        kept[ranges(first + 1, stop - first - 1)] = False
        return phrases.where(kept)

    def _words(self, batch: Batch, wanted: Array, edges: Array) -> tuple[Phrases, Array]:
        """A symbol for each listed phrase, each other token, or each piece of a token that divides; and its token."""
        table = batch.lexicon.table(self._describe)
        longer = self._longer.find(batch, batch.lexicon.table(_hashes))
        uncut = np.searchsorted(edges, longer.first, "right") == np.searchsorted(edges, longer.stop)
        longer = longer.where(wanted[longer.first] & uncut).apart()
        counts = table[:, 0].take(batch.words) * wanted
        counts[ranges(longer.first, longer.stop - longer.first)] = 0
        counts[longer.first] = 1
        tokens = np.repeat(np.arange(len(batch)), counts)
        firsts = np.cumsum(counts) - counts
        places = (batch.words * table.shape[1] + 1 - firsts).take(tokens) + np.arange(len(tokens))
        phrases = Phrases(table.take(places), batch.starts.take(tokens), batch.ends.take(tokens))
        phrases.symbol[firsts[longer.first]] = longer.value
        phrases.end[firsts[longer.first]] = batch.ends[longer.stop - 1]
        return phrases, tokens

    def _read_headers(self, batch: Batch, phrases: Phrases, tokens: Array) -> Array:
        """Hide the cells under headers such as `Ref Range`, and give the offsets of those under a date or a time."""
        dated: list[int] = []
        for number in compress(count(), batch.field("columns")):
            first, stop = np.searchsorted(tokens, batch.bounds[number : number + 2])
            cells = batch.cell_of[tokens[first:stop]]
            for cell, header in enumerate(batch.sentences[number]["columns"]):
                pieces = _PIECE.findall(header.lower())
                if self._aside & pieces and not self._not_aside & pieces:
                    phrases.symbol[first:stop][cells == cell] = self._symbols.number("aside")
                elif cell and _DATED.search(header):
                    dated += phrases.start[first:stop][cells == cell][:1].tolist()
        return np.array(dated, np.intp)

    def _describe(self, tokens: list[str]) -> Array:
        """For each token, how many symbols it has, and those."""
        rows = np.zeros((len(tokens), 1 + MAX_PIECES), np.int16)
        rows[:, 0], rows[:, 1] = 1, self._symbols_of(tokens)
        is_mixed = ~np.fromiter(map(str.isalpha, tokens), np.bool_, len(tokens))
        for n in np.flatnonzero((rows[:, 1] == WORD) & is_mixed).tolist():
            if _DIVISIBLE.match(tokens[n]):
                pieces = self._symbols_of(_PIECE.findall(tokens[n].lower()))
                if len(pieces) <= MAX_PIECES and WORD not in pieces:
                    rows[n, : 1 + len(pieces)] = len(pieces), *pieces
        return rows

    def _symbols_of(self, tokens: list[str]) -> list[int]:
        cased, listed, shaped = self._cased.get, self._listed.get, self._shaped
        shape: Any = self._shape.match  # the last choice matches anything
        return [cased(token) or listed(key_of(token)) or shaped[shape(token).lastindex] for token in tokens]

    def _mark_signs(self, phrases: Phrases, batch: Batch) -> None:
        """Tell by the spaces a decimal point (`.5`) from a full stop, and a minus (`BE -4`) from a dash (`K-4`)."""
        mask, (symbol, start, end) = self._symbols.mask, phrases
        at = np.flatnonzero(mask("dot|comma|dash")[symbol[:-1]] & (end[:-1] == start[1:]))
        at = at[mask("digits|pair|clock|thousands")[symbol[at + 1]]]
        is_first = batch.offsets[np.searchsorted(batch.offsets, start[at], "right") - 1] > end[at - 1]  # of a sentence
        is_first |= at == 0
        apart, own = is_first | (end[at - 1] < start[at]), symbol[at]
        in_number = ~apart & mask("digits|pair")[symbol[at - 1]]
        opens = apart | mask("comparator|colon|open")[symbol[at - 1]]
        symbol[at[mask("dot")[own] & opens | ~mask("dash")[own] & in_number]] = self._symbols.number("point")
        in_range = mask("digits")[symbol[at - 1]] & (start[at] - end[at - 1] == 1) & ~is_first  # `35 -40`
        symbol[at[mask("dash")[own] & opens & ~in_range]] = self._symbols.number("minus")
        symbol[1 + at[mask("dot")[symbol[at]] & ~mask("every|month")[symbol[at - 1]]]] = WORD  # Xanax.5 mg

    def _hide_parts_of_words(self, phrases: Phrases, text: str) -> None:
        """The digits of `1.2E5` and `25OH` are no number."""
        symbol, start, end = phrases
        at = np.flatnonzero((symbol[1:] == WORD) & (end[:-1] == start[1:]))
        at = at[self._symbols.mask("digits")[symbol[at]]]
        symbol[[n for n in at.tolist() if text[end[n]].isalpha() or text[end[n]] == "^"]] = WORD


def _hashes(tokens: list[str]) -> Array:
    return key_hashes(map(key_of, tokens))
