"""Search for the names nearest to a phrase, and the checks that keep a near miss from becoming a link."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from conch_tools.index.file import Index, Name
from conch_tools.linking.spelling import contradicts, is_misspelling, look_alike, overlap, same_stem, trigrams
from conch_tools.linking.terms import likelihood
from conch_tools.matrices import unit
from conch_tools.storage import Floats
from conch_tools.terminology.names import is_acronym
from conch_tools.text.terms import FUNCTION_WORDS, content_words
from conch_tools.text.tokens import words

SPELLING_WEIGHT = 0.12  # of the letter trigrams in a similarity; the cosine has the rest
MIN_COSINE = 0.75
MIN_MISSPELT_COSINE = 0.5  # of a phrase with an unknown word, which must then match by its letters
MIN_WORD_COSINE = 0.65  # between a word of the name and the word of the phrase that accounts for it
SURE_COSINE = 0.95  # so near that the words need not pair off


class Neighbour(NamedTuple):
    name: Name
    words: list[str]
    cosine: float
    similarity: float


def _ranked(phrase: Sequence[str], cosines: Iterable[tuple[Name, float]]) -> list[Neighbour]:
    spelling, neighbours = trigrams(phrase), []
    for name, cosine in cosines:
        name_words = words(name.text)
        similarity = cosine + SPELLING_WEIGHT * (overlap(spelling, trigrams(name_words)) - cosine)
        neighbours.append(Neighbour(name, name_words, cosine, round(similarity, 4)))
    return sorted(neighbours, key=lambda neighbour: (-neighbour.similarity, likelihood(neighbour.name)))


class NameSearch:
    def __init__(self, index: Index, exhaustive: bool) -> None:
        self._index, self._exhaustive = index, exhaustive
        self._direction = lru_cache(maxsize=50_000)(lambda word: unit(index.vectors.table[index.vectors.row(word)]))
        self._is_known = lru_cache(maxsize=100_000)(lambda word: index.vectors.row(word) >= 0)
        self._closeness = lru_cache(maxsize=200_000)(self._compare)

    def neighbours(
        self, phrases: Sequence[Sequence[str]], vectors: Floats, nodes: int, only_close: bool
    ) -> list[list[Neighbour]]:
        """The names at each phrase's nearest nodes, most similar first."""
        found: list[list[Neighbour]] = [[] for _ in phrases]
        asked = np.flatnonzero(vectors.any(axis=1))  # a zero vector would get an arbitrary neighbour
        if len(asked):
            nearest, cosines = self._index.graph.nearest(unit(vectors[asked]), nodes, self._exhaustive)
            for position, row, row_cosines in zip(asked.tolist(), nearest.tolist(), cosines.tolist(), strict=True):
                floor = self._least_close(phrases[position]) if only_close else -1
                if row_cosines and row_cosines[0] >= floor:
                    near = [(node, cosine) for node, cosine in zip(row, row_cosines, strict=True) if cosine >= floor]
                    names = [(name, cosine) for node, cosine in near for name in self._index.names_at(node)]
                    found[position] = _ranked(phrases[position], names)
        return found

    def _least_close(self, phrase: Sequence[str]) -> float:
        return MIN_COSINE if all(map(self._is_known, phrase)) else MIN_MISSPELT_COSINE

    def compared(self, phrase: Sequence[str], vector: Floats, names: Sequence[Name]) -> list[Neighbour]:
        cosines = (unit(self._index.vectors.means([words(name.text) for name in names])) * unit(vector)).sum(axis=1)
        return _ranked(phrase, zip(names, cosines.tolist(), strict=True))

    def meaning(self, phrase: Sequence[str], neighbour: Neighbour) -> list[int] | None:
        """The positions of the phrase's words that say what the name says; None if the name says more, or else."""
        if is_acronym(neighbour.name.text):
            return None
        content = content_words(neighbour.words)
        free = [position for position, word in enumerate(phrase) if word not in FUNCTION_WORDS]
        if len(content) > len(free):
            return None
        used, unpaired = [], []
        for word in sorted(content, key=lambda word: word not in phrase):
            position = self._partner(word, phrase, free)
            if position is None:
                unpaired.append(word)
            else:
                free.remove(position)
                used.append(position)
        if unpaired:
            if neighbour.cosine < SURE_COSINE or not all(self._is_known(phrase[position]) for position in free):
                return None
            if any(look_alike(word, phrase[position]) for word in unpaired for position in free):
                return None
            used += free
        if neighbour.cosine < MIN_COSINE and all(self._is_known(phrase[position]) for position in used):
            return None
        return sorted(used) if used and not contradicts(phrase, neighbour.words) else None

    def _partner(self, word: str, phrase: Sequence[str], free: Sequence[int]) -> int | None:
        best, nearest = None, 0.0
        for position in free:
            if phrase[position] == word:
                return position
            if (closeness := self._closeness(word, phrase[position])) > nearest:
                best, nearest = position, closeness
        return best

    def _compare(self, word: str, written: str) -> float:
        """Above zero if the written word can stand for the name's: as a form of it, a misspelling or a synonym."""
        # A word without a row of its own has a vector only by its letters, so only its letters can vouch for it.
        if not self._is_known(written):
            return float(is_misspelling(written, word) or same_stem(word, written))
        cosine = float(self._direction(word) @ self._direction(written)) if self._is_known(word) else 0
        if cosine < MIN_WORD_COSINE:
            return 0
        if look_alike(word, written):  # a common misspelling has a row; short words one letter apart are two words
            return cosine * (same_stem(word, written) or (len(written) > 7 and is_misspelling(written, word)))
        return cosine
