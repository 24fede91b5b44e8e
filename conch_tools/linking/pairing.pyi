from conch_tools.linking.tables import Words
from conch_tools.storage.matrices import Array

MAX_WORDS: int
STEPS: int
UNKNOWN: int
QUALIFIER: int
SITE: int
ABNORMAL: int

def pair_off(words: Words, phrases: Array, names: Array, heads: Array) -> Array: ...
