"""The bundled vocabulary's graph, less its vectors. Linking the nodes takes minutes, and reading the links a moment.

It serves any index that has the bundled vectors and all the bundled names, such as `bundled` with a site's terms.
`python -m recipes.graph` makes it.
"""

import lzma
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conch_tools.index.graph_build import MOST_NEIGHBOURS
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array

KIND = model_file.Kind("graph", 1, "python -m recipes.graph")
_DROPPED_BITS = np.uint64(24)  # 40 bits of a hash tell a site's bag of words from the bundled ones


class ShippedGraph(NamedTuple):
    has_bag: Array  # for each of the bags that were asked for
    nodes: Array  # of each bag that it has, or -1 for one without a vector
    links: Array


def read_shipped_graph(path: Path, vectors: str, bags: Array) -> ShippedGraph | None:
    """The graph, if it was made with the vectors of that fingerprint, and the sorted hashes `bags` hold all its own."""
    stored = model_file.load(path, KIND)
    if stored.settings["vectors"] != vectors or len(bags) < stored.settings["bags"]:
        return None
    own, asked = np.cumsum(_unpacked(stored.arrays["bags"])), (bags >> _DROPPED_BITS).astype(np.int64)
    has_bag = own[np.searchsorted(own, asked).clip(max=len(own) - 1)] == asked
    if not np.array_equal(asked[has_bag], own):
        return None
    degrees, steps = _unpacked(stored.arrays["degrees"]), _unpacked(stored.arrays["steps"])
    lower, walked = np.repeat(np.arange(len(degrees)), degrees), np.concatenate([[0], np.cumsum(steps)])
    higher = lower + walked[1:] - np.repeat(walked[np.cumsum(degrees) - degrees], degrees)
    nodes = (_unpacked(stored.arrays["nodes"]) - 1).astype(np.int32)
    return ShippedGraph(has_bag, nodes, _rows_of_neighbours(lower, higher, len(degrees)))


def _rows_of_neighbours(lower: Array, higher: Array, size: int) -> Array:
    pairs = np.sort(np.concatenate([lower << 32 | higher, higher << 32 | lower]))
    degrees = np.bincount(pairs >> 32, minlength=size)
    links = np.repeat(np.arange(size, dtype=np.int32)[:, None], MOST_NEIGHBOURS, axis=1)
    links[np.arange(MOST_NEIGHBOURS) < degrees[:, None]] = pairs & 0xFFFFFFFF
    return links


def save_shipped_graph(path: Path, vectors: str, bags: Array, nodes: Array, edges: Array) -> None:
    """`edges` has sorted pairs of a lower and a higher node, each of which is the other's neighbour.

    They are stored as the steps from one neighbour to the next, which are small if near nodes have near numbers.
    """
    lower, higher = edges.T
    is_first = np.diff(lower, prepend=-1) > 0
    arrays = {
        "bags": np.diff((bags >> _DROPPED_BITS).astype(np.int64), prepend=0),
        "nodes": nodes + 1,
        "degrees": np.bincount(lower, minlength=nodes.max() + 1),
        "steps": np.where(is_first, higher - lower, np.diff(higher, prepend=0)),
    }
    packed = {name: _packed(numbers) for name, numbers in arrays.items()}
    model_file.save(path, KIND, {"vectors": vectors, "bags": len(bags)}, packed)


def _packed(numbers: Array) -> Array:
    """Compressed, with the lowest bytes of all the numbers first, then the next, and so on."""
    planes = numbers.astype("<i8").view(np.uint8).reshape(-1, 8).T
    kept = planes[: max(int(numbers.max(initial=0)).bit_length() + 7 >> 3, 1)]
    return np.frombuffer(bytes([len(kept)]) + lzma.compress(kept.tobytes()), np.uint8)


def _unpacked(packed: Array) -> Array:
    planes = np.frombuffer(lzma.decompress(packed[1:].data), np.uint8).reshape(int(packed[0]), -1)
    numbers = np.zeros(planes.shape[1], np.int64)
    for place, plane in enumerate(planes):
        numbers |= plane.astype(np.int64) << 8 * place
    return numbers
