"""Mark which substances are drugs, and give them their brand names and ingredients."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recipes.vocabulary.concept import DRUG_TYPES, Code, Concept, Link, Vocabulary, index
from recipes.vocabulary.mesh import Record
from recipes.vocabulary.names import is_chemical_notation, is_usable, key, slug, words

_DRUG_COMBINATIONS = "D004338"
_THERAPEUTIC_USES = "D27.505.954"
_ANTIBACTERIALS = "D27.505.954.122.085"
# DrugBank also lists foods, allergens and laboratory ligands. The endings of nonproprietary names tell its drugs apart.
DRUG_STEM = re.compile(
    r"(mab|nib|vir|vudine|cept|tide|pril|sartan|olol|alol|dipine|statin|azole|cillin|mycin|micin|cycline|oxacin|penem"
    r"|caine|azepam|azolam|parin|xaban|gatran|irudin|grel|gliptin|gliflozin|glitazone|glinide|setron|triptan|gepant"
    r"|tidine|lukast|terol|tropium|sone|olone|onide|dronate|platin|taxel|rubicin|tecan|citabine|parib|ciclib|lisib"
    r"|limus|imod|afil|prost|osin|fenac|profen|coxib|oxetine|apine|idone|azine|amine|curium|curonium|flurane|fentanil"
    r"|relin|relix|stim|poetin|fungin|vaptan|entan|thiazide|semide|racetam|barbital|lutamide|fibrate|astine|adine)\b"
    r"|^cef|vaccine$"
)
_ANTIBIOTIC_STEM = re.compile(r"(cillin|thromycin|micin|cycline|oxacin|penem)\b|^ce(f|ph)")
_FOREIGN_ENDING = re.compile(r"(um|[aoeu])$")


@dataclass(frozen=True)
class Entry:
    name: str
    variants: Sequence[str] = ()
    drugbank: str | None = None
    action: str | None = None
    """The list's `mesh_id`: one of the substance's MeSH pharmacological actions, if it has any."""
    has_leaflet: bool = False
    """Whether MedlinePlus or the NHS tells patients about it."""
    has_article: bool = False


def read_entries(dictionary: Mapping[str, Any]) -> Iterator[Entry]:
    variants = defaultdict(list)
    for variant, (canonical,) in dictionary["drug_variant_to_canonical"].items():
        variants[canonical].append(variant)
    for canonical, data in sorted(dictionary["drug_canonical_to_data"].items()):
        yield Entry(
            re.sub(r" \(.*\)$", "", data.get("name", canonical)),
            sorted(variants[canonical]),
            data.get("drugbank_id"),
            data.get("mesh_id"),
            "medline_plus_id" in data or "nhs_url" in data,
            "wikipedia_url" in data,
        )


def add_drugs(
    vocabulary: Vocabulary,
    entries: Iterable[Entry],
    descriptors: Mapping[str, Record],
    supplementary: Sequence[Record],
    ordinary_words: set[str],
) -> None:
    """Join each entry by name to a MeSH substance, or add it if it is a drug; then add the combinations."""
    substances = [vocabulary[record.id] for record in descriptors.values() if record.is_under("D")]
    by_name = {own: found[0] for own, found in index(substances, _name_keys).items() if len(found) == 1}
    # Keys ignore a plural, which is all that tells Tetracycline from its class.
    by_heading = {concept.name.lower(): concept for concept in substances if concept.names}
    by_name |= {key(heading): by_heading[heading] for heading in sorted(by_heading, reverse=True)}
    supplementary_codes = {record.names[0].lower(): record.code for record in supplementary}
    combinations, brands = [], []
    for entry in entries:
        concept = by_heading.get(entry.name.lower()) or by_name.get(key(entry.name))
        action = descriptors.get(entry.action or "")
        if action and not (action.is_under("D27.505") and vocabulary[action.id].label):
            action = None
        if _is_drug(entry, action):
            if not concept and _ingredient_names(entry.name):
                combinations.append(entry)
                continue
            concept = concept or _new_drug(vocabulary, entry, supplementary_codes.get(entry.name.lower()))
            by_name.setdefault(key(entry.name), concept)
            _mark_as_drug(concept, entry, action)
        if concept and entry.drugbank:
            concept.codes.add(Code("DRUGBANK", entry.drugbank))
        if concept and concept.label:
            brands.append((concept, entry))
    for concept, entry in brands:
        _add_variants(concept, entry, by_name, ordinary_words)
    drugs = [concept for concept in vocabulary.values() if concept.type in DRUG_TYPES]
    ingredients = {own: found[0] for own, found in index(drugs, _name_keys).items()} | by_name
    by_ingredients = _mesh_combinations(vocabulary, descriptors, supplementary)
    for entry in combinations:
        parts = [ingredients.get(key(name)) for name in _ingredient_names(entry.name)]
        ids = frozenset(part.id for part in parts if part)
        if len(ids) < len(parts):
            concept = _new_drug(vocabulary, entry, None)
        else:
            concept = by_ingredients.get(ids) or by_ingredients.setdefault(ids, _new_drug(vocabulary, entry, None))
        concept.links |= set(map(Link, ids))
        _mark_as_drug(concept, entry, None)
        _add_variants(concept, entry, by_name, ordinary_words)


def _name_keys(concept: Concept) -> Iterator[str]:
    return map(key, concept.names)


def _is_drug(entry: Entry, action: Record | None) -> bool:
    if not is_usable(entry.name) or is_chemical_notation(entry.name):
        return False
    if entry.has_leaflet or entry.has_article:
        return True
    if action:
        return bool(entry.drugbank) or action.is_under(_THERAPEUTIC_USES)
    name = entry.name.lower()
    return bool(entry.drugbank and not entry.action and re.fullmatch("[a-z ]+", name) and DRUG_STEM.search(name))


def _new_drug(vocabulary: Vocabulary, entry: Entry, supplementary_code: str | None) -> Concept:
    if entry.drugbank:
        concept_id, code = f"DRUGBANK:{entry.drugbank}", Code("DRUGBANK", entry.drugbank)
    elif supplementary_code:
        concept_id, code = f"MESH:{supplementary_code}", Code("MSH", supplementary_code)
    else:
        concept_id, code = f"CONCH:{slug(entry.name)}", Code("CONCH", slug(entry.name))
    concept = vocabulary.setdefault(concept_id, Concept(concept_id, "T121"))
    concept.add_names([entry.name], code)
    if supplementary_code:
        concept.codes.add(Code("MSH", supplementary_code))
    return concept


def _mark_as_drug(concept: Concept, entry: Entry, action: Record | None) -> None:
    if (action and action.is_under(_ANTIBACTERIALS)) or _ANTIBIOTIC_STEM.search(entry.name.lower()):
        concept.type = "T195"
    elif not concept.label:
        concept.type = "T121"
    if action and entry.drugbank and not concept.id.startswith("MESH:D"):  # MeSH itself gives a descriptor's actions
        concept.links.add(Link(action.id, "MSH"))


def _add_variants(concept: Concept, entry: Entry, by_name: Mapping[str, Concept], ordinary_words: set[str]) -> None:
    own_stem = _FOREIGN_ENDING.sub("", entry.name.lower())
    names = [
        name
        for name in entry.variants
        if len(name) > 3
        and re.fullmatch(r"[a-z][a-z0-9 /-]+", name)
        and is_usable(name)
        and not is_chemical_notation(name)
        and _FOREIGN_ENDING.sub("", name) != own_stem
        and by_name.get(key(name), concept) is concept
        and (_is_class(concept, entry) or not ordinary_words.issuperset(re.findall("[a-z]+", name)))
    ]
    code = Code("DRUGBANK", entry.drugbank) if entry.drugbank else next(iter(concept.names.values()), None)
    if code:
        concept.add_names([entry.name, *names], code)


def _is_class(concept: Concept, entry: Entry) -> bool:
    """MeSH's own synonyms for a class, such as "antibiotics", are common words and mean just that."""
    return not entry.drugbank and concept.id == f"MESH:{entry.action}"


def _ingredient_names(name: str) -> list[str]:
    parts = re.split(r",? and |, |/", name)
    return parts if len(parts) > 1 and re.search(" and |/", name) else []


def _mesh_combinations(
    vocabulary: Vocabulary, descriptors: Mapping[str, Record], supplementary: Iterable[Record]
) -> dict[frozenset[str], Concept]:
    """Add the supplementary records that combine named drugs, and index all of MeSH's combinations by ingredients."""
    combinations: dict[frozenset[str], Concept] = {}
    for record in descriptors.values():
        if record.is_under("D26.310."):
            concept = vocabulary[record.id]
            combinations[frozenset(concept.parents - {f"MESH:{_DRUG_COMBINATIONS}"})] = concept
    for record in supplementary:
        if _DRUG_COMBINATIONS not in record.places:
            continue
        ids = frozenset(f"MESH:{code}" for code in record.places if code != _DRUG_COMBINATIONS)
        parts = [vocabulary.get(part) for part in ids]
        spelt_out = set(words(record.names[0])) - {"drug", "combination", "and"}
        named = {word for part in parts if part and part.label and part.names for word in words(part.name)}
        if len(ids) > 1 and spelt_out == named and ids not in combinations and is_usable(record.names[0]):
            concept = vocabulary.setdefault(record.id, Concept(record.id, "T121"))
            concept.add_names(filter(is_usable, record.names), Code("MSH", record.code))
            concept.links |= set(map(Link, ids))
            combinations[ids] = concept
    return combinations
