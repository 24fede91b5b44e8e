"""Add further sources' names to the concepts that the vocabulary has: MeSH's entry terms, lay names, CDISC's terms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from recipes.vocabulary.concept import DRUG_TYPES, Code, Concept, Link, Vocabulary, index
from recipes.vocabulary.names import in_natural_order, is_chemical_notation, is_short_acronym, is_usable, key, word_set
from recipes.vocabulary.table import read_rows

Rows = Sequence[Mapping[str, str]]

REFUSED = Path(__file__).with_name("refused-names.txt")

_ANATOMY = ("T017", "T022", "T023", "T024", "T029", "T030")
_LAY_SOURCES = ("MPlusHealthTopics", "NHLBI", "NIDDK", "NINDS")
_LABORATORY_TESTS = "MESH:D019411"


class Names:
    """Who has which name. A later source adds only names that no concept has, so it never takes a mention away."""

    def __init__(self, vocabulary: Vocabulary, ordinary_words: set[str]) -> None:
        self._owners = index(vocabulary.values(), lambda concept: map(key, concept.names))
        self._word_sets = {word_set(name): concept for concept in vocabulary.values() for name in concept.names}
        self._refused = {name for concept in vocabulary.values() for name in concept.refused}
        self._refused |= {key(name) for _, (names,) in read_rows(REFUSED) for name in names.split("|")}
        self._ordinary = set(map(key, ordinary_words))

    def owners(self, name: str) -> list[Concept]:
        return self._owners.get(key(name), [])

    def only_owner(self, name: str, label: str) -> Concept | None:
        owners = [concept for concept in self.owners(name) if concept.label == label]
        return owners[0] if len(owners) == 1 else None

    def is_ordinary(self, name: str) -> bool:
        """Whether all its words are everyday ones, as in the brands `Choice` and `Mineral Ice`."""
        return self._ordinary.issuperset(re.findall("[a-z]+", key(name)))

    def is_free(self, name: str) -> bool:
        if self.owners(name) or key(name) in self._refused or not is_usable(name) or is_short_acronym(name):
            return False
        return " " in key(name) or not self.is_ordinary(name)

    def add(self, concept: Concept, names: Iterable[str], code: Code) -> None:
        """Give the concept those of the names that are free."""
        for name in names:
            if self.is_free(name) and self._word_sets.get(word_set(name), concept) is concept:
                self.claim(concept, name, code)

    def claim(self, concept: Concept, name: str, code: Code) -> None:
        concept.add_names([name], code)
        self._owners.setdefault(key(name), []).append(concept)


def add_entry_terms(vocabulary: Vocabulary, names: Names, rows: Rows) -> None:
    """MeSH's terms for a descriptor's other concepts. Many are narrower, so they add names and merge nothing."""
    terms = defaultdict(list)
    for row in rows:
        terms[row["DescriptorUI"]].append(row)
    for code, own in terms.items():
        concept = vocabulary.get(f"MESH:{code}")
        if concept and concept.names and (concept.label or concept.type in _ANATOMY):
            stated = {word_set(row["TermName"]) for row in own if row["IsPermutedTermYN"] == "N"}
            found = [
                name
                for name in in_natural_order([row["TermName"] for row in own])
                if word_set(name) in stated and ", " not in name and "(" not in name
            ]
            if concept.type in DRUG_TYPES:  # its other concepts are mostly foreign brands, isomers and maker's codes
                found = [name for name in found if not (is_chemical_notation(name) or names.is_ordinary(name))]
                found = [name for name in found if name.isalpha() or not concept.code_in("DRUGBANK")]
            names.add(concept, found, Code("MSH", code))


def add_lay_names(names: Names, topics: Rows) -> None:
    """The other names of the health topics that the National Institutes of Health write for patients."""
    for topic in topics:
        concept = names.only_owner(topic["name"], "problem")
        if concept and topic["source"] in _LAY_SOURCES:
            synonyms = (name.strip() for name in topic["synonyms"].split("|") if not re.search(r"[,(/]| and ", name))
            names.add(concept, filter(None, synonyms), Code("MEDQUAD", ""))


def add_laboratory_tests(vocabulary: Vocabulary, names: Names, terms: Rows) -> None:
    """CDISC's tests of one analyte. `Ceruloplasmin` may be a substance too, and `ceruloplasmin level` never is."""
    for term in terms:
        if term["codelist"] != "Laboratory Test Name" or "/" in term["value"]:
            continue
        official, code = term["nci_preferred"], Code("NCI", term["code"])
        analytes = [name for name in _cdisc_names(term) if len(name.split()) <= 4 and not is_chemical_notation(name)]
        known = (names.only_owner(name, "test") for name in (official, term["value"], f"{term['value']} level"))
        concept = next(filter(None, known), None)
        if not concept:
            if not (analytes and official.endswith(" Measurement") and names.is_free(official)):
                continue
            concept = Concept(f"NCI:{term['code']}", "T059", links={Link(_LABORATORY_TESTS)})
            vocabulary[concept.id] = concept
            names.claim(concept, official, code)
            names.add(concept, [f"{analytes[0]} level"], Code("CONCH", ""))
        names.add(concept, (name for name in analytes if not names.is_ordinary(name)), code)


def add_body_sites(vocabulary: Vocabulary, names: Names, terms: Rows) -> None:
    """CDISC's anatomical locations that the vocabulary lacks."""
    for term in terms:
        if term["codelist"] == "Anatomical Location" and not re.search("[,(/]", term["nci_preferred"]):
            found = [term["nci_preferred"], *(name.lower() for name in _cdisc_names(term) if " " in name)]
            if names.is_free(found[0]) and not any(map(names.owners, found)):
                concept = vocabulary[f"NCI:{term['code']}"] = Concept(f"NCI:{term['code']}", "T023")
                names.add(concept, found, Code("NCI", term["code"]))


def _cdisc_names(term: Mapping[str, str]) -> list[str]:
    written = dict.fromkeys([term["value"], *term["synonyms"].split("; ")])
    return [name for name in written if name and not re.search("[,(/]", name)]
