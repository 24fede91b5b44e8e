"""From a misspelt word to the word that was meant: the two become one when each may lose a letter."""

from collections.abc import Iterable, Iterator

import numpy as np

from conch_tools.storage.matrices import Array
from conch_tools.storage.packed import PackedKeys, key_hash, pack_keys

LETTERS = range(6, 31)  # a shorter word is one typo from too many others


def _shortened(word: str) -> Iterator[str]:
    if len(word) in LETTERS and word.isalpha():
        yield word
        yield from dict.fromkeys(word[:at] + word[at + 1 :] for at in range(1, len(word)))


def pack_typos(rows: Iterable[tuple[str, int]]) -> dict[str, Array]:
    """The arrays of a PackedKeys for words and their rows."""
    pairs = np.array([(key_hash(key), row) for word, row in rows for key in _shortened(word)], np.uint64).reshape(-1, 2)
    return pack_keys(pairs[:, 0], pairs[:, 1])


def meant_row(word: str, typos: PackedKeys) -> int:
    """The row of the commonest word that is a typo away, or -1."""
    return min((row for key in _shortened(word) for row in typos.get(key)), default=-1)
