"""The unit that stages work on: some thousands of tokenised sentences, held as flat arrays."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, repeat
from typing import Any, NamedTuple, Self, cast

import numpy as np

from conch_tools.schema import Sentence, batches
from conch_tools.storage.matrices import Array, ranges
from conch_tools.text.layout import BOX, MARKER, cells, may_have_gap, may_have_marker
from conch_tools.text.tokens import Cut, Lexicon, tokens_of

BATCH_SENTENCES = 8192  # fewer would cost time, in numpy's calls and cold caches; more would cost memory
MAX_LEXICON = 130_000  # tokens and runs; a fuller one is replaced, so that memory levels off
_USUAL_FIELDS = ("text", "start", "section", "heading", "lead_in", "abbreviations", "columns")
_CACHED_SENTENCES = 256  # so many fit the processor's cache
_INITIAL, _STOP, _SPECIES = 1, 2, 3
_PARTS_OF_SPECIES = re.compile(r"([A-Z]$)|(\.$)|([a-z]{4})")


class Abbreviation(NamedTuple):
    short: str
    senses: tuple[str, ...]  # the commonest first; none if a site has switched it off
    bundled: bool = False


class Batch:
    """Whole sentences, of any number of notes. Tokens count from the batch's start, and offsets in its `text`."""

    def __init__(self, sentences: Sequence[Sentence], lexicon: Lexicon, paused: bool = False) -> None:
        self.sentences, self.lexicon = sentences, lexicon
        self.paused = paused  # the input paused after it
        self._columns = _columns(sentences)
        texts = self._columns["text"]
        self.text = "\n".join(texts)
        # Where each sentence starts in `text`, and its first token. Both have one more entry, for the end.
        self.offsets = np.cumsum(np.fromiter(map(len, ["", *texts]), np.intp, len(texts) + 1) + 1) - 1
        self.words, self.starts, self.ends = lexicon.split(self.text)  # `words` are the tokens' numbers in the lexicon
        self.bounds = np.searchsorted(self.starts, self.offsets)
        self._join_initials()
        self.abbreviations: dict[int, Abbreviation] = {}  # by token, in order; see Abbreviations.mark

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def sentence_of(self) -> Array:
        """Each token's sentence."""
        return np.repeat(np.arange(len(self.sentences)), np.diff(self.bounds))

    @cached_property
    def characters(self) -> Array:
        """The ASCII code of each character of `text`, with `?` for any other."""
        return np.frombuffer(self.text.encode("ascii", "replace"), np.uint8)

    @cached_property
    def is_heading(self) -> Array:
        """Whether each sentence is one."""
        return np.fromiter(self.field("heading"), np.bool_, len(self.sentences))

    def field(self, name: str) -> Iterator[Any]:
        """Each sentence's value of a field, or None."""
        return iter(self._columns[name]) if name in self._columns else _values(self.sentences, name)

    @cached_property
    def cell_of(self) -> Array:
        """Each token's cell in its sentence, which indexes the sentence's `columns`. Prose is all in cell 0.

        Bullets, a list's numbers, boxes and bars have -1. No mention holds one, or lies in two cells.
        """
        cell_of = np.zeros(len(self), np.int16)
        has_gap = may_have_gap(self.characters, self.offsets)
        items = np.flatnonzero(may_have_marker(self.characters, self.offsets) & ~has_gap)
        markers = map(
            MARKER.match, repeat(self.text), self.offsets[items].tolist(), (self.offsets[items + 1] - 1).tolist()
        )
        stops = np.searchsorted(self.starts, np.array([marker.end() if marker else 0 for marker in markers], np.intp))
        cell_of[ranges(self.bounds[items], np.maximum(stops - self.bounds[items], 0))] = -1

        laid_out = np.flatnonzero(has_gap)
        rows = [-1, -1, -1]  # each cell's start, end and number
        for n, offset in zip(laid_out.tolist(), self.offsets[laid_out].tolist(), strict=True):
            text = self.sentences[n]["text"]
            for number, (start, end) in enumerate(cells(text, "columns" in self.sentences[n])):
                is_box = end - start < 8 and BOX.fullmatch(text, start, end)
                rows += start + offset, end + offset, -1 if is_box else number
        starts, ends, numbers = np.array(rows, np.intp).reshape(-1, 3).T
        tokens = ranges(self.bounds[laid_out], np.diff(self.bounds)[laid_out])
        own = np.searchsorted(starts, self.starts[tokens], "right") - 1
        cell_of[tokens] = np.where(self.starts[tokens] < ends[own], numbers[own], -1)
        return cell_of

    @cached_property
    def begins_cell(self) -> Array:
        """Whether each token is the first of its sentence, or has another cell than the token before it."""
        begins = np.zeros(len(self) + 1, np.bool_)
        begins[1:-1] = self.cell_of[1:] != self.cell_of[:-1]
        begins[self.bounds] = True
        return begins[:-1]

    def cell_parts(self) -> list[slice]:
        """The tokens of each cell, in which a mention may lie. A heading has none."""
        firsts = np.flatnonzero(self.begins_cell)
        kept = (self.cell_of[firsts] >= 0) & ~self.is_heading[self.sentence_of[firsts]]
        return list(map(slice, firsts[kept].tolist(), np.append(firsts[1:], len(self))[: len(firsts)][kept].tolist()))

    @cached_property
    def shifts(self) -> Array:
        """For each sentence, what to add to an offset in `text` to get the offset in its note."""
        shifts: Array = np.fromiter(self.field("start"), np.intp) - self.offsets[:-1]
        return shifts

    def per_token(self, describe: Callable[[list[str]], Array]) -> Array:
        """A row for each token, from a function that is asked once about each distinct token. See Lexicon.table."""
        rows: Array = self.lexicon.table(describe).take(self.words, axis=0)
        return rows

    def written(self, tokens: Array | slice = slice(None)) -> list[str]:
        texts: list[str] = self.lexicon.table(as_written)[self.words[tokens]].tolist()
        return texts

    def lowered(self) -> list[str]:
        texts: list[str] = self.per_token(in_lower_case).tolist()
        return texts

    def parts(self) -> list[slice]:
        """The tokens of each sentence."""
        return [slice(first, stop) for first, stop in pairwise(self.bounds.tolist())]

    def with_tokens(self) -> list[Sentence]:
        """The sentences as conch-tokenize writes them."""
        tokens = (np.column_stack([self.starts, self.ends]) + self.shifts[self.sentence_of, None]).tolist()
        return [
            sentence if "tokens" in sentence else {**sentence, "tokens": tokens[part]}
            for sentence, part in zip(self.sentences, self.parts(), strict=True)
        ]

    def take_given_tokens(self) -> None:
        """Use the `tokens` that sentences came with, which another tokenizer may have made."""
        if any("tokens" in sentence for sentence in self.sentences):
            given = [sentence["tokens"] for sentence in self.with_tokens()]
            self.bounds = np.cumsum([0, *map(len, given)])
            del self.sentence_of
            offsets = np.array([token for tokens in given for token in tokens], np.intp).reshape(-1, 2)
            offsets -= self.shifts[self.sentence_of, None]
            self.starts, self.ends = offsets.T
            self.words = np.array([self.lexicon.number(self.text[a:b]) for a, b in offsets.tolist()], np.intp)

    def _join_initials(self) -> None:
        """Give `E. coli` the tokens of `E.coli`."""
        kinds = self.per_token(_part_of_species)
        at = np.flatnonzero((kinds[:-2] == _INITIAL) & (kinds[1:-1] == _STOP) & (kinds[2:] == _SPECIES))
        at = at[(self.starts[at + 2] == self.starts[at] + 3) & (self.starts[at + 1] == self.ends[at])]
        at = at[np.searchsorted(self.bounds, at, "right") == np.searchsorted(self.bounds, at + 2, "right")]
        if len(at):
            self.words[at] = [self.lexicon.number(self.text[start : start + 2]) for start in self.starts[at].tolist()]
            self.ends[at] += 1
            self.words, self.starts, self.ends = (
                np.delete(own, at + 1) for own in (self.words, self.starts, self.ends)
            )
            self.bounds = np.searchsorted(self.starts, self.offsets)


def _columns(sentences: Sequence[Sentence]) -> dict[str, list[Any]]:
    """The values of the usual fields. A whole pass for each would fetch every sentence from memory anew."""
    columns: dict[str, list[Any]] = {name: [] for name in _USUAL_FIELDS}
    for first in range(0, len(sentences), _CACHED_SENTENCES):
        some = sentences[first : first + _CACHED_SENTENCES]
        for name, column in columns.items():
            column += _values(some, name)
    return columns


def _values(sentences: Sequence[Sentence], name: str) -> Iterator[Any]:
    return map(dict.get, cast("Sequence[dict[str, Any]]", sentences), repeat(name))


def as_written(tokens: list[str]) -> Array:
    return np.array(tokens, object)


def in_lower_case(tokens: list[str]) -> Array:
    return np.array(list(map(str.lower, tokens)), object)


def _part_of_species(tokens: list[str]) -> Array:
    return np.array([match.lastindex if match else 0 for match in map(_PARTS_OF_SPECIES.match, tokens)], np.int8)


class Tokenizer:
    """Makes batches that share one lexicon, so that no stage works anything out twice for a token."""

    def __init__(self, cut: Cut = tokens_of) -> None:
        self._cut, self._lexicon = cut, Lexicon(cut)

    def batch(self, sentences: Sequence[Sentence], paused: bool = False) -> Batch:
        if len(self._lexicon) > MAX_LEXICON:
            self._lexicon = Lexicon(self._cut)
        return Batch(sentences, self._lexicon, paused)

    def batches(self, sentences: Iterable[Sentence]) -> Iterator[Batch]:
        return (self.batch(some, bool(pause)) for some, pause in batches(sentences, BATCH_SENTENCES))


class Spans(NamedTuple):
    """Stretches of a batch, in order, with an entry of each array for each."""

    sentence: Array
    start: Array  # offsets in the batch's text
    end: Array
    first: Array  # the first token that it touches
    stop: Array  # the token after the last
    labels: Sequence[str | None] = ()  # these three are empty if the finder gives none
    confidence: Sequence[float] = ()
    heads: Sequence[int] = ()  # tokens

    def where(self, chosen: Array) -> "Spans":
        """Some of them, by position or by mask, without their labels."""
        return Spans(self.sentence[chosen], self.start[chosen], self.end[chosen], self.first[chosen], self.stop[chosen])

    @classmethod
    def of_tokens(cls, batch: Batch, first: Array, stop: Array) -> Self:
        return cls(batch.sentence_of[first], batch.starts[first], batch.ends[stop - 1], first, stop)

    @classmethod
    def of_offsets(cls, batch: Batch, start: Array | Sequence[int], end: Array | Sequence[int]) -> Self:
        starts, ends = np.array(start, np.intp), np.array(end, np.intp)
        sentence = np.searchsorted(batch.offsets, starts, "right") - 1
        first, stop = np.searchsorted(batch.ends, starts, "right"), np.searchsorted(batch.starts, ends)
        return cls(sentence, starts, ends, first, stop)
