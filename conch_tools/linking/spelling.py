"""How alike two phrases are in their letters, and the small differences that reverse a meaning."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from rapidfuzz.distance import OSA

from conch_tools import data
from conch_tools.text.phrases import WORDS

NUMERALS = {word: number for number, words in data.rows("numerals.tsv") for word in words.split()}
_ENDINGS = WORDS["endings"] | {""}
_SHORTEST_NEGATED = 4  # letters after `non`


@cache
def _opposites() -> list[re.Pattern[str]]:
    return [re.compile(f"({one})|({other})") for one, other in data.rows("opposites.tsv")]


@cache
def _any_pole() -> re.Pattern[str]:
    return re.compile("|".join(pattern for row in data.rows("opposites.tsv") for pattern in row))


def is_negating(word: str) -> bool:
    return word in WORDS["negating"] or (word.startswith("non") and len(word) >= 3 + _SHORTEST_NEGATED)


def _marks(words: Sequence[str]) -> set[str]:
    """Numbers and lone letters, which tell type 1 from type 2 and hepatitis B from C."""
    found = (NUMERALS.get(word, word) for position, word in enumerate(words) if word != "a" or position)
    return {word for word in found if len(word) == 1 or any(map(str.isdigit, word))}


@lru_cache(maxsize=30_000)
def poles(word: str) -> tuple[tuple[int, int], ...]:
    """The rows of opposites.tsv that the word is in, each with its column: 1 or 2."""
    if not _any_pole().match(word):
        return ()
    return tuple((n, match.lastindex or 0) for n, pair in enumerate(_opposites()) if (match := pair.match(word)))


def contradicts(phrase: Sequence[str], name: Sequence[str]) -> bool:
    """Whether the name says something that the phrase denies, or has a number that the phrase lacks."""
    own, other = [word for word in phrase if word not in name], [word for word in name if word not in phrase]
    if not _marks(name) <= _marks(phrase) or any(map(is_negating, own)) != any(map(is_negating, other)):
        return True
    ours = {pole for word in own for pole in poles(word)}
    if any((pair, 3 - side) in ours and (pair, side) not in ours for word in other for pair, side in poles(word)):
        return True
    return any(_negates(a, b) or _negates(b, a) for a in own for b in other)


def _negates(word: str, other: str) -> bool:
    return word.partition(other[:7])[0] in WORDS["negating_prefixes"] and other[:7] in word


def same_stem(word: str, other: str) -> bool:
    """Whether two words differ only in a grammatical ending, as `ulcerated` and `ulceration` do."""
    stems = (size for size in range(4, min(len(word), len(other)) + 1) if word[:size] == other[:size])
    return word[:4] == other[:4] and any(word[size:] in _ENDINGS and other[size:] in _ENDINGS for size in stems)


def look_alike(word: str, other: str) -> bool:
    """Subwords put such words' vectors close together, whatever they mean."""
    return word[:4] == other[:4] or overlap(trigrams([word]), trigrams([other])) >= 0.4


def is_misspelling(word: str, other: str) -> bool:
    """One typo, or two in a long word. Swapping two letters counts as one."""
    longest = max(len(word), len(other))
    allowed = 0 if longest < 5 else 1 if longest < 10 else 2
    return word[0] == other[0] and OSA.distance(word, other, score_cutoff=allowed) <= allowed


def trigrams(words: Sequence[str]) -> set[str]:
    text = f" {' '.join(words)} "
    return {text[start : start + 3] for start in range(len(text) - 2)}


def overlap(first: set[str], second: set[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(first & second) / (len(first) + len(second))
