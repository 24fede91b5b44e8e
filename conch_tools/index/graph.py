"""The graph of name vectors, searched where it lies in the index file.

hnswlib builds it (graph_build.py), but could search only a private copy, which takes longer to make than a note takes
to extract. So beam.pyx searches its bottom layer in place. A comparison with evenly
spaced nodes does the work of the upper layers.

Vectors and queries are rounded to whole numbers, so their products are exact, whatever the batch or the processor.
"""

from collections.abc import Iterator, Mapping
from math import isqrt
from typing import Any

import numpy as np

from conch_tools.index.beam import products, search
from conch_tools.storage.matrices import Array, Floats, nearest_rows, unit

SEARCH_BREADTH = 56
_EXHAUSTIVE_NODES = 2048  # so small a graph is quicker to read whole
_AT_ONCE = 256  # queries, whose products with the entries then stay in the processor's cache
_BLOCK_ROWS = 1 << 14
_LARGEST = 127
_EXACT = 1 << 24  # float32 holds every whole number up to this


def whole_numbers(rows: Floats, largest: int = _LARGEST) -> tuple[Floats, Floats]:
    """Each row scaled up to `largest` and rounded, and the factors that give the rounded rows a length of one."""
    peaks = np.maximum(np.abs(rows).max(axis=1, keepdims=True, initial=0), np.float32(1e-12))
    rounded = np.rint(rows * (np.float32(largest) / peaks))
    lengths = np.sqrt(np.einsum("ij,ij->i", rounded, rounded, dtype=np.float64))
    return rounded, (1 / np.maximum(lengths, 1)).astype(np.float32)


def from_hnswlib(state: Mapping[str, Any]) -> dict[str, Array]:
    """A Graph's arrays from hnswlib's state, which is also what an index of format 1 holds."""
    size, width = state["cur_element_count"], state["max_M0"]
    rows = state["data_level0"].reshape(-1, state["size_data_per_element"])[:size]
    labels = rows[:, state["label_offset"] :].copy().view(np.int64)[:, 0].astype(np.int32)
    vectors, scales = np.empty((size, state["dim"]), np.int8), np.empty(size, np.float32)
    links = np.empty((size, width), np.int32)
    for start in range(0, size, _BLOCK_ROWS):
        block, nodes = rows[start : start + _BLOCK_ROWS], labels[start : start + _BLOCK_ROWS]
        floats = block[:, state["offset_data"] : state["label_offset"]].copy().view(np.float32)
        vectors[nodes], scales[nodes] = whole_numbers(floats)
        listed = block[:, : state["offset_data"]].copy().view(np.int32)  # a count, then the neighbours
        is_used = np.arange(width) < listed[:, :1] & 0xFFFF
        links[nodes] = np.where(is_used, labels[listed[:, 1:] * is_used], nodes[:, None])
    return {"vectors": vectors, "scales": scales, "links": links}


class Graph:
    """`links` has a row of neighbours for each node, filled up with the node itself."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._vectors, self._scales, self._links = arrays["vectors"], arrays["scales"], arrays["links"]
        self.size, dimensions = self._vectors.shape
        self._largest_in_query = min(_EXACT // (_LARGEST * dimensions), np.iinfo(np.int16).max)
        self._entries = np.arange(0, self.size, max(isqrt(self.size), 1), dtype=np.int32)
        self._entry_columns = np.ascontiguousarray(self._vectors[self._entries].T, np.float32)

    def nearest(
        self,
        queries: Floats,
        count: int,
        exhaustive: bool = False,
        breadth: int = SEARCH_BREADTH,
        hints: Array | None = None,
    ) -> tuple[Array, Floats]:
        """For each query, up to `count` nodes and their cosines, nearest first.

        `hints` has a row for each query, of nodes that may be near it, or -1. A search from those can be narrower.
        """
        count = min(count, self.size)
        if not count or not len(queries):
            return np.zeros((len(queries), count), np.intp), np.zeros((len(queries), count), np.float32)
        rounded, scales = whole_numbers(queries, self._largest_in_query)
        if exhaustive or self.size <= max(_EXHAUSTIVE_NODES, 64 * count):
            return nearest_rows(unit(rounded), self._blocks(), count)
        breadth = max(count, breadth)
        hints = np.zeros((len(queries), 0), np.int32) if hints is None else hints
        parts = (slice(start, start + _AT_ONCE) for start in range(0, len(queries), _AT_ONCE))
        blocks = [self._search(rounded[part], hints[part], breadth) for part in parts]
        nodes, scores = (np.concatenate(own)[:, :count] for own in zip(*blocks, strict=True))
        nodes, cosines = nodes.astype(np.intp), np.minimum(scores * scales[:, None], 1)
        if len(short := np.flatnonzero(nodes[:, -1] < 0)):  # the search reached fewer than `count` nodes
            nodes[short], cosines[short] = nearest_rows(unit(rounded[short]), self._blocks(), count)
        return nodes, cosines

    def cosines(self, queries: Floats, owners: Array, nodes: Array) -> Floats:
        """Of each node with the query that owns it."""
        rounded, scales = whole_numbers(queries, self._largest_in_query)
        pairs = np.column_stack([owners, nodes]).astype(np.intp, copy=False)
        found: Floats = products(self._vectors, rounded.astype(np.int16), pairs) * scales[owners] * self._scales[nodes]
        return found

    def _search(self, queries: Floats, hints: Array, breadth: int) -> tuple[Array, Floats]:
        nearest = self._entries[(queries @ self._entry_columns * self._scales[self._entries]).argmax(axis=1)]
        entries = np.column_stack([nearest, hints]).astype(np.int32)
        return search(self._vectors, self._scales, self._links, queries.astype(np.int16), entries, breadth)

    def _blocks(self) -> Iterator[tuple[Array, Floats]]:
        for start in range(0, self.size, _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            yield np.arange(self.size)[block], self._vectors[block] * self._scales[block, None]
