"""Merge the concepts of one more source into the vocabulary, so that each problem has one id."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial

from recipes.vocabulary.concept import Concept, Vocabulary, index
from recipes.vocabulary.names import is_short_acronym, key

Keys = Callable[[Concept], Iterable[Hashable]]

_CLAIMS = {"MSH": 1, "HPO": 2, "MONDO": 3}


def merge(vocabulary: Vocabulary, incoming: Sequence[Concept]) -> None:
    """Fold each incoming concept into its equal, which keeps its id, type and preferred name, or else add it."""
    equals = _pair([concept for concept in vocabulary.values() if concept.label == "problem"], incoming)
    for concept in incoming:
        target = equals.get(concept.id) or vocabulary.setdefault(concept.id, Concept(concept.id, concept.type))
        for name, code in concept.names.items():
            target.add_names([name], code)
        target.codes |= concept.codes
        target.parents |= {equals[parent].id if parent in equals else parent for parent in concept.parents}


def settle_shared_names(vocabulary: Vocabulary) -> None:
    """Leave a name that several problems share to those with the best claim; sources list near-synonyms too."""
    problems = [concept for concept in vocabulary.values() if concept.label == "problem"]
    others = [concept for concept in vocabulary.values() if concept.label != "problem"]
    other_things = {key(name) for concept in others for name in concept.names}
    for shared, claimants in index(problems, lambda concept: map(key, concept.names)).items():
        # Mondo gives "lung" as a synonym of a lung disease, and a family's name to each of its subtypes.
        doubtful = shared in other_things or len(claimants) > 2
        claims = [_claim(concept, shared) for concept in claimants]
        for concept, claim in zip(claimants, claims, strict=True):
            if claim > min(claims) or (doubtful and claim == _CLAIMS["MONDO"]):
                concept.names = {name: code for name, code in concept.names.items() if key(name) != shared}


def drop_foreign_codes(vocabulary: Vocabulary) -> None:
    """Remove cross-references that are not exact after all: to a term that is a concept apart, or shared by several."""
    for code, claimants in index(vocabulary.values(), lambda concept: concept.codes).items():
        if len(claimants) > 1:
            for concept in claimants:
                if code not in concept.names.values():
                    concept.codes.remove(code)


def _pair(known: Sequence[Concept], incoming: Sequence[Concept]) -> dict[str, Concept]:
    """Match one-to-one, the strongest evidence first. Two terms of one source never meet, so no chain can form."""
    evidence: list[tuple[Keys, Keys]] = [
        (_preferred, _preferred),
        (partial(_codes, {"MSH", "HPO"}), partial(_codes, {"MSH", "HPO"})),
        (_exact_names, _preferred),
        (partial(_codes, {"UMLS"}), partial(_codes, {"UMLS"})),
        (_preferred, _exact_names),
    ]
    equals: dict[str, Concept] = {}
    taken: set[str] = set()
    for known_keys, incoming_keys in evidence:
        free = index((concept for concept in known if concept.id not in taken), known_keys)
        for concept in incoming:
            if concept.label == "problem" and concept.id not in equals:
                found = {match.id: match for own in incoming_keys(concept) for match in free.get(own, ())}
                if len(found) == 1 and taken.isdisjoint(found):
                    taken.update(found)
                    (equals[concept.id],) = found.values()
    return equals


def _preferred(concept: Concept) -> list[str]:
    return [key(concept.name)] if concept.names else []


def _exact_names(concept: Concept) -> list[str]:
    exact = [name for name, code in concept.names.items() if code.source != "MONDO" and not is_short_acronym(name)]
    return [*map(key, exact), *_preferred(concept)]


def _codes(sources: set[str], concept: Concept) -> list[Hashable]:
    return [code for code in concept.codes if code.source in sources]


def _claim(concept: Concept, shared: str) -> int:
    """Lower is better: the preferred name, then a synonym from MeSH, from HPO, from Mondo."""
    if key(concept.name) == shared:
        return 0
    return min(_CLAIMS[code.source] for name, code in concept.names.items() if key(name) == shared)
