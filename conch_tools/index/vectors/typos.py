"""From a misspelt word to the word that was meant: the two become one when each may lose a letter."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain

import numpy as np

from conch_tools.storage.matrices import Array
from conch_tools.storage.packed import PackedKeys, key_hash, key_hashes, pack_keys

LETTERS = range(6, 31)  # a shorter word is one typo from too many others


def _shortened(word: str) -> Collection[str]:
    if len(word) not in LETTERS or not word.isalpha():
        return ()
    return dict.fromkeys([word, *[word[:at] + word[at + 1 :] for at in range(1, len(word))]])


def pack_typos(rows: Iterable[tuple[str, int]]) -> dict[str, Array]:
    """The arrays of a PackedKeys for words and their rows."""
    pairs = np.array([(key_hash(key), row) for word, row in rows for key in _shortened(word)], np.uint64).reshape(-1, 2)
    return pack_keys(pairs[:, 0], pairs[:, 1])


def meant_rows(words: Sequence[str], typos: PackedKeys) -> Array:
    """For each word, the row of the commonest word that is a typo away, or -1."""
    keys = list(map(_shortened, words))
    found, rows = typos.find(key_hashes(list(chain.from_iterable(keys))))
    meant, order = np.full(len(words), -1), np.argsort(-rows)
    meant[np.repeat(np.arange(len(words)), list(map(len, keys)))[found[order]]] = rows[order]
    return meant
