"""The graph's nodes: which names get one, and which share one."""

from collections.abc import Callable, Iterator

import numpy as np
from xxhash import xxh3_64_intdigest

from conch_tools import data
from conch_tools.index.catalogue import NOT_IN_GRAPH, Catalogue
from conch_tools.index.graph_build import BUILD_BREADTH, build_graph, empty_graph, linked_graph
from conch_tools.index.shipped_graph import read_shipped_graph
from conch_tools.index.vectors.words import WordVectors
from conch_tools.reporting import progress
from conch_tools.storage.matrices import Array, Floats, unit
from conch_tools.storage.model_file import nest
from conch_tools.storage.packed import PackedBytes
from conch_tools.text.words import words

_BLOCK = 5000


class Bags:
    """The distinct bags of words among a catalogue's names, numbered in the order of their hashes.

    That order is a shuffle, and a shuffled build makes a better graph.
    """

    def __init__(self, catalogue: Catalogue, vectors: WordVectors) -> None:
        priorities = np.frombuffer(catalogue.priorities, np.uint8)
        self.names = np.argsort(priorities, kind="stable")[: np.count_nonzero(priorities != NOT_IN_GRAPH)]
        self.hashes, self._firsts, self.of_name = np.unique(
            np.frombuffer(catalogue.bag_hashes, np.uint64)[self.names], return_index=True, return_inverse=True
        )
        self._texts, self._vectors = PackedBytes(catalogue.names.arrays()), vectors

    def first(self, count: int) -> Array:
        """Those of labelled concepts come first, then the shortest."""
        return np.sort(np.argsort(self._firsts)[:count])

    def composed(self, bags: Array) -> Iterator[Floats]:
        """The bags' unit vectors, in blocks."""
        for start in range(0, len(bags), _BLOCK):
            names = self.names[self._firsts[bags[start : start + _BLOCK]]].tolist()
            yield unit(self._vectors.means([words(self._texts.string(name)) for name in names]))


def name_graph(catalogue: Catalogue, vectors: WordVectors, most: int, jobs: int) -> dict[str, Array]:
    """The graph, with a node for each of at most `most` bags of words, and the names at each node."""
    bags = Bags(catalogue, vectors)
    chosen = unlinked = bags.first(most)
    node_of_bag, start = np.full(len(bags.hashes), -1, np.int32), empty_graph(vectors.dimensions)
    if shipped := read_shipped_graph(data.GRAPH, vectors.fingerprint, bags.hashes[chosen]):
        linked, unlinked = chosen[shipped.has_bag], chosen[~shipped.has_bag]
        node_of_bag[linked] = shipped.nodes
        nodes, firsts = np.unique(shipped.nodes, return_index=True)
        start = linked_graph(bags.composed(linked[firsts[nodes >= 0]]), shipped.links, vectors.dimensions)
    graph, node_of_bag[unlinked] = link_bags(bags, unlinked, start, jobs)

    node_of_name = np.full(len(catalogue.names), -1, np.int32)
    node_of_name[bags.names] = node_of_bag[bags.of_name]
    is_chosen, counts = np.isin(bags.of_name, chosen), catalogue.counts
    counts["graph nodes that came linked"] = len(start["links"])
    counts["names matched only exactly: too long for the graph"] = len(node_of_name) - len(bags.names)
    counts["names matched only exactly: past --graph-names"] = int((~is_chosen).sum())
    counts["names matched only exactly: no word has a vector"] = int((node_of_name[bags.names[is_chosen]] < 0).sum())
    return nest("graph", graph) | _members(node_of_name)


def link_bags(
    bags: Bags, chosen: Array, start: dict[str, Array], jobs: int, breadth: int = BUILD_BREADTH
) -> tuple[dict[str, Array], Array]:
    """The graph, and each chosen bag's node or -1. Equal vectors share a node: a crowd of twins would trap searches."""
    nodes = np.full(len(chosen), -1, np.int32)
    seen: dict[int, int] = {}

    def blocks(advance: Callable[[float], None]) -> Iterator[Floats]:
        for number, block in enumerate(bags.composed(chosen)):
            rounded, new = np.rint(block * 1000).astype(np.int16), []
            for row in np.flatnonzero(block.any(axis=1)).tolist():
                count = len(start["links"]) + len(seen)
                nodes[number * _BLOCK + row] = node = seen.setdefault(xxh3_64_intdigest(rounded[row].data), count)
                if node == count:
                    new.append(row)
            yield block[new]
            advance(len(block))
        seen.clear()

    with progress("Building the graph", len(chosen)) as advance:
        return build_graph(blocks(advance), len(chosen), start, jobs, breadth), nodes


def _members(node_of_name: Array) -> dict[str, Array]:
    placed = np.flatnonzero(node_of_name >= 0)
    return {
        "node_names": placed[np.argsort(node_of_name[placed], kind="stable")].astype(np.int32),
        "node_starts": np.concatenate([[0], np.cumsum(np.bincount(node_of_name[placed]))]).astype(np.int32),
    }
