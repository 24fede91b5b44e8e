from collections.abc import Callable, Iterable

from conch_tools.storage.matrices import Array

MULTIPLIER: int

class Runs:
    def __init__(self, cut: Callable[[str], Iterable[tuple[str, int, int]]], number: Callable[[str], int]) -> None: ...
    def __len__(self) -> int: ...
    def split(self, text: str) -> Array: ...

def find_phrases(
    hashes: Array, values: Array, continues: Array, buckets: Array, keys: Array, parted: Array
) -> Array: ...
