"""The HNSW graph of name vectors, kept as plain arrays in the index file."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import hnswlib
import numpy as np

from conch_tools.storage.matrices import Array, Floats, nearest_rows

LINKS = 16
BUILD_BREADTH = 100
SEARCH_BREADTH = 72
_EXHAUSTIVE_ROWS = 1 << 15


def build_graph(
    blocks: Iterable[Floats], capacity: int, dimensions: int, jobs: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Settings and arrays for unit vectors, numbered as they come. Only a one-job build is reproducible."""
    graph = hnswlib.Index("ip", dimensions)
    graph.init_index(max(capacity, 1), LINKS, BUILD_BREADTH, random_seed=0)
    for block in blocks:
        if len(block):
            graph.add_items(block, num_threads=jobs)
    (state,) = graph.__getstate__()
    state.update(seed=0, num_threads=1, max_elements=max(state["cur_element_count"], 1))
    order = np.argsort(state["label_lookup_external"])  # it comes in a hash table's order
    for name in ("label_lookup_external", "label_lookup_internal"):
        state[name] = state[name][order]
    state["element_levels"] = state["element_levels"][: state["cur_element_count"]]
    arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    return {name: value for name, value in state.items() if name not in arrays}, arrays


class Graph:
    """hnswlib copies the arrays into private memory; workers forked afterwards share that copy."""

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self._settings, self._arrays = settings, arrays
        self.size: int = settings["cur_element_count"]
        self._graph = hnswlib.Index({**settings, **arrays})
        self._graph.set_ef(SEARCH_BREADTH)

    def nearest(self, queries: Floats, count: int, exhaustive: bool = False) -> tuple[Array, Floats]:
        """For each unit query, up to `count` nodes and their cosines, nearest first."""
        count = min(count, self.size)
        if not exhaustive and count and len(queries):
            try:
                nodes, distances = self._graph.knn_query(queries, count, num_threads=1)
                return nodes.astype(np.intp), 1 - distances
            except RuntimeError:  # a search reached fewer than `count` nodes
                if len(queries) > 1:
                    answers = [self.nearest(query[None], count) for query in queries]
                    return np.concatenate([a[0] for a in answers]), np.concatenate([a[1] for a in answers])
        return nearest_rows(queries, self._blocks(), count)

    def _blocks(self) -> Iterator[tuple[Array, Floats]]:
        settings = self._settings
        rows = self._arrays["data_level0"].reshape(self.size, settings["size_data_per_element"])
        for start in range(0, self.size, _EXHAUSTIVE_ROWS):
            part = rows[start : start + _EXHAUSTIVE_ROWS]
            vectors = part[:, settings["offset_data"] : settings["label_offset"]].copy().view(np.float32)
            yield part[:, settings["label_offset"] :].copy().view(np.int64)[:, 0], vectors
