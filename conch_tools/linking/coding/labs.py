"""The usual LOINC code of a lab test or a vital sign."""

import re
from collections.abc import Mapping, Sequence, Set
from functools import cache
from typing import Any

from conch_tools.index.names import word_keys
from conch_tools.linking.coding.tables import (
    FOLDER,
    NO_CODE,
    NO_MATCH,
    Code,
    Match,
    Table,
    Words,
    compiled_wordings,
    keys_of,
    word_list,
    wordings,
)
from conch_tools.linking.coding.terms import Phrases
from conch_tools.storage.caches import memoized

LOINC = "LNC"
USUAL_TESTS = FOLDER / "usual-tests.json"
WORD = "*"  # among the table's keys, before each term of a name; the others are the names' cores


class LabNames:
    """Makes the terms of tests' names, in which the order of the words doesn't count."""

    def __init__(self) -> None:
        pairs = [(word_keys(old, english=True), [new]) for old, (new,) in wordings("test-words.tsv")]
        self._phrases = Phrases(pairs)
        self._joiners, self._articles, self._plurals = keys_of("joiner"), keys_of("article"), word_list("plural")
        self.plain = keys_of("filler") | keys_of("weak")  # the words that a name may lack, such as `serum`
        replaced = {key for old, _ in pairs for key in old}
        self.listed = self.plain | self._joiners | self._articles | self._plurals | replaced

    def terms(self, words: Sequence[str]) -> set[str]:
        return set(self.keys(words)) - self._joiners

    def keys(self, words: Sequence[str]) -> Sequence[str]:
        """Without an article, which the `a` of `vitamin A` is not."""
        keys: Sequence[str] = word_keys(words, english=True)
        if not self._plurals.isdisjoint(words):
            keys = [word if word in self._plurals else key for word, key in zip(words, keys, strict=True)]
        keys = self._phrases.replace([*keys])
        return keys[1:] if keys and keys[0] in self._articles else keys

    def core(self, terms: Set[str]) -> str:
        """The terms that a phrase and a test's name must share."""
        return " ".join(sorted(terms - self.plain))


class Labs:
    def __init__(self) -> None:
        self._table, self._names = Table(FOLDER / "loinc.codes"), LabNames()
        own = compiled_wordings(USUAL_TESTS)
        self._usual, self._titles = own["tests"], own["names"]
        self._words, self._is_known = self._names.listed.union(own["words"]), memoized(self._is_in_a_name)
        small = "|".join(sorted(word_list("run_on")))
        self._run_on = re.compile(rf"(.{{2,}})({small})|({small})(.{{3,}})")

    def matches(self, phrases: Sequence[Words]) -> list[Match]:
        """Most scans and examinations have a word that no test's name has. One word may be two that are run on."""
        return [
            self._match(words) if len(words) == 1 or all(map(self._is_known, words)) else NO_MATCH for words in phrases
        ]

    def _is_in_a_name(self, word: str) -> bool:
        """Whether a test's name has this word, or LabNames may drop or replace it."""
        (key,) = word_keys([word], english=True)
        return key in self._words or word in self._words or bool(self._table.get(WORD + key))

    def _match(self, words: Words) -> Match:
        terms = self._names.terms(words)
        core = self._names.core(terms)
        if (tests := self._usual.get(core)) and (code := _first_within(tests, terms)):
            return Match(None if code == NO_CODE else Code(f"{LOINC}:{code}", self._titles[code]), True)
        if (tests := self._table.get(core)) and (row := _first_within(tests, terms)):
            return Match(Code(f"{LOINC}:{row[0]}", row[1]), True)
        parts = len(words) == 1 and self._run_on.fullmatch(words[0])
        return self._match(tuple(filter(None, parts.groups()))) if parts else NO_MATCH

    def is_modifier(self, word: str) -> bool:
        return self._names.plain.issuperset(self._names.keys([word]))


def _first_within(tests: Mapping[str, Any], terms: set[str]) -> Any:
    """Of some tests with one core, the first whose plain words are among these terms."""
    for plain, test in tests.items():
        if terms.issuperset(plain.split()):
            return test
    return None


@cache
def labs() -> Labs:
    return Labs()
