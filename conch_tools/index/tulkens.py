"""The concept vectors of Tulkens et al. (2019): one for each concept, from its definitions and its preferred term."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from conch_tools.index.vectors.arithmetic import arithmetic_of, combine_rows, combine_words
from conch_tools.index.vectors.words import WordVectors
from conch_tools.reporting import progress
from conch_tools.storage.matrices import Floats, unit
from conch_tools.text.words import words

_BLOCK = 2000


def concept_vectors(descriptions: Iterable[Sequence[str]], count: int, vectors: WordVectors) -> Floats:
    """A unit row for each concept (eq. 7). Only the known words of a description count; with none, it is left out."""
    rows, descriptions = np.empty((count, vectors.dimensions), np.float32), iter(descriptions)
    with progress("Composing concepts", count) as advance:
        for start in range(0, count, _BLOCK):
            known = [list(_known_words(texts, vectors)) for texts in islice(descriptions, _BLOCK)]
            parts, sizes = combine_words(list(chain.from_iterable(known)), vectors), np.array(list(map(len, known)))
            rows[start : start + _BLOCK] = unit(combine_rows(parts, sizes, arithmetic_of(vectors).operation))
            advance(len(known))
    return rows


def _known_words(texts: Sequence[str], vectors: WordVectors) -> Iterator[list[str]]:
    return filter(None, ([word for word in words(text) if vectors.row(word) >= 0] for text in texts))
