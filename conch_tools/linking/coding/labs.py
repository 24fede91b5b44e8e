"""The usual LOINC code of a lab test or a vital sign."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations

from conch_tools.index.names import word_keys
from conch_tools.linking.coding.tables import (
    FOLDER,
    NO_CODE,
    NO_MATCH,
    Code,
    Match,
    Table,
    compiled_wordings,
    keys_of,
    word_list,
    wordings,
)
from conch_tools.linking.coding.terms import Phrases

LOINC = "LNC"
_MOST_WEAK_WORDS = 5


class LabNames:
    """Makes the keys of tests' names, in which the order of the words doesn't count."""

    def __init__(self) -> None:
        self._phrases = Phrases((word_keys(old, english=True), [new]) for old, (new,) in wordings("test-words.tsv"))
        self._joiners, self._plain = keys_of("joiner"), keys_of("filler") | keys_of("weak")
        self._plurals = word_list("plural")

    def terms(self, words: Sequence[str]) -> list[str]:
        """Without an article, which the `a` of `vitamin A` is not."""
        keys = list(word_keys(words, english=True))
        if not self._plurals.isdisjoint(words):
            keys = [word if word in self._plurals else key for word, key in zip(words, keys, strict=True)]
        keys = self._phrases.replace(keys)
        return keys[keys[:1] == ["a"] :]

    def key(self, words: Sequence[str]) -> str:
        return " ".join(sorted(set(self.terms(words)) - self._joiners))

    def keys(self, words: Sequence[str]) -> Iterable[str]:
        """The phrase's key, then those without more and more of the words that a name may lack, such as `serum`."""
        terms = sorted(set(self.terms(words)) - self._joiners)
        yield " ".join(terms)
        weak = sorted(self._plain.intersection(terms))
        if len(weak) > _MOST_WEAK_WORDS:
            return
        for size in range(1, len(weak) + 1):
            for dropped in combinations(weak, size):
                yield " ".join([term for term in terms if term not in dropped])

    def is_plain(self, key: str) -> bool:
        return key in self._plain


class Labs:
    def __init__(self) -> None:
        self._table, self._names = Table(FOLDER / "loinc.codes"), LabNames()
        own = compiled_wordings()
        self._usual, self._titles = own["tests"], own["test names"]
        small = "|".join(sorted(word_list("run_on")))
        self._run_on = re.compile(rf"(.{{2,}})({small})|({small})(.{{3,}})")

    def match(self, words: Sequence[str]) -> Match:
        keys = []
        for key in self._names.keys(words):
            if code := self._usual.get(key):
                return Match(None if code == NO_CODE else Code(f"{LOINC}:{code}", self._titles[code]), True)
            keys.append(key)
        row = next(filter(None, map(self._table.get, keys)), None)
        if row:
            return Match(Code(f"{LOINC}:{row[0]}", row[1]), True)
        parts = len(words) == 1 and self._run_on.fullmatch(words[0])
        return self.match(list(filter(None, parts.groups()))) if parts else NO_MATCH

    def is_modifier(self, word: str) -> bool:
        return all(map(self._names.is_plain, self._names.terms([word])))


@cache
def labs() -> Labs:
    return Labs()
