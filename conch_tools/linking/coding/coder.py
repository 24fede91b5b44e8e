"""The choice of a mention's one standard code.

The bundled tables code the mention's own words, so they serve any English index. Where they don't know the words, the
linked concept lends its other names, and then its own codes.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from conch_tools.errors import UsageError
from conch_tools.index.file import Concept, Index
from conch_tools.index.names import word_keys
from conch_tools.index.systems import system_name
from conch_tools.linking.coding.diagnoses import ICD10CM, diagnoses
from conch_tools.linking.coding.drugs import CVX, RXNORM, drugs
from conch_tools.linking.coding.labs import LOINC, labs
from conch_tools.linking.coding.tables import NO_MATCH, Code, Match, Words
from conch_tools.schema import ENGLISH, PROBLEM, TEST, TREATMENT
from conch_tools.storage.caches import memoized
from conch_tools.text.words import words as words_of

__all__ = ["Code", "Coder"]


class Matcher(Protocol):
    def matches(self, phrases: Sequence[Words]) -> list[Match]: ...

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
        self._names = memoized(self._keys_of_names, _CACHED_CONCEPTS)
        self._coded_names: dict[str, dict[int, Words | None]] = {role: {} for role in _MATCHERS}

    def codes(
        self,
        words: Sequence[Words],
        roles: Sequence[str | None],
        concepts: Sequence[Concept | None],
        scores: Sequence[float],
    ) -> list[Code | None]:
        """The code of each mention. Its `words` are all of it, in lower case and with abbreviations spelt out."""
        by_role = defaultdict[str | None, list[int]](list)
        for n, role in enumerate(roles):
            by_role[role].append(n)
        codes: list[Code | None] = [None] * len(words)
        for role, numbers in by_role.items():
            least = _MIN_DRUG_SCORE if role == TREATMENT else _MIN_SCORE
            phrases = [words[n] for n in numbers]
            lenders = [concepts[n] if scores[n] >= least else None for n in numbers]
            systems = [system for system in self._systems if not role or ROLE_OF.get(system, role) == role]
            matches = [NO_MATCH] * len(numbers)
            if role and self._index.language == ENGLISH and not ROLE_OF.keys().isdisjoint(systems):
                matches = self._matches(role, phrases, lenders, [scores[n] >= 1 for n in numbers])
            for n, match, concept in zip(numbers, matches, lenders, strict=True):
                if match.code or concept:
                    codes[n] = self._first_code(systems, words[n], role, match, concept)
        return codes

    def _first_code(
        self, systems: Sequence[str], words: Words, role: str | None, match: Match, concept: Concept | None
    ) -> Code | None:
        """That of the first system in which the words' match, or else the concept, has one."""
        code = match.code
        for system in systems:
            if system not in ROLE_OF:
                if concept and (own := _codes_in(system, concept)):
                    return Code(f"{system}:{own[0]}", concept.name)
            elif code:
                if code.code.startswith(system):
                    return code
            elif concept and system in concept.sources:  # another vocabulary's cross-reference may be stale
                if not match.whole or (role == TREATMENT and drugs().lacks_code(concept.name)):
                    if lent := self._code_of(concept, system, words):
                        return lent
        return None

    def _matches(
        self, role: str, phrases: Sequence[Words], concepts: Sequence[Concept | None], exact: Sequence[bool]
    ) -> list[Match]:
        """Each phrase's own match or, if that is not whole, a whole one with another name of its concept."""
        matcher = _MATCHERS[role]()
        matches = matcher.matches(phrases)
        lenders = {
            n: concept
            for n, concept in enumerate(concepts)
            if concept and not matches[n].whole
            # a near name is another test's, or adds nothing to the words
            if exact[n] or (role != TEST and concept.name.lower() not in " ".join(phrases[n]))
        }
        names = self._coded_names[role]
        if len(names) > _CACHED_CONCEPTS:
            names.clear()
        if new := {concept.number: concept for concept in lenders.values() if concept.number not in names}:
            names.update(zip(new, self._choose_names(list(new.values()), role), strict=True))
        renamed = {
            n: self._renamed(phrases[n], concept, name, matcher)
            for n, concept in lenders.items()
            if (name := names[concept.number])
        }
        for n, match in zip(renamed, matcher.matches(list(renamed.values())), strict=True):
            if match.code and match.whole:
                matches[n] = match
        return matches

    def _renamed(self, words: Words, concept: Concept, name: Words, matcher: Matcher) -> Words:
        """The phrase, with this name in place of the concept's longest name in it, or else of all but its modifiers."""
        keys = word_keys(words, english=True)
        named = max(map(set, filter(set(keys).issuperset, self._names(concept.number))), key=len, default=None)
        kept = [key not in named for key in keys] if named else list(map(matcher.is_modifier, words))
        at = kept.index(False) if False in kept else len(words)
        return (*words[:at], *name, *(word for word, keep in zip(words[at:], kept[at:], strict=True) if keep))

    def _keys_of_names(self, concept: int) -> list[Words]:
        return [word_keys(words_of(name), english=True) for name in self._index.names_of(self._index.concept(concept))]

    def _choose_names(self, concepts: Sequence[Concept], role: str) -> Iterator[Words | None]:
        """Each concept's preferred name, if it has a code; else a name with the code that most others agree on."""
        matcher, preferred = _MATCHERS[role](), [tuple(words_of(concept.name)) for concept in concepts]
        for concept, name, (code, whole) in zip(concepts, preferred, matcher.matches(preferred), strict=True):
            if whole or role != PROBLEM:  # a class of drugs or a panel has members among its names
                yield name if code else None
            else:
                others = [tuple(words_of(other)) for other in self._index.names_of(concept)[1:_MOST_NAMES]]
                yield _agreed(others, matcher.matches(others)) if others else None

    def _code_of(self, concept: Concept, system: str, words: Words) -> Code | None:
        """The concept's own code. ICD-10-CM's is completed, and RxNorm's becomes the ingredient's."""
        own = _codes_in(system, concept)
        if not own or not self._is_all_of(words, concept, _MATCHERS[ROLE_OF[system]]()):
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


def _agreed(names: Sequence[Words], matches: Sequence[Match]) -> Words | None:
    """The first name with the code that has most of the votes."""
    votes, voters = dict[Code, int](), dict[Code, Words]()
    for words, (code, whole) in zip(names, matches, strict=True):
        if code and whole and not code.code.startswith(_BY_BIRTH):
            # one word, such as `mottling`, may mean another thing in ICD-10-CM
            votes[code] = votes.get(code, 0) + min(len(words), 2)
            voters.setdefault(code, words)
    return next((voters[code] for code, count in votes.items() if 2 * count > max(sum(votes.values()), 2)), None)


def _codes_in(system: str, concept: Concept) -> list[str]:
    return [code.partition(":")[2] for code in concept.codes if code.upper().startswith(f"{system}:")]


def _system(written: str, index: Index) -> str:
    """UMLS's name for a code system: `SNOMED CT` is SNOMEDCT_US."""
    name = system_name(written).upper()
    if name in ROLE_OF or name in map(str.upper, index.settings["sources"]):
        return name
    if any(code.upper().startswith(f"{name}:") for n in range(len(index)) for code in index.concept(n).codes):
        return name
    known = ", ".join(dict.fromkeys([*ROLE_OF, *index.settings["sources"]]))
    raise UsageError(f"--code-systems: no concept of the index has a code of {written}; there are {known}")
