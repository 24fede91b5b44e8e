"""fastText's character n-grams and their hash buckets, which give a vector to a word never seen."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from conch_tools.storage.matrices import Array, ranges

MAX_WORD_CHARACTERS = 50
_FNV_BASIS, _FNV_PRIME = 2166136261, np.uint32(16777619)


def subword_buckets(words: Sequence[str], shortest: int, longest: int, buckets: int) -> tuple[Array, Array]:
    """The buckets of all the words' n-grams, word after word, and how many each word has."""
    marked = [f"<{word[:MAX_WORD_CHARACTERS]}>" for word in words]
    # fastText hashes UTF-8 with FNV-1a, reading the bytes as signed.
    octets = np.frombuffer("".join(marked).encode(), np.int8)
    starts = np.flatnonzero(octets >= -64)  # of the characters
    widths = np.diff(starts, append=len(octets))
    # For each of a character's bytes in turn: the characters that have one, and its values.
    having: list[Array | slice] = [slice(None), *(np.flatnonzero(widths > n) for n in range(1, widths.max(initial=0)))]
    steps = [(own, octets[starts[own] + n].astype(np.uint32)) for n, own in enumerate(having)]
    # Row n has the hash of the n characters that end at each character, even if they begin in another word.
    hashes = np.full((longest + 1, len(starts)), _FNV_BASIS, np.uint32)
    for shorter, row in pairwise(hashes):
        row[1:] = shorter[:-1]
        for own, values in steps:
            row[own] = (row[own] ^ values) * _FNV_PRIME

    lengths = np.fromiter(map(len, marked), np.intp, len(marked))[:, None]
    sizes = np.arange(max(shortest, 1), longest + 1)
    is_single = sizes == 1  # a bracket alone is no n-gram
    counts = np.maximum(lengths - sizes + 1 - 2 * is_single, 0)
    firsts = sizes * len(starts) + lengths.cumsum(axis=0) - lengths + sizes - 1 + is_single
    return (hashes.take(ranges(firsts.ravel(), counts.ravel())) % buckets).astype(np.intp), counts.sum(axis=1)
