from collections.abc import Iterable, Mapping

from conch_tools.storage.matrices import Array

TELLING: int

class Entries:
    def __init__(self, arrays: Mapping[str, Array]) -> None: ...
    def complete(self, code: int, terms: list[int]) -> int: ...
    def best(self, phrases: Iterable[list[int]], instead: dict[int, int]) -> list[tuple[int, int, bool]]: ...
