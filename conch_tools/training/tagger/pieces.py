"""Sentences as the network reads them: tokens cut at their hyphens, since gold marks `DMD` in `DMD-linked`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from conch_tools.mentions.stage import Parsed
from conch_tools.schema import ENGLISH, PAUSE, Sentence
from conch_tools.text.abbreviations import Abbreviation, Abbreviations, english_shorthand
from conch_tools.text.casing import is_shouted
from conch_tools.text.sentences import is_new_note, token_texts

_PIECE = re.compile(r"[^-]+|-")


class Pieces(NamedTuple):
    parsed: Parsed  # without phrases
    texts: Sequence[str]
    offsets: Sequence[Sequence[int]]
    owners: Sequence[int]  # each piece's token
    expansions: dict[int, str]  # by piece


class PieceReader:
    """Reads sentences in order, since a note can define its own abbreviations."""

    def __init__(self, language: str, site: Iterable[Abbreviation] = ()) -> None:
        self._abbreviations = Abbreviations(site, english_shorthand() if language == ENGLISH else [])
        self._previous: Sentence | None = None

    def read(self, sentences: Iterable[Sentence]) -> Iterator[Pieces]:
        for sentence in sentences:
            if sentence is PAUSE or not sentence["tokens"]:
                continue
            if is_new_note(self._previous, sentence):
                self._abbreviations.start_note()
            self._previous, tokens = sentence, token_texts(sentence)
            lowered = list(map(str.lower, tokens))
            self._abbreviations.learn(sentence["text"])
            found = self._abbreviations.find(tokens, lowered, is_shouted(sentence["text"]))
            yield _cut(Parsed(sentence, tokens, lowered, [], found))


def _cut(parsed: Parsed) -> Pieces:
    texts, offsets, owners = [], [], []
    for owner, (token, (start, end)) in enumerate(zip(parsed.tokens, parsed.sentence["tokens"], strict=True)):
        cuts = [start + match.start() for match in _PIECE.finditer(token)] if "-" in token else [start]
        for first, last in pairwise([*cuts, end]):
            texts.append(token[first - start : last - start])
            offsets.append((first, last))
            owners.append(owner)
    found = parsed.abbreviations
    expansions = {piece: found[owner].senses[0] for piece, owner in enumerate(owners) if owner in found}
    return Pieces(parsed, texts, offsets, owners, expansions)
