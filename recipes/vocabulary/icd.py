"""Give a problem the ICD-10-CM code that means just what it means, and that code's title as a name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from recipes.vocabulary.concept import Code, Concept, Vocabulary, index
from recipes.vocabulary.names import key, word_set
from recipes.vocabulary.synonyms import Names, Rows

_UNSPECIFIED = re.compile(r"(?i),? \bNOS$|^unspecified |, (?:site )?(?:unspecified|not specified)(?: \w+)?$")
_OPTIONAL = re.compile(r" ?\([^)]*\)")
_SYNONYM = re.compile(r" ?\[[^]]*\]")
_DISEASE_CODE = re.compile(r"[A-U]\d[\dA-Z](?:\.\w+)?")
_FEW_WORDS = 5


class Sources(NamedTuple):
    terms: Rows  # titles and inclusion terms
    alphabetic_index: Rows
    mondo_matches: Rows


def add_icd(vocabulary: Vocabulary, names: Names, sources: Sources) -> None:
    """Each concept takes its best-attested code, and each code goes to the concept with the best claim to it."""
    titles = {row["code"]: row["term"] for row in sources.terms if row["kind"] == "title"}
    titles = {code: title for code, title in titles.items() if _DISEASE_CODE.fullmatch(code)}
    problems = [concept for concept in vocabulary.values() if concept.label == "problem" and concept.names]
    claims: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for rank, concept, code in _claims(problems, titles, sources):
        claims[concept.id].append((rank, code))

    claimants = defaultdict(list)
    for concept_id, own in claims.items():
        best = [code for rank, code in own if rank == min(own)[0]]
        code = max(best, key=len)  # `Asthma` is J45, and `Unspecified asthma` J45.90
        if all(code.startswith(other) for other in best):
            claimants[code].append((min(own)[0], -len(vocabulary[concept_id].names), concept_id))
    for code, own_claimants in claimants.items():
        for claim in own_claimants:
            if claim == min(own_claimants) or claim[0] <= 1:  # I10 is `Essential hypertension`, and `Hypertension`
                concept = vocabulary[claim[2]]
                concept.codes.add(Code("ICD10CM", code))
                if word_set(_plain(titles[code])) <= _trusted_words(concept):
                    names.add(concept, _wordings(titles[code]), Code("ICD10CM", code))


def _claims(problems: list[Concept], titles: dict[str, str], sources: Sources) -> Iterator[tuple[int, Concept, str]]:
    """The evidence that a code is a concept's own, with its rank: the lowest is the strongest."""
    by_heading = index(problems, lambda concept: [word_set(concept.name)])
    by_name = index(problems, lambda concept: map(word_set, _trusted_names(concept)))
    by_mondo = index(problems, lambda concept: (code.value for code in concept.codes if code.source == "MONDO"))
    divided = {row["parent"] for row in sources.terms}
    for code, title in titles.items():
        yield from ((0, concept, code) for concept in by_heading.get(word_set(_plain(title)), ()))
        yield from ((2, concept, code) for concept in by_name.get(word_set(_plain(title)), ()))
    for row in sources.terms:  # `Sepsis NOS`; I10 `includes hypertension`
        code, term = row["code"], word_set(_plain(row["term"]))
        is_default = row["term"].endswith(" NOS") or (row["kind"] == "includes" and code not in divided)
        if is_default and code in titles and term <= word_set(titles[code]):
            yield from ((1, concept, code) for concept in by_heading.get(term, ()))
    for row in sources.mondo_matches:  # it matches hypertension to I15, but no name of that concept says `secondary`
        code = row["code"].partition(":")[2]
        for concept in by_mondo.get(row["mondo"], ()) if code in titles else ():
            if word_set(_plain(titles[code])) <= _trusted_words(concept):
                yield 3, concept, code
    for row in sources.alphabetic_index:  # an entry means "is coded as", so the code's title must restate it
        code, term = row["code"], word_set(re.sub(r", [^>]*", " ", row["path"]))
        if code in titles and term <= word_set(titles[code]) and not titles[code].startswith("Other"):
            yield from ((4, concept, code) for concept in by_name.get(term, ()))


def _trusted_names(concept: Concept) -> list[str]:
    """Mondo's synonyms include narrower diseases, such as `rheumatic aortic insufficiency`."""
    return [name for name, code in concept.names.items() if name == concept.name or code.source != "MONDO"]


def _trusted_words(concept: Concept) -> frozenset[str]:
    return frozenset().union(*map(word_set, _trusted_names(concept)))


def _plain(term: str) -> str:
    """`Unspecified systolic (congestive) heart failure` is `systolic heart failure`."""
    return _UNSPECIFIED.sub("", _SYNONYM.sub("", _OPTIONAL.sub("", term)).strip()).strip()


def _wordings(title: str) -> Iterator[str]:
    """The title without its optional words, and with each of them."""
    title = _UNSPECIFIED.sub("", _SYNONYM.sub("", title))
    kept = (title.replace(optional, re.sub("[()]", "", optional)) for optional in _OPTIONAL.findall(title))
    for wording in map(_plain, [title, *kept]):
        if "," not in wording and len(key(wording).split()) <= _FEW_WORDS:
            yield wording
