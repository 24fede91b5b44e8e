"""Which concepts lie below which.

Sources draw their lines differently, so a path keeps to the links of one. MeSH has glaucoma under ocular hypertension,
and Mondo has that under hypertension, but neither says that glaucoma is hypertension. Only links that extend other
sources, such as a site's own or RxNorm's from an ingredient to its products, may lie on any path.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from conch_tools.storage.matrices import Array, ranges


class Origin(NamedTuple):
    """Where a link comes from."""

    source: str
    extends: bool


_UNRECORDED = [Origin("", False)]  # of all the links in an index of format 1


def pack_hierarchy(links: Array, origins: Array, kept: Array) -> dict[str, Array]:
    """Distinct links, sorted by parent. `kept` has each concept's number in the index, or -1 if it was left out.

    Those left out are numbered after the others and stay as nameless links, so a filter never cuts a branch in two.
    """
    numbers = np.where(kept >= 0, kept, kept.max(initial=-1) + np.cumsum(kept < 0)).astype(np.int64)
    pairs = numbers[links[:, 1]] << 32 | numbers[links[:, 0]]
    order = np.lexsort((origins, pairs))
    pairs, origins = pairs[order], origins[order]
    is_new = np.ones(len(pairs), np.bool_)
    is_new[1:] = (pairs[1:] != pairs[:-1]) | (origins[1:] != origins[:-1])
    pairs = pairs[is_new]
    return {
        "parents": (pairs >> 32).astype(np.int32),
        "children": (pairs & 0xFFFFFFFF).astype(np.int32),
        "origins": origins[is_new],
    }


class Hierarchy:
    def __init__(self, arrays: Mapping[str, Array], origins: Sequence[Origin], concepts: int) -> None:
        self._parents, self._children, self._concepts = arrays["parents"], arrays["children"], concepts
        self._origin_numbers = arrays.get("origins", np.broadcast_to(np.uint16(0), len(self._parents)))
        self._origins = origins or _UNRECORDED
        self.sources = sorted({origin.source for origin in origins})

    def __len__(self) -> int:
        return len(self._parents)

    def parents(self, concept: int) -> list[int]:
        return self._named(self._parents[self._children == concept].tolist())

    def children(self, concept: int) -> list[int]:
        return self._named(self._children[self._links_from(np.array([concept], np.int32))].tolist())

    def link_counts(self, concepts: Array) -> Array:
        """How many links go down from each concept. One that several sources state counts for each."""
        counts: Array = np.searchsorted(self._parents, concepts, "right") - np.searchsorted(self._parents, concepts)
        return counts

    def at_or_below(self, concepts: Iterable[int], sources: Collection[str] = ()) -> set[int]:
        """The concepts and their descendants, by the links of these sources or of all. Cycles do no harm."""
        roots, found = set(concepts), set[int]()
        counts = np.array([not sources or origin.source.upper() in sources for origin in self._origins])
        extends = np.array([origin.extends for origin in self._origins])
        for source in {None} | {origin.source for origin in self._origins if not origin.extends}:
            is_own = np.array([origin.source == source for origin in self._origins])
            found |= self._reached(roots, counts & (extends | is_own))
        return {concept for concept in found if concept < self._concepts}

    def _reached(self, roots: set[int], is_walked: Array) -> set[int]:
        found, newest = set(roots), roots
        while newest:
            links = self._links_from(np.fromiter(newest, np.int32))
            newest = set(self._children[links[is_walked[self._origin_numbers[links]]]].tolist()) - found
            found |= newest
        return found

    def _links_from(self, concepts: Array) -> Array:
        starts = np.searchsorted(self._parents, concepts)
        sizes = np.searchsorted(self._parents, concepts, side="right") - starts
        return ranges(starts, sizes)

    def _named(self, concepts: list[int]) -> list[int]:
        return [concept for concept in dict.fromkeys(concepts) if concept < self._concepts]
