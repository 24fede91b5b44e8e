"""Sentences as the network reads them: tokens cut at their hyphens, since gold marks `DMD` in `DMD-linked`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from conch_tools.schema import ENGLISH, Sentence
from conch_tools.text.abbreviations import Abbreviations, Definitions, english_shorthand
from conch_tools.text.batch import Batch, Tokenizer

_PIECE = re.compile(r"[^-]+|-")


class Pieces(NamedTuple):
    sentence: Sentence
    tokens: Sequence[str]
    texts: Sequence[str]
    offsets: Sequence[Sequence[int]]  # in the note
    owners: Sequence[int]  # each piece's token
    expansions: dict[int, str]  # by piece


class PieceReader:
    """Reads sentences in order, since a note can define its own abbreviations."""

    def __init__(self, language: str) -> None:
        self._abbreviations = Abbreviations([], english_shorthand() if language == ENGLISH else [])
        self._tokenizer, self._defined = Tokenizer(), Definitions()

    def read(self, sentences: Iterable[Sentence]) -> Iterator[Pieces]:
        for batch in self._tokenizer.batches(sentences):
            batch.take_given_tokens()
            self._abbreviations.mark(batch, self._defined)
            yield from pieces_of(batch).values()


def pieces_of(batch: Batch) -> dict[int, Pieces]:
    """The pieces of each sentence that has tokens, by its position."""
    written, found = batch.written(), {}
    spelt = {token: entry.senses[0] for token, entry in batch.abbreviations.items() if entry.senses}
    for n, (sentence, part) in enumerate(zip(batch.with_tokens(), batch.parts(), strict=True)):
        texts, offsets, owners = [], [], []
        for owner, (token, (start, end)) in enumerate(zip(written[part], sentence["tokens"], strict=True)):
            cuts = [start + match.start() for match in _PIECE.finditer(token)] if "-" in token else [start]
            for first, last in pairwise([*cuts, end]):
                texts.append(token[first - start : last - start])
                offsets.append((first, last))
                owners.append(owner)
        expansions = {at: spelt[part.start + own] for at, own in enumerate(owners) if part.start + own in spelt}
        if texts:
            found[n] = Pieces(sentence, written[part], texts, offsets, owners, expansions)
    return found
