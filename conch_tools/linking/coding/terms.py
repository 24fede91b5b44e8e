"""From words to terms, the stems that ICD-10-CM's entries and a mention are compared by.

`renal calculi` and `stone of the kidney` have the same two terms. The rules travel in the compiled table, whose keys
depend on them; recipes/codes/word-forms.tsv is their source.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from conch_tools.index.names import word_keys
from conch_tools.storage.caches import memoized

BREAK = "|"  # stands for a word such as `with` or `due`, after which the phrase tells of something else
LINK = ">"  # stands for a word such as `of` or `in`
NOT = "-"  # before each term that follows `without`
ARTICLE = "a"
_SHORTEST_STEM = 4


class Phrases:
    """Replaces runs of terms, the longest first."""

    def __init__(self, pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> None:
        self._by_first: dict[str, list[tuple[list[str], Sequence[str]]]] = {}
        self.cues = set[str]()  # the longest term of each run; most phrases have none of them
        for old, new in sorted(pairs, key=lambda pair: -len(pair[0])):
            self._by_first.setdefault(old[0], []).append((list(old), new))
            self.cues.add(max(old, key=len))

    def replace(self, terms: list[str]) -> list[str]:
        if self.cues.isdisjoint(terms):
            return terms
        replaced, at = list[str](), 0
        while at < len(terms):
            for old, new in self._by_first.get(terms[at], ()):
                if terms[at : at + len(old)] == old:
                    replaced += new
                    at += len(old)
                    break
            else:
                replaced.append(terms[at])
                at += 1
        return replaced


class Stemmer:
    def __init__(self, rules: Mapping[str, Any]) -> None:
        self._fixed: Mapping[str, str] = rules["fixed"]  # small words, and those that an ending's loss would confuse
        self._synonyms: Mapping[str, str] = rules["synonyms"]
        self._endings: Mapping[str, str] = rules["endings"]
        self._by_last_letter: dict[str, tuple[str, ...]] = {}  # the longest first
        for ending in sorted(self._endings, key=len, reverse=True):
            self._by_last_letter[ending[-1]] = (*self._by_last_letter.get(ending[-1], ()), ending)
        self.prefixes = frozenset(rules["prefixes"])
        self.phrases = Phrases(rules["phrases"])
        self.term = memoized(self._term)

    def _term(self, word: str) -> str:
        (key,) = word_keys([word], english=True)
        if key in self._fixed:
            return self._fixed[key]
        for ending in filter(key.endswith, self._by_last_letter.get(key[-1:], ())):
            if len(stem := key.removesuffix(ending) + self._endings[ending]) >= _SHORTEST_STEM:
                key = stem
                break
        return self._synonyms.get(key, key)

    def terms(self, words: Sequence[str]) -> list[str]:
        """The terms in order, with BREAK, LINK and NOT for the small words."""
        if not self.prefixes.isdisjoint(words):
            words = self._joined(words)
        terms = list(filter(None, map(self.term, words)))
        if terms and terms[0] == ARTICLE:
            del terms[0]
        if ARTICLE in terms:  # it stays in `hepatitis A`
            terms = [term for before, term in pairwise([LINK, *terms]) if term != ARTICLE or before[0].isalpha()]
        return self.phrases.replace(terms)

    def _joined(self, words: Sequence[str]) -> list[str]:
        """`non-displaced` is `nondisplaced`."""
        joined = [words[0]]
        for word in words[1:]:
            if joined[-1] in self.prefixes:
                joined[-1] += word
            else:
                joined.append(word)
        return joined


def with_negations(terms: list[str]) -> list[str]:
    """Mark each term between a NOT and the next BREAK: `without aura` has the one term `-aura`."""
    if NOT not in terms:
        return terms
    marked, negated = [], False
    for term in terms:
        negated = term == NOT or (negated and term != BREAK)
        marked.append(BREAK if term == NOT else NOT + term if negated and term != LINK else term)
    return marked
