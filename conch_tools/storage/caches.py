"""Caches that start afresh when they are full, so that memory levels off."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from sys import maxsize
from typing import Any, TypeVar

import numpy as np

from conch_tools.storage.matrices import Array, Numbering

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


def memoized(compute: Callable[[Key], Value], capacity: int = 20_000) -> Callable[[Key], Value]:
    """For a function that is called for each word or phrase. A hit reads less memory than one of `lru_cache`."""
    return _Memo(compute, capacity).__getitem__


class _Memo(dict[Key, Value]):
    def __init__(self, compute: Callable[[Key], Value], capacity: int) -> None:
        self._compute, self._capacity = compute, capacity

    def __missing__(self, key: Key) -> Value:
        if len(self) >= self._capacity:
            self.clear()
        value = self[key] = self._compute(key)
        return value


def look_up_all(
    known: dict[Key, Value],
    keys: Sequence[Key],
    compute: Callable[[list[Key]], Iterable[Value]],
    at_once: int = maxsize,
) -> list[Value]:
    """The value of each key. Those that are not `known` yet are computed together, once each. None is no value."""
    values: list[Any] = list(map(known.get, keys))
    if missing := [n for n, value in enumerate(values) if value is None]:
        new = list(dict.fromkeys(map(keys.__getitem__, missing)))
        computed = dict[Key, Value]()
        for start in range(0, len(new), at_once):
            computed.update(zip(part := new[start : start + at_once], compute(part), strict=True))
        known.update(computed)
        for n in missing:
            values[n] = computed[keys[n]]
    return values


class GrowingTables:
    """Tables whose rows are computed for many keys at once."""

    def __init__(self, compute: Callable[[Any], Sequence[Array]], capacity: int) -> None:
        """`compute` gives each table's rows for some keys."""
        self._compute, self._capacity = compute, capacity
        self.tables: list[Array] = []

    def fill(self, first: int, keys: Any) -> None:
        computed, end = self._compute(keys), first + len(keys)
        if not self.tables:  # with room for a last batch beyond the capacity; unwritten rows take no memory
            self.tables = [np.empty((max(2 * self._capacity, end), *own.shape[1:]), own.dtype) for own in computed]
        elif end > len(self.tables[0]):
            self.tables = [np.resize(table, (2 * end, *table.shape[1:])) for table in self.tables]
        for table, rows in zip(self.tables, computed, strict=True):
            table[first:end] = rows


class RowCache(GrowingTables):
    """Tables with a row for each string seen lately."""

    def __init__(self, compute: Callable[[list[str]], Sequence[Array]], capacity: int) -> None:
        super().__init__(compute, capacity)
        self._rows = Numbering()

    def rows(self, keys: Sequence[str]) -> Array:
        """The row of the `tables` for each key, good until the next call."""
        if len(self._rows) >= self._capacity:
            self._rows.clear()
        first = len(self._rows)
        rows = np.fromiter(map(self._rows.__getitem__, keys), np.intp, len(keys))
        if len(self._rows) > first or not self.tables:
            self.fill(first, self._rows.since(first) or [""])
        return rows


class NumberedRowCache(GrowingTables):
    """The same for the numbers below a `size`, which need no hashing."""

    def __init__(self, compute: Callable[[Array], Sequence[Array]], capacity: int, size: int) -> None:
        super().__init__(compute, capacity)
        self._rows, self._end = np.zeros(size, np.int32), 1  # row 0 stands for none

    def look_up(self, numbers: Array) -> list[Array]:
        """Each table's row for each of the numbers, which must not be empty."""
        if self._end > self._capacity:
            self._rows, self._end = np.zeros(len(self._rows), np.int32), 1
        if len(new := np.sort(numbers[self._rows[numbers] == 0])):
            new = new[np.diff(new, prepend=-1) > 0]
            self.fill(self._end, new)
            self._rows[new] = np.arange(self._end, self._end + len(new))
            self._end += len(new)
        rows = self._rows[numbers].astype(np.intp)
        return [table.take(rows, axis=0) for table in self.tables]
