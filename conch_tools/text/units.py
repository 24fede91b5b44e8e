"""Units of measure, from the one list in data/en/units.tsv."""

import re
from functools import cache

from conch_tools import data


@cache
def unit_words(*kinds: str) -> frozenset[str]:
    """The spellings of the units of these kinds, such as `dose` or `time`."""
    return frozenset(word for _, kind, words in data.rows("units.tsv") if kind in kinds for word in words.split())


def unit_pattern(*kinds: str) -> str:
    """A regular expression for any of those spellings."""
    return "|".join(map(re.escape, sorted(unit_words(*kinds), key=lambda word: (-len(word), word))))
