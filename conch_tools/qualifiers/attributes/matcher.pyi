from conch_tools.storage.matrices import Array

TAKE: int
TRY: int
JUMP: int
REQUIRE: int
FORBID: int
MARK: int
ACCEPT: int

PATTERN: int
LABEL: int
FIRST: int
STOP: int
MARKS: int

def search(program: Array, sets: Array, entries: Array, hints: Array, symbols: Array, end: int) -> Array: ...
