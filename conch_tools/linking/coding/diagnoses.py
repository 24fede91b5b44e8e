"""The ICD-10-CM code of a problem, found as a coder finds it.

1. Find every entry of the alphabetic index, the tabular list and the neoplasm table whose terms the phrase has or
   implies: `calf` implies `leg`, and `adenoma` implies `benign neoplasm`.
2. Take the entry that accounts for most of the phrase, and for its head.
3. Follow the tabular list down to a billable code, by the phrase's side, stage or acuity, or else by its defaults.
4. Give no code if the words left over might change it.

entries.pyx takes these steps. This module makes its terms, and names its codes.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from conch_tools.errors import InputError
from conch_tools.index.names import word_keys
from conch_tools.linking.coding.entries import TELLING, Entries
from conch_tools.linking.coding.tables import FOLDER, Code, Match, Words, load
from conch_tools.linking.coding.terms import ARTICLE, NOT, Phrases, Stemmer, with_negations
from conch_tools.storage.caches import memoized
from conch_tools.storage.model_file import unnest
from conch_tools.storage.packed import PackedBytes, PackedKeys

ICD10CM = "ICD10CM"
OFFICIAL, USUAL_DIAGNOSES = FOLDER / "icd10cm.codes", FOLDER / "usual-diagnoses.codes"
_UNKNOWN_WORD, _UNKNOWN_NAME, _UNKNOWN_NUMBER = 2, 3, 4  # the terms that stand in for `zorb`, `z2` and `2z`
_NO_TERM, _NEEDS_NEIGHBOURS = -1, -2  # in place of the number of a word's term
_MOST_WORDS = 24


class Diagnoses:
    def __init__(self) -> None:
        official, usual = load(OFFICIAL), load(USUAL_DIAGNOSES)
        if usual.settings["official"] != official.fingerprint:  # they share the numbers of terms and codes
            raise InputError(f"{USUAL_DIAGNOSES}: made for another {OFFICIAL.name}; run python -m recipes.codes.usual")
        self._entries = Entries(official.arrays | usual.arrays)
        self._stemmer, self._rewordings = Stemmer(official.settings["stemmer"]), Phrases(usual.settings["rewordings"])
        self._cues = {NOT, ARTICLE} | self._stemmer.phrases.cues | self._rewordings.cues
        self._units, self._graded = frozenset(usual.settings["unit"]), frozenset(usual.settings["graded"])
        self._term_numbers = PackedKeys(unnest("terms", usual.arrays))
        self._traits = usual.arrays["traits"].data
        self._codes, self._titles = official.arrays["codes"], official.arrays["titles"].data
        self._texts = PackedBytes(unnest("texts", official.arrays))
        self._by_form: dict[str, dict[int, int]] = {}  # a word's form changes a few entries' codes
        for form, entry, code in official.settings["forms"]:
            self._by_form.setdefault(form, {})[entry] = code
        self._with_forms = {entry for _, entry, _ in official.settings["forms"]}
        self._number, self._alone = memoized(self._number_of), memoized(self._number_alone)
        self._match = memoized(self._match_of)

    def matches(self, phrases: Sequence[Words]) -> list[Match]:
        numbers = list(map(self._numbers, phrases))
        found = self._entries.best(numbers, {})
        for n, (entry, _, _) in enumerate(found):
            if entry in self._with_forms:  # `aortic stenosis` is not of the `aorta`
                for form in word_keys(phrases[n], english=True):
                    if entry in self._by_form.get(form, ()):
                        (found[n],) = self._entries.best([numbers[n]], self._by_form[form])
                        break
        return list(map(self._match, found))

    def billable(self, code: str, words: Words = ()) -> Code | None:
        """The code for `M25.56` and a phrase with `left` is M25.562."""
        heading = (code[:7].rstrip("X.") if len(code) == 8 else code).encode()
        number = int(self._codes.searchsorted(heading))
        if self._codes[number : number + 1].tolist() != [heading]:
            return None
        return self._code(self._entries.complete(number, self._numbers(words)))

    def is_modifier(self, word: str) -> bool:
        """Whether a code that ignores this word is still right, if less specific."""
        number = self._number(self._stemmer.term(word))
        return number == _NO_TERM or not self._traits[number, TELLING]

    def _match_of(self, found: tuple[int, int, bool]) -> Match:
        return Match(self._code(found[1]), found[2])

    def _code(self, number: int) -> Code | None:
        if not number:
            return None
        name = self._texts.string(self._titles[number, 0]) + self._texts.string(self._titles[number, 1])
        return Code(f"{ICD10CM}:{self._codes.item(number).decode()}", name)

    def _numbers(self, words: Words) -> list[int]:
        """Number a phrase's terms. Past an article, few phrases have a word that a rule reads with its neighbours."""
        first = 1 if words[:1] == (ARTICLE,) else 0
        numbers = list(map(self._alone, words[first:_MOST_WORDS]))
        return list(map(self._number, self.terms(words[:_MOST_WORDS]))) if _NEEDS_NEIGHBOURS in numbers else numbers

    def _number_alone(self, word: str) -> int:
        """The number of a word's term, unless a rule of `terms` may join, replace or drop the word."""
        term = self._stemmer.term(word)
        if term in self._cues or word in self._stemmer.prefixes or word[:1].isdigit():
            return _NEEDS_NEIGHBOURS
        return self._number(term)

    def _number_of(self, term: str) -> int:
        if found := self._term_numbers.get(term):
            return found[0]
        if not term:
            return _NO_TERM
        return _UNKNOWN_WORD if term.isalpha() else _UNKNOWN_NAME if term[0].isalpha() else _UNKNOWN_NUMBER

    def terms(self, words: Sequence[str]) -> list[str]:
        if not "".join(words).isalpha():
            words = list(self._without_amounts(words))
        return with_negations(self._rewordings.replace(self._stemmer.terms(words)))

    def _without_amounts(self, words: Sequence[str]) -> Iterator[str]:
        """The 2 of `type 2 diabetes` and `CKD 2` counts, but not that of `2 ulcers` or `a 2 cm ulcer`."""
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
            if word[0].isdigit() and word[-1].isdigit() and before not in self._graded:
                if after in self._units or len(self._stemmer.term(before)) < 2 or before[0].isdigit():
                    continue
            if word not in self._units or not before[:1].isdigit():
                yield word


@cache
def diagnoses() -> Diagnoses:
    return Diagnoses()
