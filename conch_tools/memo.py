"""A cache for the hottest look-ups. A hit is a plain dictionary's, at half the cost of lru_cache's."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class _Memo(dict[Key, Value]):
    def __init__(self, compute: Callable[[Key], Value], capacity: int) -> None:
        self._compute, self._capacity = compute, capacity

    def __missing__(self, key: Key) -> Value:
        if len(self) >= self._capacity:
            self.clear()
        value = self[key] = self._compute(key)
        return value


def remembered(compute: Callable[[Key], Value], capacity: int) -> Callable[[Key], Value]:
    """The function, with its latest results kept. It starts afresh when full, so memory levels off."""
    return _Memo(compute, capacity).__getitem__
