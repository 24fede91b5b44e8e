from conch_tools.linking.tables import WordTable
from conch_tools.storage.matrices import Array

MAX_COMPARED: int
STEPS: int
UNKNOWN: int
QUALIFIER: int
SITE: int
ABNORMAL: int

def pair_off(words: WordTable, phrases: Array, names: Array, heads: Array) -> Array: ...
