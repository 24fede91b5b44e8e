"""Which concepts lie below which."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping

import numpy as np

from conch_tools.storage.matrices import Array


def pack_hierarchy(links: Array, kept: Array) -> dict[str, Array]:
    """Distinct links, sorted by parent. `kept` has each concept's number in the index, or -1 if it was left out.

    Those left out are numbered after the others and stay as nameless links, so a filter never cuts a branch in two.
    """
    numbers = np.where(kept >= 0, kept, kept.max(initial=-1) + np.cumsum(kept < 0)).astype(np.int64)
    pairs = np.unique(numbers[links[:, 1]] << 32 | numbers[links[:, 0]])
    return {"parents": (pairs >> 32).astype(np.int32), "children": (pairs & 0xFFFFFFFF).astype(np.int32)}


class Hierarchy:
    def __init__(self, arrays: Mapping[str, Array], concepts: int) -> None:
        self._parents, self._children, self._concepts = arrays["parents"], arrays["children"], concepts

    def __len__(self) -> int:
        return len(self._parents)

    def parents(self, concept: int) -> list[int]:
        return self._named(self._parents[self._children == concept])

    def children(self, concept: int) -> list[int]:
        return self._named(self._children_of(np.array([concept], np.int32)))

    def child_count(self, concept: int) -> int:
        return bisect_right(self._parents.data, concept) - bisect_left(self._parents.data, concept)

    def at_or_below(self, concepts: Iterable[int]) -> set[int]:
        """Sources disagree, so their hierarchies together have cycles; each concept is visited once."""
        found = set(concepts)
        newest = found
        while newest:
            newest = set(self._children_of(np.fromiter(newest, np.int32)).tolist()) - found
            found |= newest
        return found

    def _children_of(self, concepts: Array) -> Array:
        starts = np.searchsorted(self._parents, concepts)
        sizes = np.searchsorted(self._parents, concepts, side="right") - starts
        children: Array = self._children[np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())]
        return children

    def _named(self, concepts: Array) -> list[int]:
        return [concept for concept in concepts.tolist() if concept < self._concepts]
