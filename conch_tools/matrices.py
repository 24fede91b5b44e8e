"""Batched arithmetic whose result for a row never depends on the other rows."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from conch_tools.storage import Array, Floats

BLOCK_ROWS = 64


def multiply(rows: Floats, weights: Floats) -> Floats:
    """`rows @ weights` in blocks of one shape, since BLAS rounds differently for each shape."""
    padded = np.ascontiguousarray(rows, np.float32)
    if missing := -len(rows) % BLOCK_ROWS:
        padded = np.concatenate([padded, np.zeros((missing, rows.shape[1]), np.float32)])
    product = padded.reshape(-1, BLOCK_ROWS, rows.shape[1]) @ weights
    return product.reshape(-1, weights.shape[1])[: len(rows)]


def unit(rows: Array) -> Floats:
    """Rows scaled to length one. A zero row stays zero."""
    rows = rows.astype(np.float32, copy=False)
    scaled: Floats = rows / np.maximum(np.sqrt((rows * rows).sum(axis=-1, keepdims=True)), np.float32(1e-12))
    return scaled


def group_means(table: Array, members: Array, sizes: Array, weights: Floats | None = None) -> Floats:
    """For each run of `sizes[i]` members, the mean of their weighted rows of the table. No members give zeros."""
    means = np.zeros((len(sizes), table.shape[1]), np.float32)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes[sizes > 0]).tolist():
        groups = np.flatnonzero(sizes == size)
        positions = starts[groups] + np.arange(size)[:, None]
        rows = table[members[positions]].astype(np.float32, copy=False)
        if weights is not None:
            rows *= weights[positions][..., None]
        means[groups] = rows.sum(axis=0) / np.float32(size)
    return means


class _Numbering(dict[str, int]):
    def __missing__(self, key: str) -> int:
        number = self[key] = len(self)
        return number


class RowCache:
    """A table with a row for each string seen lately. It starts afresh when full, so memory levels off."""

    def __init__(self, compute: Callable[[list[str]], Floats], width: int, capacity: int) -> None:
        self._compute, self._capacity = compute, capacity
        self._rows = _Numbering()
        self.table = np.empty((capacity, width), np.float32)

    def rows(self, keys: Sequence[str]) -> Array:
        """The row of `table` for each key, good until the next call."""
        if len(self._rows) >= self._capacity:
            self._rows.clear()
        first = len(self._rows)
        rows = np.fromiter(map(self._rows.__getitem__, keys), np.intp, len(keys))
        if (end := len(self._rows)) > first:
            if end > len(self.table):
                self.table = np.resize(self.table, (end, self.table.shape[1]))
            self.table[first:end] = self._compute(list(islice(reversed(self._rows), end - first))[::-1])
        return rows
