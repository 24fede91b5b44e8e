"""The graph's nodes: which names get one, and which share one."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from conch_tools.index.catalogue import NOT_IN_GRAPH, Catalogue
from conch_tools.index.graph import build_graph
from conch_tools.index.vectors.words import WordVectors
from conch_tools.reporting import progress
from conch_tools.storage.matrices import Array, Floats, unit
from conch_tools.storage.model_file import nest
from conch_tools.storage.packed import PackedBytes
from conch_tools.text.words import words

_BLOCK = 5000


def name_graph(
    catalogue: Catalogue, vectors: WordVectors, most: int, jobs: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    """A node for each of at most `most` bags of words: those of labelled concepts first, then the shortest."""
    priorities = np.frombuffer(catalogue.priorities, np.uint8)
    fitting = np.argsort(priorities, kind="stable")[: np.count_nonzero(priorities != NOT_IN_GRAPH)]
    _, firsts, bag_of_name = np.unique(
        np.frombuffer(catalogue.bag_hashes, np.uint64)[fitting], return_index=True, return_inverse=True
    )
    # Bags are numbered by their hashes, so they enter the graph shuffled, which makes a better one.
    chosen = np.sort(np.argsort(firsts)[:most])
    names = PackedBytes(catalogue.names.arrays())

    def compose(bags: Array) -> Floats:
        return vectors.means([words(names.string(name)) for name in fitting[firsts[bags]].tolist()])

    settings, arrays, nodes = _graph_of(chosen, compose, vectors.dimensions, jobs)
    node_of_bag = np.full(len(firsts), -1, np.int32)
    node_of_bag[chosen] = nodes
    node_of_name = np.full(len(priorities), -1, np.int32)
    node_of_name[fitting] = node_of_bag[bag_of_name]
    catalogue.counts["names matched only exactly: too long for the graph"] = len(priorities) - len(fitting)
    catalogue.counts["names matched only exactly: past --graph-names"] = int((~np.isin(bag_of_name, chosen)).sum())
    catalogue.counts["names matched only exactly: no word has a vector"] = int(
        np.isin(bag_of_name, chosen[nodes < 0]).sum()
    )
    return settings, arrays | _members(node_of_name)


def _graph_of(
    items: Array, compose: Callable[[Array], Floats], dimensions: int, jobs: int
) -> tuple[dict[str, Any], dict[str, Array], Array]:
    """The graph, and each item's node or -1. Equal vectors share a node: a crowd of twins would trap searches."""
    nodes = np.full(len(items), -1, np.int32)
    seen: dict[int, int] = {}

    def blocks(advance: Callable[[float], None]) -> Iterator[Floats]:
        for start in range(0, len(items), _BLOCK):
            block = unit(compose(items[start : start + _BLOCK]))
            rounded, new = np.rint(block * 1000).astype(np.int16), []
            for row in np.flatnonzero(block.any(axis=1)).tolist():
                count = len(seen)
                nodes[start + row] = node = seen.setdefault(xxh3_64_intdigest(rounded[row].data), count)
                if node == count:
                    new.append(row)
            yield block[new]
            advance(len(block))
        seen.clear()

    with progress("Building the graph", len(items)) as advance:
        settings, arrays = build_graph(blocks(advance), len(items), dimensions, jobs)
    return settings, nest("graph", arrays), nodes


def _members(node_of_name: Array) -> dict[str, Array]:
    placed = np.flatnonzero(node_of_name >= 0)
    return {
        "node_names": placed[np.argsort(node_of_name[placed], kind="stable")].astype(np.int32),
        "node_starts": np.concatenate([[0], np.cumsum(np.bincount(node_of_name[placed]))]).astype(np.int32),
    }
