"""Link name vectors into an HNSW graph with hnswlib, from nothing or from a graph that is already linked."""

from collections.abc import Iterable
from typing import Any

import hnswlib
import numpy as np

from conch_tools.index.graph import from_hnswlib, whole_numbers
from conch_tools.storage.matrices import Array, Floats

LINKS = 16  # hnswlib's M
MOST_NEIGHBOURS = 2 * LINKS  # of a node in the bottom layer
BUILD_BREADTH = 100


def linked_graph(blocks: Iterable[Floats], links: Array, dimensions: int) -> dict[str, Array]:
    """A Graph's arrays for unit vectors whose links are known."""
    vectors, scales, start = np.empty((len(links), dimensions), np.int8), np.empty(len(links), np.float32), 0
    for block in blocks:
        vectors[start : start + len(block)], scales[start : start + len(block)] = whole_numbers(block)
        start += len(block)
    return {"vectors": vectors, "scales": scales, "links": links}


def empty_graph(dimensions: int) -> dict[str, Array]:
    return linked_graph([], np.zeros((0, MOST_NEIGHBOURS), np.int32), dimensions)


def build_graph(
    blocks: Iterable[Floats], capacity: int, start: dict[str, Array], jobs: int, breadth: int = BUILD_BREADTH
) -> dict[str, Array]:
    """A Graph's arrays for `start` and up to `capacity` more unit vectors. Only a one-job build is reproducible."""
    if not capacity:
        return start
    graph = hnswlib.Index("ip", start["vectors"].shape[1])
    graph.init_index(1, LINKS, breadth, random_seed=0)
    if len(start["links"]):
        graph = hnswlib.Index(_with_nodes(graph.__getstate__()[0], start))
    graph.resize_index(len(start["links"]) + capacity)
    for block in blocks:
        if len(block):
            graph.add_items(block, num_threads=jobs)
    (state,) = graph.__getstate__()
    del graph  # the state is a copy, and a whole UMLS release's graph has over a gigabyte
    return from_hnswlib(state)


def _with_nodes(empty: dict[str, Any], start: dict[str, Array]) -> dict[str, Any]:
    """hnswlib's state for a graph whose nodes are all in the bottom layer."""
    size = len(start["links"])
    nodes = np.arange(size)
    is_used = start["links"] != nodes[:, None]
    neighbours = np.take_along_axis(start["links"], np.argsort(~is_used, axis=1, kind="stable"), axis=1)
    vectors = start["vectors"] * start["scales"][:, None]
    columns = (is_used.sum(axis=1, dtype=np.int32)[:, None], neighbours, vectors, nodes[:, None])
    return empty | {
        "seed": 0,
        "ep_added": True,
        "max_elements": size,
        "cur_element_count": size,
        "max_level": 0,
        "enterpoint_node": 0,
        "label_lookup_external": nodes.astype(np.uint64),
        "label_lookup_internal": nodes.astype(np.uint32),
        "element_levels": np.zeros(size, np.int32),
        "data_level0": np.hstack([np.ascontiguousarray(column).view(np.int8) for column in columns]).ravel(),
        "link_lists": np.zeros(0, np.int8),
    }
