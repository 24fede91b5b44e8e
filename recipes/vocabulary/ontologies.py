"""Turn Mondo's diseases and HPO's phenotypes into concepts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from conch_tools.index.sources.obo import Synonym, Term
from recipes.vocabulary.concept import Code, Concept, Link
from recipes.vocabulary.names import in_natural_order, is_short_acronym, is_usable, words

# A term takes the type of the first of these branches that it is in; with None, or in no branch, it is left out.
MONDO_TYPES = {
    "MONDO:0005583": None,  # non-human animal disease
    "MONDO:0005070": "T191",  # neoplasm
    "MONDO:0021178": "T037",  # injury
    "MONDO:0029000": "T037",  # poisoning
    "MONDO:0000839": "T019",  # congenital abnormality
    "MONDO:0002025": "T048",  # psychiatric disorder
    "MONDO:0000001": "T047",  # disease
}
HPO_TYPES = {
    "HP:0002664": "T191",  # neoplasm
    "HP:0025142": "T184",  # constitutional symptom
    "HP:0000118": "T033",  # phenotypic abnormality
    "HP:0012823": "T080",  # clinical modifier
}

_SOURCE_OF_PREFIX = {
    "UMLS": "UMLS",
    "MESH": "MSH",
    "HP": "HPO",
    "SCTID": "SNOMEDCT_US",
    "SNOMEDCT_US": "SNOMEDCT_US",
    "OMIM": "OMIM",
}
_RARE_DISEASE_PREFIXES = ("Orphanet:", "GARD:", "NORD:")
# Catalogue entries and names made from a template, which nobody writes in a note.
_MONDO_JUNK = re.compile(
    r"[,;(\[]|caused by mutation|disease or disorder|susceptibility to|\bNOS\b|\bNEC\b|unspecified|obsolete| - ",
    re.IGNORECASE,
)


def mondo_terms(entries: Iterable[Mapping[str, Any]]) -> list[Term]:
    """Read INDRA's JSON copy of Mondo, which has lost the synonyms' scopes."""
    return [
        Term(
            f"MONDO:{entry['id']}",
            entry["name"],
            [Synonym(name, "RELATED") for name in entry.get("synonyms", ())],
            xrefs=[f"{xref['namespace']}:{xref['id']}" for xref in entry.get("xrefs", ())],
            is_a=[f"MONDO:{parent}" for parent in entry.get("relations", {}).get("is_a", ())],
            obsolete=entry["name"].startswith("obsolete"),
        )
        for entry in entries
    ]


def mondo_concepts(terms: Sequence[Term]) -> list[Concept]:
    return _concepts(terms, "MONDO", MONDO_TYPES, _mondo_names)


def hpo_concepts(terms: Sequence[Term]) -> list[Concept]:
    """Of the modifiers, only single words are kept: the longer ones, such as "Open fracture", name problems."""
    concepts = _concepts(terms, "HPO", HPO_TYPES, _hpo_names)
    return [concept for concept in concepts if concept.label or " " not in concept.name]


def _mondo_names(term: Term) -> list[str]:
    synonyms = [synonym.name for synonym in term.synonyms if not _MONDO_JUNK.search(synonym.name)]
    # Mondo writes many acronyms as words: Soft, Gave, pad.
    synonyms = [name for name in synonyms if len(name) > 5 or name.isupper() or name.lower() in words(term.name)]
    in_mesh = any(xref.startswith("MESH:D") for xref in term.xrefs)
    if not in_mesh or any(xref.startswith(_RARE_DISEASE_PREFIXES) for xref in term.xrefs):
        synonyms = [name for name in synonyms if not is_short_acronym(name)]
    return _with_natural_heading(term.name, synonyms)


def _hpo_names(term: Term) -> list[str]:
    exact = [synonym for synonym in term.synonyms if synonym.scope == "EXACT" and synonym.type != "obsolete_synonym"]
    return _with_natural_heading(term.name, [synonym.name for synonym in exact if ", " not in synonym.name])


def _with_natural_heading(heading: str, synonyms: list[str]) -> list[str]:
    """Commas here often separate a list of features, so a heading is only ever turned into one of its synonyms."""
    natural = in_natural_order([heading, *synonyms])[0]
    return [natural if natural in synonyms else heading, *synonyms]


def _concepts(
    terms: Sequence[Term], source: str, types: Mapping[str, str | None], names: Callable[[Term], list[str]]
) -> list[Concept]:
    current = {term.id: term for term in terms if not term.obsolete}
    claims = Counter(xref for term in current.values() for xref in set(term.xrefs))

    @cache
    def branches(term_id: str) -> frozenset[str]:
        parents = current[term_id].is_a if term_id in current else []
        return frozenset(types.keys() & {term_id}).union(*map(branches, parents))

    concepts = []
    for term in current.values():
        tui = next((tui for branch, tui in types.items() if branch in branches(term.id)), None)
        usable = [name for name in names(term) if is_usable(name)]
        if tui and usable:
            codes = _exact_codes(xref for xref in term.xrefs if claims[xref] == 1)
            concept = Concept(term.id, tui, codes=codes, links={Link(parent, source) for parent in term.is_a})
            concept.add_names(usable, Code(source, term.id))
            concepts.append(concept)
    return concepts


def _exact_codes(xrefs: Iterable[str]) -> set[Code]:
    """Neither source says which cross-references are exact, so take those that are one-to-one."""
    values = defaultdict(set)
    for xref in xrefs:
        prefix, _, value = xref.partition(":")
        if prefix in _SOURCE_OF_PREFIX and re.fullmatch(r"[A-Z]?\d[\dA-Z.]*", value):
            values[_SOURCE_OF_PREFIX[prefix]].add(xref if prefix == "HP" else value)
    return {Code(source, *own) for source, own in values.items() if len(own) == 1}
