"""Mean, sum and product of word vectors, and word vectors as Tulkens et al. use them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from math import log

import numpy as np
import xxhash

from conch_tools.index.vectors.models import Arithmetic, Operation
from conch_tools.index.vectors.words import WordVectors
from conch_tools.storage.matrices import Array, Floats, group_means
from conch_tools.text.words import words_and_marks


class InverseFrequency:
    """IDF, with one added to both counts and to the logarithm, so that no word weighs nothing or infinitely much."""

    def __init__(self, documents: Iterable[str]) -> None:
        self.documents, self._counts = 0, Counter[str]()
        for text in documents:
            self.documents += 1
            self._counts.update(set(words_and_marks(text)))

    def __call__(self, word: str) -> float:
        return 1 + log((1 + self.documents) / (1 + self._counts[word]))


def paper_vectors(
    vectors: WordVectors,
    operation: Operation = Operation.MEAN,
    reciprocal: bool = True,
    idf: InverseFrequency | None = None,
) -> WordVectors:
    """Without subwords, so that an unknown word is a zero vector. A word's IDF weight becomes part of its row."""
    arithmetic = Arithmetic(operation, reciprocal, expansions=False)
    arrays = {name: array for name, array in vectors.arrays.items() if not name.startswith("slips.")}
    arrays["buckets"] = vectors.buckets[:0]
    checksum = xxhash.xxh3_64(f"{vectors.fingerprint} {operation} {reciprocal}".encode())
    if idf:
        weights = np.fromiter(map(idf, vectors.words.strings()), np.float16)
        arrays["table"] = vectors.table * weights[:, None]
        checksum.update(weights.tobytes())
    return WordVectors(
        vectors.settings | {"fingerprint": checksum.hexdigest(), "arithmetic": arithmetic._asdict()}, arrays
    )


def arithmetic_of(vectors: WordVectors) -> Arithmetic:
    return Arithmetic(**vectors.settings.get("arithmetic", {}))


def combine_words(groups: Sequence[Sequence[str]], vectors: WordVectors, weights: Floats | None = None) -> Floats:
    """A vector for each group of words, by the vectors' own operation. `weights` has one for every word."""
    operation = arithmetic_of(vectors).operation
    if operation == Operation.MEAN:
        return vectors.means(groups, weights)
    rows = vectors.cached(list(chain.from_iterable(groups)))
    sizes = np.fromiter(map(len, groups), np.intp, len(groups))
    return combine_rows(rows if weights is None else rows * weights[:, None], sizes, operation)


def combine_rows(rows: Floats, sizes: Array, operation: Operation) -> Floats:
    """One row for each run of `sizes[i]` rows. No rows give zeros."""
    if operation == Operation.PRODUCT:
        return _products(rows, sizes)
    means = group_means(rows, np.arange(len(rows)), sizes)
    return means if operation == Operation.MEAN else means * sizes[:, None].astype(np.float32)


def _products(rows: Floats, sizes: Array) -> Floats:
    """Scaled so that the largest number is 1 or -1. A cosine ignores that, and float16 would round them to zero."""
    products = np.zeros((len(sizes), rows.shape[1]), np.float32)
    if not len(rows):
        return products
    starts = (np.cumsum(sizes) - sizes)[sizes > 0]
    logarithms = np.add.reduceat(np.log(np.maximum(np.abs(rows), np.finfo(np.float32).tiny)), starts)
    signs = np.multiply.reduceat(np.sign(rows), starts)
    products[sizes > 0] = signs * np.exp(logarithms - logarithms.max(axis=1, keepdims=True))
    return products
