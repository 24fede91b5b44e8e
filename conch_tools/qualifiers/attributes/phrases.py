"""Finding the phrases that can be attributes, such as `5 mg`, `q6h prn` and `left knee`, in a whole batch at once."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.qualifiers.attributes.notation import END, Notation
from conch_tools.qualifiers.attributes.words import Words, key_of
from conch_tools.storage.matrices import Array, ranges
from conch_tools.text.batch import Batch, Spans
from conch_tools.text.phrase_table import PhraseTable, key_hashes

MAX_PIECES = 9  # of a token such as `q4-6h`
_STEPS = "first", "second"
_OWN_CLASSES = "word", "edge", "point", "minus", "aside", "dated", END  # of what no table lists
_PIECE = re.compile(r"\d+(?:[.,/]\d+)*|[^\W\d]+|.")
_DATED = re.compile(r"\d[/:-]\d|\d{4}")
_DIVISIBLE = re.compile(r"\d|[qx]\d|[^\W\d]+-", re.IGNORECASE)  # `2L`, `x10`, `twenty-five`; not `B12`


class Phrases(NamedTuple):
    """Words and phrases in order, each with its symbol and its offsets in the batch's text."""

    symbol: Array
    start: Array
    end: Array

    def where(self, chosen: Array) -> "Phrases":
        chosen = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen  # once, for the three arrays
        return Phrases(self.symbol[chosen], self.start[chosen], self.end[chosen])

    def with_marks(self, symbols: Array | int, offsets: Array) -> "Phrases":
        """These, and a mark of no width at each of the sorted offsets, before whatever starts there."""
        at = np.searchsorted(self.start, offsets)
        old = np.ones(len(self.start) + len(at), np.bool_)
        at += np.arange(len(at))
        old[at] = False
        merged = Phrases(*(np.empty(len(old), own.dtype) for own in self))
        for column, own, new in zip(merged, self, (symbols, offsets, offsets), strict=True):
            column[old], column[at] = own, new
        return merged


class _Step:
    """Patterns that are tried together. Only those that the first batch needs are compiled, until one needs more."""

    def __init__(self, notation: Notation, name: str, rows: Sequence[Sequence[str]]) -> None:
        self._notation, self._name = notation, name
        self._rows = self._left_out = [row[1:] for row in rows if row[0] == name]
        self._compiled: tuple[re.Pattern[str], Array] | None = None

    def combine(self, phrases: Phrases) -> Phrases:
        """Replace each match by one phrase."""
        notation = self._notation
        present = notation.classes(phrases.symbol) if self._left_out else set()
        if needed := [row for row in self._left_out if notation.can_match(row[1], present)]:
            rows = self._rows if self._compiled else needed
            regexes = [(own, notation.regex(pattern)) for own, pattern in rows]
            self._compiled = _choice(notation, regexes, notation.regex(f"(?={self._name.upper()})"))
            self._left_out = [row for row in self._rows if row not in rows]
        if not self._compiled:
            return phrases
        regex, symbols = self._compiled
        found = [(*own.span(), own.lastindex) for own in regex.finditer(notation.text(phrases.symbol))]
        first, stop, row = np.array(found, np.intp).reshape(-1, 3).T
        last = stop - 1 - (phrases.start[stop - 1] == phrases.end[stop - 1])  # before any edge
        phrases.symbol[first], phrases.end[first] = symbols[row], phrases.end[last]
        kept = np.ones(len(phrases.symbol), np.bool_)
        kept[ranges(first + 1, stop - first - 1)] = False
        return phrases.where(kept)


class PhraseFinder:
    def __init__(self, words: Words, more_classes: Iterable[str]) -> None:
        rows = data.rows("attribute-patterns.tsv")
        named = [*_OWN_CLASSES, *more_classes, *(classes for step, classes, _ in rows if step != "define")]
        class_sets = dict.fromkeys(
            [*(frozenset(own.split()) for own in named), *words.classes.values(), *words.cased.values()]
        )
        self.notation = notation = Notation({own: symbol for symbol, own in enumerate(class_sets)}, rows)
        listed = {keys: notation.symbols[classes] for keys, classes in words.classes.items()}
        self._listed = {"-".join(keys): symbol for keys, symbol in listed.items()}
        self._cased = {token: notation.symbols[classes] for token, classes in words.cased.items()}
        self._longer = PhraseTable.of((keys, symbol) for keys, symbol in listed.items() if len(keys) > 1)
        self._aside, self._not_aside = words.values["aside_header"].keys(), words.values["value_header"].keys()
        self._word = notation.symbol("word")
        self._shapes = _choice(notation, [(own, f"(?:{shape})$") for step, own, shape in rows if step == "shape"])
        self._steps = [_Step(notation, name, rows) for name in _STEPS]

    def find(self, batch: Batch, spans: Spans) -> Phrases:
        """The phrases of the sentences that have mentions. Only a pattern that names `edge` crosses a mention's."""
        edges = np.sort(np.concatenate([spans.first, spans.stop]))
        wanted = np.zeros(len(batch.sentences), np.bool_)
        wanted[spans.sentence] = True
        phrases, tokens = self._words(batch, wanted[batch.sentence_of], edges)
        self._mark_signs(phrases)
        self._hide_parts_of_words(phrases, batch.text)
        cells, mask = batch.cell_of[tokens], self.notation.mask
        dated = self._read_headers(batch, phrases, tokens)
        # A unit may stand in the next cell, but a number there is another value.
        gaps = phrases.start[(np.diff(cells, prepend=0) != 0) & mask("number|dash|minus|point")[phrases.symbol]]
        is_layout = (cells < 0) & mask("number|dot|colon")[phrases.symbol]  # a list's numbers; `....`
        phrases = phrases.where(~is_layout & ~mask("status")[phrases.symbol])
        offsets = np.sort(np.concatenate([np.append(batch.starts, len(batch.text))[edges], gaps]))
        phrases = phrases.with_marks(self.notation.symbol("edge"), offsets[np.diff(offsets, prepend=-1) > 0])
        if len(dated):
            phrases = phrases.with_marks(self.notation.symbol("dated"), dated)
        ends = np.append(-1, batch.offsets[1:][wanted] - 1)
        phrases = phrases.with_marks(self.notation.symbol(END), ends)
        for step in self._steps:
            phrases = step.combine(phrases)
        return phrases.where(phrases.symbol != self.notation.symbol("edge"))

    def _words(self, batch: Batch, wanted: Array, edges: Array) -> tuple[Phrases, Array]:
        """A symbol for each listed phrase, each other token, or each piece of a token that divides; and its token."""
        table = batch.lexicon.table(self._describe)
        longer = self._longer.find(batch, batch.lexicon.table(_hashes))
        uncut = np.searchsorted(edges, longer.first, "right") == np.searchsorted(edges, longer.stop)
        longer = longer.where(wanted[longer.first] & uncut).apart()
        counts = table[:, 0][batch.words] * wanted
        counts[ranges(longer.first, longer.stop - longer.first)] = 0
        counts[longer.first] = 1
        tokens = np.repeat(np.arange(len(batch)), counts)
        firsts = np.cumsum(counts) - counts
        symbols = table[batch.words[tokens], 1 + np.arange(len(tokens)) - firsts[tokens]]
        phrases = Phrases(symbols, batch.starts[tokens], batch.ends[tokens])
        phrases.symbol[firsts[longer.first]] = longer.value
        phrases.end[firsts[longer.first]] = batch.ends[longer.stop - 1]
        return phrases, tokens

    def _read_headers(self, batch: Batch, phrases: Phrases, tokens: Array) -> Array:
        """Hide the cells under headers such as `Ref Range`, and give the offsets of those under a date or a time."""
        dated: list[int] = []
        for number in [number for number, sentence in enumerate(batch.sentences) if "columns" in sentence]:
            first, stop = np.searchsorted(tokens, batch.bounds[number : number + 2])
            cells = batch.cell_of[tokens[first:stop]]
            for cell, header in enumerate(batch.sentences[number]["columns"]):
                pieces = _PIECE.findall(header.lower())
                if self._aside & pieces and not self._not_aside & pieces:
                    phrases.symbol[first:stop][cells == cell] = self.notation.symbol("aside")
                elif cell and _DATED.search(header):
                    dated += phrases.start[first:stop][cells == cell][:1].tolist()
        return np.array(dated, np.intp)

    def _describe(self, tokens: list[str]) -> Array:
        """For each token, how many symbols it has, and those."""
        rows = np.zeros((len(tokens), 1 + MAX_PIECES), np.int16)
        rows[:, 0], rows[:, 1] = 1, list(map(self._symbol, tokens))
        for n in np.flatnonzero(rows[:, 1] == self._word).tolist():
            if not tokens[n].isalpha() and _DIVISIBLE.match(tokens[n]):
                pieces = list(map(self._symbol, _PIECE.findall(tokens[n].lower())))
                if len(pieces) <= MAX_PIECES and self._word not in pieces:
                    rows[n, : 1 + len(pieces)] = len(pieces), *pieces
        return rows

    def _symbol(self, token: str) -> int:
        listed = self._cased.get(token) or self._listed.get(key_of(token))
        if listed:
            return listed
        regex, symbols = self._shapes
        match = regex.match(token)
        return int(symbols[match.lastindex]) if match else self._word

    def _mark_signs(self, phrases: Phrases) -> None:
        """Tell by the spaces a decimal point (`.5`) from a full stop, and a minus (`BE -4`) from a dash (`K-4`)."""
        mask, (symbol, start, end) = self.notation.mask, phrases
        at = 1 + np.flatnonzero(mask("dot|comma|dash")[symbol[1:-1]] & (end[1:-1] == start[2:]))
        at = at[mask("digits|pair|clock|thousands")[symbol[at + 1]]]
        apart, own = end[at - 1] < start[at], symbol[at]
        in_number = ~apart & mask("digits|pair")[symbol[at - 1]]
        opens = apart | mask("comparator|colon|open")[symbol[at - 1]]
        symbol[at[mask("dot")[own] & opens | ~mask("dash")[own] & in_number]] = self.notation.symbol("point")
        in_range = mask("digits")[symbol[at - 1]] & (start[at] - end[at - 1] == 1)  # `35 -40`
        symbol[at[mask("dash")[own] & opens & ~in_range]] = self.notation.symbol("minus")
        symbol[1 + at[mask("dot")[symbol[at]] & ~mask("every|month")[symbol[at - 1]]]] = self._word  # Xanax.5 mg

    def _hide_parts_of_words(self, phrases: Phrases, text: str) -> None:
        """The digits of `1.2E5` and `25OH` are no number."""
        symbol, start, end = phrases
        at = np.flatnonzero((symbol[1:] == self._word) & (end[:-1] == start[1:]))
        at = at[self.notation.mask("digits")[symbol[at]]]
        symbol[[n for n in at.tolist() if text[end[n]].isalpha() or text[end[n]] == "^"]] = self._word


def _hashes(tokens: list[str]) -> Array:
    return key_hashes(map(key_of, tokens))


def _choice(notation: Notation, rows: Sequence[tuple[str, str]], guard: str = "") -> tuple[re.Pattern[str], Array]:
    """One regular expression for several, whose last group tells which matched, and the symbol for each group."""
    choice = "|".join(f"(?:{regex})()" for _, regex in rows)
    return re.compile(f"{guard}(?:{choice})"), np.array([0, *(notation.symbol(classes) for classes, _ in rows)])
