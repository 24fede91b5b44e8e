"""Link the bundled vocabulary's names into the graph that ships with the package. Run it after any change to either."""

import argparse
from pathlib import Path

import numpy as np

from conch_tools import data
from conch_tools.index.build import BuildSettings, catalogue_of
from conch_tools.index.graph_build import MOST_NEIGHBOURS, empty_graph
from conch_tools.index.nodes import Bags, link_bags
from conch_tools.index.shipped_graph import save_shipped_graph
from conch_tools.index.sources.collection import Filters
from conch_tools.index.sources.read import BUNDLED, read_sources
from conch_tools.index.vectors.words import WordVectors
from conch_tools.storage.matrices import Array, Floats

BUILD_BREADTH = 400  # four times conch-index's: it is paid once, and every search then needs a narrower beam
_LEAF_NODES = 8
_FEW_EDGES = 12


def order_by_place(vectors: Floats, rows: Array) -> list[Array]:
    """The rows in runs, so that near ones are close in the list: bisecting 2-means, from the two furthest apart."""
    if len(rows) <= _LEAF_NODES:
        return [rows]
    own = vectors[rows]
    first = own[np.argmin(own @ own.mean(axis=0))]
    sides = own @ (first - own[np.argmin(own @ first)]) > 0
    for _ in range(8):
        if sides.all() or not sides.any():
            sides = np.arange(len(rows)) < len(rows) // 2
            break
        near, far = own[sides].mean(axis=0), own[~sides].mean(axis=0)
        moved = own @ (near - far) > (near @ near - far @ far) / 2
        sides = moved if moved.any() and not moved.all() else sides
    return order_by_place(vectors, rows[sides]) + order_by_place(vectors, rows[~sides])


def mutual_edges(vectors: Floats, links: Array) -> Array:
    """Each link as an edge that leads both ways, which halves the file. Sorted pairs of a lower and a higher node.

    A node with too many edges keeps those to the nodes that have few others, and then the shortest.
    """
    nodes = np.repeat(np.arange(len(links)), links.shape[1])
    pairs = np.sort(np.stack([nodes, links.ravel()], axis=1)[nodes != links.ravel()], axis=1)
    pairs = np.unique(pairs[:, 0] << 32 | pairs[:, 1])
    edges = np.stack([pairs >> 32, pairs & 0xFFFFFFFF], axis=1)
    cosines = np.concatenate([(vectors[part[:, 0]] * vectors[part[:, 1]]).sum(1) for part in np.array_split(edges, 99)])
    needs = np.minimum(np.bincount(edges.ravel())[edges].min(axis=1), _FEW_EDGES)
    degrees, kept = [0] * len(links), []
    order = np.lexsort((-cosines, needs))
    for number, (lower, higher) in zip(order.tolist(), edges[order].tolist(), strict=True):
        if degrees[lower] < MOST_NEIGHBOURS and degrees[higher] < MOST_NEIGHBOURS:
            degrees[lower] += 1
            degrees[higher] += 1
            kept.append(number)
    sparse: Array = edges[sorted(kept)]
    return sparse


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.graph", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the file to write")
    out = parser.parse_args().out
    vectors = WordVectors.load(data.VECTORS)
    bags = Bags(catalogue_of(read_sources([BUNDLED], Filters()), BuildSettings())[0], vectors)
    graph, nodes = link_bags(bags, np.arange(len(bags.hashes)), empty_graph(vectors.dimensions), 1, BUILD_BREADTH)
    # Near nodes with near numbers make the links compress, and a search read fewer pages of the index.
    directions = graph["vectors"] * graph["scales"][:, None]
    order = np.concatenate(order_by_place(directions, np.arange(len(directions))))
    numbers = np.append(np.argsort(order), -1)
    edges = mutual_edges(directions[order], numbers[graph["links"][order]])
    save_shipped_graph(out, vectors.fingerprint, bags.hashes, numbers[nodes], edges)


if __name__ == "__main__":
    main()
