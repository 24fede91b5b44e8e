"""One concept for each drug: its salts, brands and RxNorm ingredient, and a concept for each combination."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from recipes.vocabulary.concept import DRUG_TYPES, Code, Concept, Link, Vocabulary, index, join
from recipes.vocabulary.drugs import DRUG_STEM
from recipes.vocabulary.names import is_chemical_notation, is_usable, key
from recipes.vocabulary.synonyms import Names, Rows

_SALT_WORDS = (
    "acetate|acetonide|anhydrous|axetil|benzoate|besilate|besylate|bisulfate|bitartrate|bromide|calcium|chloride|"
    "cilexetil|citrate|cypionate|decanoate|dihydrate|dihydrochloride|dimesylate|dipropionate|disodium|enanthate|"
    "etexilate|fumarate|furoate|gluconate|hcl|hemihydrate|hyclate|hydrobromide|hydrochloride|lactate|magnesium|malate|"
    "maleate|medoxomil|mesilate|mesylate|monohydrate|monohydrochloride|oxalate|palmitate|pamoate|phosphate|potassium|"
    "propionate|proxetil|sodium|succinate|sulfate|tartrate|tosylate|trihydrate|tromethamine|valerate|xinafoate"
)
_SALT = re.compile(rf"(?: (?:{_SALT_WORDS}))+$")
_MINERALS = re.compile(
    r"(?:alumin\w+|ammonium|barium|bismuth|calcium|copper|cupric|ferr\w+|iron|lithium|magnesium|potassium|silver|"
    r"sodium|zinc)\b"
)
_SEPARATOR = re.compile(r",? and |, | ?/ ?| with |(?<=[a-z])-(?=[A-Z][a-z])")
_NOT_A_DRUG = re.compile(r"extract|pollen|allergen|antigen|venom|strain|virus|\boil\b|preparation|[,(\d]")


class Sources(NamedTuple):
    current: Rows  # RxNorm's prescribable content, which lacks the ingredients that start with A
    older: Rows
    brands: Rows
    drugcentral: Rows
    substances: Rows  # the FDA's names of substances


class Drugs:
    """The vocabulary's drugs by their names."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.all = [concept for concept in vocabulary.values() if concept.type in DRUG_TYPES and concept.names]
        by_any = index(self.all, lambda drug: map(key, drug.names))
        self._by_key = {name: found[0] for name, found in by_any.items() if len(found) == 1}
        self._by_key |= {key(drug.name): drug for drug in reversed(self.all)}
        # Keys ignore a plural, which is all that tells Tetracycline from its class.
        self._by_heading = {drug.name.lower(): drug for drug in reversed(self.all)}

    def named(self, name: str) -> Concept | None:
        return self._by_heading.get(name.lower()) or self._by_key.get(key(name))

    def ingredient(self, name: str) -> Concept | None:
        """The drug with this name, or with this name less its salt."""
        return self.named(name) or (self.named(base) if (base := without_salt(name)) else None)

    def parts(self, name: str) -> frozenset[str]:
        """The ids of a combination's ingredients, if all are known: `amlodipine / benazepril` has two."""
        parts = _SEPARATOR.split(re.sub(r"(?i),? (?:drug )?combination$", "", name))
        found = [self.ingredient(part) for part in parts] if len(parts) > 1 else []
        ids = frozenset(drug.id for drug in found if drug)
        is_class = not any(drug and drug.code_in("DRUGBANK") for drug in found)  # `Antibiotics, Antineoplastic`
        return ids if len(ids) == len(parts) and not is_class else frozenset()


def without_salt(name: str) -> str | None:
    """`rosuvastatin` for `Rosuvastatin Calcium`. The salts of a mineral are drugs of their own."""
    base = _SALT.sub("", name.lower())
    return base if base != name.lower() and not _MINERALS.match(base) else None


def join_salts(vocabulary: Vocabulary, sources: Sources) -> None:
    """Fold a salt into its drug, unless RxNorm counts both as ingredients."""
    drugs, ingredients = Drugs(vocabulary), {row["name"].lower() for row in sources.current if row["tty"] == "IN"}
    survivors = {}
    for concept in vocabulary.values():
        if concept.names and concept.label in (None, "treatment") and not drugs.parts(concept.name):
            base = without_salt(concept.name)
            drug = drugs.named(base) if base else None
            if drug and drug is not concept and not without_salt(drug.name):
                if ingredients.issuperset([base, concept.name.lower()]):
                    concept.links.add(Link(drug.id))
                else:
                    survivors[concept.id] = drug
    join(vocabulary, survivors)


def join_combinations(vocabulary: Vocabulary) -> None:
    """Put each combination under its ingredients, and keep one concept for each set of them."""
    survivors: dict[str, Concept] = {}
    for parts, (first, *others) in _combinations(Drugs(vocabulary)).items():
        first.links |= set(map(Link, parts))
        for combination in (first, *others):  # the drug list gives Vicodin an action that neither ingredient has
            if not combination.id.startswith("MESH:D"):
                combination.links = {link for link in combination.links if link.source != "MSH"}
        survivors |= {other.id: first for other in others}
    join(vocabulary, survivors)


def _combinations(drugs: Drugs) -> dict[frozenset[str], list[Concept]]:
    def parts(drug: Concept) -> list[frozenset[str]]:
        # The drug list gives some single drugs the names of their combinations.
        trusted = [name for name, code in drug.names.items() if name == drug.name or code.source == "CONCH"]
        return [found for found in map(drugs.parts, trusted) if found and drug.id not in found][:1]

    def supplemented(drug: Concept) -> tuple[int, int]:
        return -sum(code.source == "CONCH" for code in drug.names.values()), -len(drug.names)

    # The supplement's names are those that notes use, so their concept keeps its id.
    return index(sorted(drugs.all, key=supplemented), parts)


def add_rxnorm(vocabulary: Vocabulary, names: Names, sources: Sources) -> None:
    _add_ingredients(vocabulary, names, sources)
    drugs = Drugs(vocabulary)
    combinations = {parts: found[0] for parts, found in _combinations(drugs).items()}
    _add_ingredient_codes(drugs, {drug.id for drug in combinations.values()}, sources)
    mixtures = {drugs.parts(row["name"]): row for row in (*sources.older, *sources.current) if row["tty"] == "MIN"}
    for row in sources.current:
        if row["tty"] == "PIN" and without_salt(row["name"]) and (drug := drugs.ingredient(row["name"])):
            names.add(drug, [row["name"]], _rxnorm_code(drug))
    for brand, ingredients in _brands(sources):
        found = [drugs.ingredient(name) for name in ingredients]
        parts = frozenset(drug.id for drug in found if drug)
        if not all(found) or len(parts) > 4 or names.is_ordinary(brand) or is_chemical_notation(brand):
            continue
        if len(parts) == 1:
            names.add(vocabulary[min(parts)], [brand], _rxnorm_code(vocabulary[min(parts)]))
            continue
        # The drug list files many a combination's brand under one of its ingredients.
        mistaken = [drug for drug in names.owners(brand) if drug.id in parts and key(drug.name) != key(brand)]
        if parts in mixtures and (names.is_free(brand) or mistaken):
            if parts not in combinations:
                combinations[parts] = _new_combination(vocabulary, names, parts, mixtures[parts])
            for drug in mistaken:
                drug.names = {name: code for name, code in drug.names.items() if key(name) != key(brand)}
            names.claim(combinations[parts], brand, Code("RXNORM", mixtures[parts]["rxcui"]))
    for parts, combination in combinations.items():
        if parts in mixtures:
            combination.codes.add(Code("RXNORM", mixtures[parts]["rxcui"]))
        if len(parts) == 2:
            first, second = sorted(vocabulary[part].name.lower() for part in parts)
            names.add(combination, [f"{first}/{second}", f"{second}/{first}"], Code("CONCH", ""))


def _rxnorm_code(drug: Concept) -> Code:
    return Code("RXNORM", drug.code_in("RXNORM") or "")


def _add_ingredients(vocabulary: Vocabulary, names: Names, sources: Sources) -> None:
    """Add the ingredients that have a brand of their own, or a drug name's ending: the others are mostly allergens."""
    brands = _complete_brands(sources.brands)
    branded = {ingredients[0] for ingredients in brands.values() if len(ingredients) == 1}
    drugs = Drugs(vocabulary)
    for row in sources.current:
        name = row["name"]
        if row["tty"] == "IN" and (name in branded or DRUG_STEM.search(name)) and not _NOT_A_DRUG.search(name):
            if names.is_free(name) and not drugs.ingredient(name):
                drug = vocabulary[f"RXNORM:{row['rxcui']}"] = Concept(f"RXNORM:{row['rxcui']}", "T121")
                names.claim(drug, name[0].upper() + name[1:], Code("RXNORM", row["rxcui"]))


def _add_ingredient_codes(drugs: Drugs, combinations: set[str], sources: Sources) -> None:
    """The newest source first; within one, a drug's preferred name before its others. No code goes to two drugs."""
    precise = {row["rxcui"] for row in (*sources.current, *sources.older) if row["tty"] != "IN"}
    central = [row for row in sources.drugcentral if row["id_type"] == "RXNORM" and row["id"] not in precise]
    counts = _grouped(central, "name")
    tables = [
        {row["name"].lower(): row["rxcui"] for row in sources.current if row["tty"] == "IN"},
        {row["name"].lower(): row["rxcui"] for row in sources.older if row["tty"] == "IN"},
        {name.lower(): rows[0]["id"] for name, rows in counts.items() if len(rows) == 1},
    ]
    taken = {drug.code_in("RXNORM") for drug in drugs.all}
    for only_preferred in (True, False):
        for table in tables if only_preferred else tables[:1]:
            for drug in drugs.all:
                if not drug.code_in("RXNORM") and drug.id not in combinations:
                    own = [drug.name] if only_preferred else drug.names
                    spellings = (spelling for name in own for spelling in (name.lower(), without_salt(name)))
                    codes = list(dict.fromkeys(table[name] for name in spellings if name in table))
                    if codes and codes[0] not in taken and (only_preferred or len(codes) == 1):
                        drug.codes.add(Code("RXNORM", codes[0]))
                        taken.add(codes[0])


def _new_combination(vocabulary: Vocabulary, names: Names, parts: frozenset[str], row: Mapping[str, str]) -> Concept:
    kind = max(vocabulary[part].type for part in parts)
    concept = vocabulary[f"RXNORM:{row['rxcui']}"] = Concept(
        f"RXNORM:{row['rxcui']}", kind, links=set(map(Link, parts))
    )
    names.claim(concept, row["name"].replace(" / ", "/").capitalize(), Code("RXNORM", row["rxcui"]))
    return concept


def _complete_brands(rows: Rows) -> dict[str, list[str]]:
    """The ingredients of each brand whose list is complete."""
    complete = _grouped((row for row in rows if row["lacks_an_A_ingredient"] == "0"), "brand")
    return {brand: [row["ingredient"] for row in own] for brand, own in complete.items()}


def _brands(sources: Sources) -> Iterator[tuple[str, list[str]]]:
    """Brands and their ingredients. The FDA's names restore those that RxNorm's copy lacks, and withdrawn ones."""
    brands = _complete_brands(sources.brands)
    yield from brands.items()
    stated = set(map(key, brands))
    american = {key(row["name"]): row["name"] for row in (*sources.older, *sources.current) if row["tty"] == "BN"}
    mixed = {key(row["brand"]) for row in sources.brands}
    single, components = defaultdict(list), defaultdict(list)
    for row in sources.substances:
        brand, is_component, _ = row["name"].partition(" COMPONENT ")
        if is_component:
            components[key(brand)].append(row["display_name"])
        elif row["type"] == "bn" and (key(brand) in american or row["display_name"].startswith("A")):
            single[brand].append(row["display_name"])
    for name, ingredients in components.items():
        if name in american and name not in stated and len(set(ingredients)) > 1:
            yield american[name], ingredients
    for brand, ingredients in single.items():
        if key(brand) not in mixed and key(brand) not in components and len(ingredients) == 1 and is_usable(brand):
            yield american.get(key(brand), brand.title()), ingredients


def _grouped(rows: Iterable[Mapping[str, str]], column: str) -> dict[str, list[Mapping[str, str]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups
