"""Lays terms, tries and lists out as linking/coding/entries.pyx reads them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np

from conch_tools.linking.coding.terms import BREAK, LINK
from conch_tools.storage.matrices import Array

# The two marks, and stand-ins for unknown terms of letters, of letters and digits, and of anything else.
FIRST_TERMS = [BREAK, LINK, "Unknown", "Unknown2", "2Unknown"]


def numbered(items: Iterable[Any]) -> dict[Any, int]:
    """Each distinct item's position among those."""
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def rows(keys: Sequence[Sequence[int]], values: Iterable[Iterable[int]] = (), first: int = 0) -> dict[str, Array]:
    """The arrays of a Rows."""
    return {
        "starts": np.array(list(accumulate(map(len, keys), initial=first)), np.int32),
        "keys": np.array([*range(first), *chain.from_iterable(keys)], np.int16),
        "values": np.array(list(chain.from_iterable(values)), np.int32),
    }


def trie(entries: Mapping[frozenset[str], int], numbers: Mapping[str, int]) -> dict[str, Array]:
    """Each set of terms is a path, the rarest term first.

    A node is a position in the Rows: its key is its term, its value its code or -1, and its row has its children.
    The first nodes are the roots, one for each term.
    """
    counts = Counter(chain.from_iterable(entries))
    codes = {
        tuple(numbers[term] for term in sorted(terms, key=lambda term: (counts[term], term))): code
        for terms, code in entries.items()
    }
    paths = {path[:size] for path in codes for size in range(2, len(path) + 1)} | {(n,) for n in numbers.values()}
    children: dict[tuple[int, ...], list[int]] = {path: [] for path in sorted(paths, key=lambda own: (len(own), own))}
    for path in children:
        if path[1:]:
            children[path[:-1]].append(path[-1])
    return rows(list(children.values()), [[codes.get(path, -1) for path in children]], first=len(numbers))
