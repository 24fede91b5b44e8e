"""fastText's character n-grams and their hash buckets, which give a vector to a word never seen."""

from collections.abc import Sequence

import numpy as np

from conch_tools.storage.matrices import Array

MAX_WORD_CHARACTERS = 50


def subword_buckets(words: Sequence[str], shortest: int, longest: int, buckets: int) -> tuple[Array, Array]:
    """The buckets of all the words' n-grams, word after word, and how many each word has."""
    marked = [f"<{word[:MAX_WORD_CHARACTERS]}>" for word in words]
    # fastText hashes UTF-8 with FNV-1a, reading the bytes as signed.
    octets = np.frombuffer("".join(marked).encode(), np.int8)
    character_starts = np.flatnonzero(octets >= -64)
    character_sizes = np.diff(character_starts, append=len(octets))
    lengths = np.fromiter(map(len, marked), np.intp, len(marked))
    owners = np.repeat(np.arange(len(marked)), lengths)
    word_ends = np.cumsum(lengths)[owners]

    firsts = np.arange(len(owners))
    hashes = np.full(len(owners), 2166136261, np.uint32)
    found_owners, found_hashes = [owners[:0]], [hashes[:0]]
    for size in range(1, longest + 1):
        fits = firsts + size <= word_ends[firsts]
        firsts, hashes = firsts[fits], hashes[fits]
        added = firsts + size - 1
        for octet in range(int(character_sizes.max(initial=0))):
            has = character_sizes[added] > octet
            value = octets[character_starts[added[has]] + octet].astype(np.uint32)
            hashes[has] = (hashes[has] ^ value) * np.uint32(16777619)
        if size >= shortest:
            lone_bracket = (size == 1) & (
                (firsts + 1 == word_ends[firsts]) | (word_ends[firsts] - firsts == lengths[owners[firsts]])
            )
            found_owners.append(owners[firsts[~lone_bracket]])
            found_hashes.append(hashes[~lone_bracket])
    all_owners = np.concatenate(found_owners)
    order = np.argsort(all_owners, kind="stable")
    return (np.concatenate(found_hashes)[order] % buckets).astype(np.intp), np.bincount(
        all_owners, minlength=len(words)
    )
