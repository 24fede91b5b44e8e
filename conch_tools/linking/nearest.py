"""Search for the names nearest to a phrase, and the checks that keep a near miss from becoming a link."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from conch_tools.index.file import Index, Name
from conch_tools.index.names import is_acronym
from conch_tools.linking.exact import misleads
from conch_tools.linking.spelling import contradicts, is_misspelling, look_alike, overlap, same_stem, trigrams
from conch_tools.storage.matrices import Floats, unit
from conch_tools.text.phrases import FUNCTION_WORDS, content_words
from conch_tools.text.words import words

SPELLING_WEIGHT = 0.12  # of the letter trigrams in a similarity; the cosine has the rest
MIN_COSINE = 0.75
MIN_MISSPELT_COSINE = 0.5  # of a phrase with an unknown word, which must then match by its letters
MIN_WORD_COSINE = 0.65  # between a word of the name and the word of the phrase that accounts for it
SURE_COSINE = 0.95  # so near that the words need not pair off


class Neighbour(NamedTuple):
    name: Name
    words: list[str]
    cosine: float


def similarity(phrase: Sequence[str], neighbour: Neighbour) -> float:
    spelling = overlap(trigrams(phrase), trigrams(neighbour.words))
    return round(neighbour.cosine + SPELLING_WEIGHT * (spelling - neighbour.cosine), 4)


class NameSearch:
    def __init__(self, index: Index, exhaustive: bool) -> None:
        self._index, self._exhaustive = index, exhaustive
        vectors = index.vectors
        self._direction: Callable[[str], Floats] = lru_cache(50_000)(
            lambda word: unit(vectors.table[vectors.row(word)])
        )
        self.is_known: Callable[[str], bool] = lru_cache(100_000)(lambda word: vectors.row(word) >= 0)
        self._closeness = lru_cache(200_000)(self._compare)
        self._names_at = lru_cache(50_000)(self._worded_names)

    def _worded_names(self, node: int) -> list[tuple[Name, list[str]]]:
        return [(name, words(name.text)) for name in self._index.names_at(node) if not misleads(name)]

    def neighbours(self, phrases: Sequence[Sequence[str]], vectors: Floats, nodes: int) -> list[list[Neighbour]]:
        """The names at each phrase's nearest nodes."""
        found: list[list[Neighbour]] = [[] for _ in phrases]
        asked = np.flatnonzero(vectors.any(axis=1))  # a zero vector would get an arbitrary neighbour
        if len(asked):
            nearest, cosines = self._index.graph.nearest(unit(vectors[asked]), nodes, self._exhaustive)
            for position, row, row_cosines in zip(asked.tolist(), nearest.tolist(), cosines.tolist(), strict=True):
                floor = self._least_close(phrases[position])
                found[position] = [
                    Neighbour(name, name_words, cosine)
                    for node, cosine in zip(row, row_cosines, strict=True)
                    if cosine >= floor
                    for name, name_words in self._names_at(node)
                ]
        return found

    def _least_close(self, phrase: Sequence[str]) -> float:
        return MIN_COSINE if all(map(self.is_known, phrase)) else MIN_MISSPELT_COSINE

    def meaning(self, phrase: Sequence[str], neighbour: Neighbour, head: int, more_than: int) -> list[int] | None:
        """The positions of the phrase's words that say what the name says.

        None if the name says more or something else, leaves the head out, or covers only `more_than` words.
        """
        content, sure = content_words(neighbour.words), neighbour.cosine >= SURE_COSINE
        if (len(content) <= more_than and not sure) or is_acronym(neighbour.name.text):
            return None
        free = [position for position, word in enumerate(phrase) if word not in FUNCTION_WORDS]
        if len(content) > len(free):
            return None
        used, unpaired = [], []
        for word in sorted(content, key=lambda word: word not in phrase):
            if (position := self._partner(word, phrase, free)) is not None:
                free.remove(position)
                used.append(position)
            elif sure:
                unpaired.append(word)
            else:
                return None
        if unpaired:
            if not all(self.is_known(phrase[position]) for position in free):
                return None
            if any(look_alike(word, phrase[position]) for word in unpaired for position in free):
                return None
            used += free
        if neighbour.cosine < MIN_COSINE and all(self.is_known(phrase[position]) for position in used):
            return None
        fits = head in used and len(used) > more_than and not contradicts(phrase, neighbour.words)
        return sorted(used) if fits else None

    def _partner(self, word: str, phrase: Sequence[str], free: Sequence[int]) -> int | None:
        best, nearest = None, 0.0
        for position in free:
            if phrase[position] == word:
                return position
            if (closeness := self._closeness((word, phrase[position]))) > nearest:
                best, nearest = position, closeness
        return best

    def _compare(self, pair: tuple[str, str]) -> float:
        """Above zero if the written word can stand for the name's: as a form of it, a misspelling or a synonym."""
        word, written = pair
        # A word without a row of its own has a vector only by its letters, so only its letters can vouch for it.
        if not self.is_known(written):
            return float(is_misspelling(written, word) or same_stem(word, written))
        cosine = float(self._direction(word) @ self._direction(written)) if self.is_known(word) else 0
        if cosine < MIN_WORD_COSINE:
            return 0
        if look_alike(word, written):  # a common misspelling has a row; short words one letter apart are two words
            return cosine * (same_stem(word, written) or (len(written) > 7 and is_misspelling(written, word)))
        return cosine
