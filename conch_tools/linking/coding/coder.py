"""The choice of a mention's one standard code.

The bundled tables code the mention's own words, so they serve any English index. Where they don't know the words, the
linked concept lends its other names, and then its own codes.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Protocol

from conch_tools.errors import UsageError
from conch_tools.index.file import Concept, Index
from conch_tools.index.names import word_keys
from conch_tools.index.systems import system_name
from conch_tools.linking.coding.diagnoses import ICD10CM, diagnoses
from conch_tools.linking.coding.drugs import CVX, RXNORM, drugs
from conch_tools.linking.coding.labs import LOINC, labs
from conch_tools.linking.coding.tables import Code, Match
from conch_tools.schema import ENGLISH, PROBLEM, TEST, TREATMENT
from conch_tools.text.words import words as words_of

__all__ = ["Code", "Coder"]

Words = tuple[str, ...]


class Matcher(Protocol):
    def match(self, words: Sequence[str]) -> Match: ...

    def is_modifier(self, word: str) -> bool: ...


ROLE_OF = {ICD10CM: PROBLEM, RXNORM: TREATMENT, CVX: TREATMENT, LOINC: TEST}  # the default systems
_MATCHERS: dict[str, Callable[[], Matcher]] = {PROBLEM: diagnoses, TREATMENT: drugs, TEST: labs}
_MIN_SCORE = 0.9  # of a link whose concept may lend a name or a code
_MIN_DRUG_SCORE = 0.85  # a misspelt drug has few names near it
_MOST_NAMES = 12
_BY_BIRTH = tuple(f"{ICD10CM}:{chapter}" for chapter in "OPQ")  # the index has `Abnormality, uterus` as congenital
_CACHED_CONCEPTS = 5_000


class Coder:
    def __init__(self, index: Index, code_systems: Sequence[str]) -> None:
        self._index = index
        self._systems = [_system(name, index) for name in code_systems] or list(ROLE_OF)
        self._systems_for = cache(self._systems_of)
        self._names = lru_cache(_CACHED_CONCEPTS)(self._keys_of_names)
        self._coded_name = lru_cache(_CACHED_CONCEPTS)(self._choose_name)

    def codes(
        self,
        words: Sequence[Words],
        roles: Sequence[str | None],
        concepts: Sequence[Concept | None],
        scores: Sequence[float],
    ) -> list[Code | None]:
        """The code of each mention. Its `words` are all of it, in lower case and with abbreviations spelt out."""
        return list(map(self.code, words, roles, concepts, scores))

    def code(self, words: Words, role: str | None, concept: Concept | None, score: float) -> Code | None:
        concept, match = concept if score >= (_MIN_DRUG_SCORE if role == TREATMENT else _MIN_SCORE) else None, None
        for system in self._systems_for(role):
            if role and system in ROLE_OF and self._index.language == ENGLISH:
                match = match or self._match(words, role, concept, score >= 1)
                if match.code and match.code.code.startswith(system):
                    return match.code
                if match.code or (
                    match.whole and not (role == TREATMENT and concept and drugs().lacks_code(concept.name))
                ):
                    continue
            if concept and (code := self._code_of(concept, system, words)):
                return code
        return None

    def _systems_of(self, role: str | None) -> list[str]:
        return [system for system in self._systems if not role or ROLE_OF.get(system, role) == role]

    def _match(self, words: Words, role: str, concept: Concept | None, exact: bool) -> Match:
        matcher = _MATCHERS[role]()
        match = matcher.match(words)
        if match.whole or not concept:
            return match
        if not exact and (role == TEST or concept.name.lower() in " ".join(words)):
            return match  # a near name is another test's, or adds nothing to the words
        if not (name := self._coded_name(concept.number, role)):
            return match
        renamed = matcher.match(self._renamed(words, concept, name, matcher))
        return renamed if renamed.code and renamed.whole else match

    def _renamed(self, words: Words, concept: Concept, name: Words, matcher: Matcher) -> Words:
        """The phrase, with this name in place of the concept's name that it has, or else of all but its modifiers."""
        keys = word_keys(words, english=True)
        named = next(filter(set(keys).issuperset, self._names(concept.number)), None)
        kept = [key not in named for key in keys] if named else list(map(matcher.is_modifier, words))
        at = kept.index(False) if False in kept else len(words)
        return (*words[:at], *name, *(word for word, keep in zip(words[at:], kept[at:], strict=True) if keep))

    def _keys_of_names(self, concept: int) -> list[frozenset[str]]:
        """The longest first."""
        names = self._index.names_of(self._index.concept(concept))
        return sorted((frozenset(word_keys(words_of(name), english=True)) for name in names), key=len, reverse=True)

    def _choose_name(self, concept: int, role: str) -> Words | None:
        """The preferred name, if it has a code; else a name with the code that most of the others agree on."""
        matcher, own = _MATCHERS[role](), self._index.concept(concept)
        code, whole = matcher.match(preferred := tuple(words_of(own.name)))
        if whole or role != PROBLEM:  # a class of drugs or a panel has members among its names
            return preferred if code else None
        votes, voters = Counter[Code](), dict[Code, Words]()
        for name in self._index.names_of(own)[1:_MOST_NAMES]:
            code, whole = matcher.match(words := tuple(words_of(name)))
            if code and whole and not code.code.startswith(_BY_BIRTH):
                votes[code] += min(len(words), 2)  # one word, such as `mottling`, may mean another thing in ICD-10-CM
                voters.setdefault(code, words)
        return next((voters[code] for code, count in votes.items() if 2 * count > max(votes.total(), 2)), None)

    def _code_of(self, concept: Concept, system: str, words: Words) -> Code | None:
        """The concept's own code. ICD-10-CM's is completed, and RxNorm's becomes the ingredient's."""
        if system in ROLE_OF and system not in concept.sources:
            return None  # another vocabulary's cross-reference may be stale
        own = [code.partition(":")[2] for code in concept.codes if code.upper().startswith(f"{system}:")]
        if not own:
            return None
        if system not in ROLE_OF:
            return Code(f"{system}:{own[0]}", concept.name)
        if not self._is_all_of(words, concept, _MATCHERS[ROLE_OF[system]]()):
            return None
        if system == ICD10CM:
            codes = {diagnoses().billable(code, words) for code in own}
        elif system == RXNORM and not drugs().lacks_code(concept.name):
            codes = set(map(drugs().of_rxcui, own))
        elif system == CVX:
            codes = set(map(drugs().of_cvx, own))
        else:  # LOINC's parts and answers, such as LP15098-4, are no tests
            codes = {Code(f"{system}:{code}", concept.name) for code in own if code[0].isdigit()}
        codes.discard(None)
        return codes.pop() if len(codes) == 1 else None

    def _is_all_of(self, words: Words, concept: Concept, matcher: Matcher) -> bool:
        return self._index.language != ENGLISH or all(
            map(matcher.is_modifier, self._renamed(words, concept, (), matcher))
        )


def _system(written: str, index: Index) -> str:
    """UMLS's name for a code system: `SNOMED CT` is SNOMEDCT_US."""
    name = system_name(written).upper()
    if name in ROLE_OF or name in map(str.upper, index.settings["sources"]):
        return name
    if any(code.upper().startswith(f"{name}:") for n in range(len(index)) for code in index.concept(n).codes):
        return name
    known = ", ".join(dict.fromkeys([*ROLE_OF, *index.settings["sources"]]))
    raise UsageError(f"--code-systems: no concept of the index has a code of {written}; there are {known}")
