"""Batched arithmetic whose result for a row never depends on the other rows."""

from collections.abc import Hashable, Iterable
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]

_QUERIES_AT_ONCE = 256


def multiply(rows: Array, weights: Array) -> Floats:
    """`rows @ weights`, summed in float64. BLAS adds in an order that depends on a row's place, which float32 shows."""
    product: Floats = np.matmul(rows, weights, dtype=np.float64).astype(np.float32)
    return product


def nearest_rows(queries: Floats, blocks: Iterable[tuple[Array, Floats]], count: int) -> tuple[Array, Floats]:
    """For each query, the numbers of the `count` rows with the greatest products, and those, greatest first.

    Each block is the numbers of some rows, and the rows. Of equal rows, the lowest number comes first.
    """
    best_numbers, best = np.zeros((len(queries), 0), np.intp), np.zeros((len(queries), 0), np.float32)
    for numbers, rows in blocks:
        if len(rows) and len(queries):
            columns = np.ascontiguousarray(rows.T, np.float64)
            parts = (queries[start : start + _QUERIES_AT_ONCE] for start in range(0, len(queries), _QUERIES_AT_ONCE))
            places, products = zip(*(greatest(multiply(part, columns), count) for part in parts), strict=True)
            best_numbers, best = (
                np.hstack([best_numbers, numbers[np.vstack(places)]]),
                np.hstack([best, np.vstack(products)]),
            )
            keep = np.lexsort((best_numbers, -best), axis=1)[:, :count]
            best_numbers, best = np.take_along_axis(best_numbers, keep, 1), np.take_along_axis(best, keep, 1)
    return best_numbers, best


def greatest(table: Array, count: int) -> tuple[Array, Array]:
    """The columns of each row's `count` greatest values, and those, greatest first and then leftmost."""
    count = min(count, table.shape[1])
    if count == 1:
        places = table.argmax(axis=1)[:, None]
    else:
        floors = np.partition(table, -count, axis=1)[:, -count]
        reaching = (np.flatnonzero(row >= floor) for row, floor in zip(table, floors, strict=True))
        places = np.array(
            [own[np.argsort(-row[own], kind="stable")[:count]] for row, own in zip(table, reaching, strict=True)]
        )
    return places, np.take_along_axis(table, places, 1)


def unit(rows: Array) -> Floats:
    """Rows scaled to length one. A zero row stays zero."""
    rows = rows.astype(np.float32, copy=False)
    scaled: Floats = rows / np.maximum(np.sqrt((rows * rows).sum(axis=-1, keepdims=True)), np.float32(1e-12))
    return scaled


def as_floats(numbers: Array) -> Floats:
    """Finite numbers as float32. Moving the bits of a float16 is several times as quick as numpy's cast."""
    if numbers.dtype != np.float16:
        return numbers.astype(np.float32, copy=False)
    bits = numbers.view(np.int16).astype(np.int32)
    bits <<= 13  # the further bits of a float32's fraction
    bits &= ~0x70000000  # copies of the sign, in the further bits of its exponent
    floats: Floats = bits.view(np.float32)
    floats *= np.float32(2.0 ** (127 - 15))  # the two exponents' biases
    return floats


def group_means(table: Array, members: Array, sizes: Array, weights: Floats | None = None) -> Floats:
    """For each run of `sizes[i]` members, the mean of their weighted rows of the table. No members give zeros."""
    means = np.zeros((len(sizes), table.shape[1]), np.float32)
    starts = np.cumsum(sizes) - sizes
    for size in set(sizes.tolist()) - {0}:  # np.unique would import numpy.ma, which slows the start
        groups = np.flatnonzero(sizes == size)
        positions = starts[groups] + np.arange(size)[:, None]
        rows = as_floats(table.take(members[positions], axis=0))
        if weights is not None:
            rows *= weights[positions][..., None]
        means[groups] = rows.sum(axis=0) / np.float32(size)
    return means


def ranges(starts: Array, sizes: Array) -> Array:
    """The numbers of several ranges, one after another: starts 7 and 2, with sizes 2 and 3, give 7 8 2 3 4."""
    numbers: Array = np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
    return numbers


class Numbering(dict[Any, int]):
    """Gives each new string the next number."""

    def __missing__(self, key: Hashable) -> int:
        number = self[key] = len(self)
        return number

    def since(self, first: int) -> list[Any]:
        """The strings from this number on."""
        return list(islice(reversed(self), len(self) - first))[::-1]
