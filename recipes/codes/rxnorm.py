"""Compiles the names of drugs, salts and brands, each with its RxNorm ingredients; and vaccines' trade names."""

import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from conch_tools.linking.coding.drugs import (
    AS_VACCINE,
    CUE,
    LONGEST,
    OF_DRUG,
    OF_VACCINE,
    RXCUI,
    UNCODED,
    VACCINE_NAME,
    concept_key,
    key_of,
)
from conch_tools.linking.coding.tables import keys_of
from conch_tools.text.casing import ordinary_words
from recipes.codes.saving import save_table
from recipes.codes.sources import read_rows

Ingredients = tuple[str, ...]

_MOST_WORDS = 5
_AMOUNT = re.compile(r"^(?:[\d.]+ [A-Z]+ |[A-Z]+\d+ )+")  # `12 HR`, or an application's number
_STRENGTH = re.compile(r" [\d.]+ [A-Z%].*")
_COMPONENT = re.compile(r".+ COMPONENT OF (.+)|(.+) COMPONENT .+")


class Names:
    """From names to ingredients. The first source to give a name keeps it."""

    def __init__(self) -> None:
        self.ingredients: dict[str, Ingredients] = {}
        self._salts = keys_of("salt")

    def add(self, name: str, ingredients: Iterable[str]) -> None:
        if own := tuple(sorted(set(ingredients))):
            self.ingredients.setdefault(key_of(name), own)

    def find(self, name: str) -> Ingredients:
        """The ingredients of a name or, failing that, of the name without its salt."""
        keys = key_of(name).split()
        while " ".join(keys) not in self.ingredients and len(keys) > 1 and keys[-1] in self._salts:
            keys.pop()
        return self.ingredients.get(" ".join(keys), ())

    def find_all(self, names: Iterable[str]) -> Ingredients:
        """An ingredient without a code stays in the list, so that its combination gets no code of a part."""
        return tuple(sorted({own for name in names for own in self.find(name) or [UNCODED + key_of(name)]}))


def compile_rxnorm(folder: Path, out: Path) -> None:
    current = read_rows(folder, "rxnorm-2025-concepts-noA.tsv")
    listed = {row["rxcui"] for row in current}
    old = [row for row in read_rows(folder, "rxnorm-old-medxn.tsv") if row["rxcui"] not in listed]
    names, concepts = Names(), dict[str, list[str]]()

    def add_concept(rxcui: str, name: str, ingredients: Ingredients) -> None:
        concepts.setdefault(concept_key(ingredients), [rxcui, name])
        names.add(name, ingredients)

    for row in _of_type(current, "IN"):
        add_concept(row["rxcui"], row["name"], (row["rxcui"],))
    for row, ingredient in _salts(current, read_rows(folder, "rxnorm-2025-links-noA.tsv")):
        names.add(row["name"], [ingredient])
    for row in _of_type(old, "IN"):
        add_concept(row["rxcui"], row["name"], (row["rxcui"],))
    identifiers = read_rows(folder, "drugcentral-2016-ids.tsv")
    rxcuis = Counter(row["name"] for row in identifiers if row["id_type"] == "RXNORM")
    for row in identifiers:
        if row["id_type"] == "RXNORM" and not names.find(row["name"]):
            if known := concepts.get(concept_key([row["id"]])):
                names.add(row["name"], known[:1])
            elif rxcuis[row["name"]] == 1 and row["id"] not in listed:
                add_concept(row["id"], row["name"], (row["id"],))
    for row in _of_type([*current, *old], "PIN"):
        names.add(row["name"], names.find(row["name"]))
    for row in _of_type([*current, *old], "MIN"):
        add_concept(row["rxcui"], row["name"], names.find_all(row["name"].split(" / ")))
    products = {row["rxcui"]: _product(row["name"], names) for row in _of_type(current, "SCD", "SBD")}
    generic = set(names.ingredients)
    _add_brands(current, products, names)
    substances = read_rows(folder, "fda-unii-names.tsv")
    _add_substances(substances, current, identifiers, names)
    _add_short_names(names, generic)
    for key in (
        _everyday_words(folder.parent) - generic - {key_of(row["name"]) for row in substances if row["type"] == "of"}
    ):
        names.ingredients.pop(key, None)

    records: dict[str, Any] = dict(concepts)
    for key, ingredients in names.ingredients.items():
        first, *rest = key.split() or [""]
        if len(rest) < _MOST_WORDS and len(key) > 2:
            records[key], records[CUE + cue_of(key)] = ingredients, OF_DRUG
            records[LONGEST + first] = max(records.get(LONGEST + first, 0), len(rest) + 1)
    for row in [*current, *old]:
        if ingredients := products.get(row["rxcui"]) or names.ingredients.get(key_of(row["name"]), ()):
            records[RXCUI + row["rxcui"]] = ingredients
    for key, vaccine in _vaccines(folder):
        records[VACCINE_NAME + key] = vaccine
        if not key.isdigit():
            records[CUE + cue_of(key)] = OF_VACCINE
    save_table(out, {}, records)


def cue_of(key: str) -> str:
    """The word of a name that other phrases are least likely to have: the longest that is no filler, form or number."""
    words = key.removesuffix(AS_VACCINE).split()
    return max(words, key=lambda word: (word not in _common_words(), not word.isdigit(), len(word)))


@cache
def _common_words() -> frozenset[str]:
    return keys_of("filler") | keys_of("form") | keys_of("site") | keys_of("modifier")


def _of_type(rows: Iterable[dict[str, str]], *types: str) -> Iterator[dict[str, str]]:
    return (row for row in rows if row["tty"] in types)


def _salts(concepts: list[dict[str, str]], links: list[dict[str, str]]) -> Iterator[tuple[dict[str, str], str]]:
    """Each precise ingredient with the ingredient that shares its components."""
    ingredient_of = {link["child"]: link["parent"] for link in links if link["parent_tty"] == "IN"}
    component_of = {link["parent"]: link["child"] for link in links if link["parent_tty"] == "PIN"}
    for row in _of_type(concepts, "PIN"):
        if ingredient := ingredient_of.get(component_of.get(row["rxcui"], "")):
            yield row, ingredient


def _product(name: str, names: Names) -> Ingredients:
    """From its name, which has the ingredients that the source's links lack."""
    return names.find_all(_STRENGTH.sub("", part) for part in _AMOUNT.sub("", name).split(" / "))


def _add_brands(concepts: list[dict[str, str]], products: dict[str, Ingredients], names: Names) -> None:
    """A brand whose products differ in their ingredients gets no code."""
    brands = defaultdict(set)
    for row in _of_type(concepts, "SBD"):
        brands[row["name"].rpartition("[")[2].rstrip("]")].add(products[row["rxcui"]])
    for brand, kinds in brands.items():
        names.add(brand, min(kinds) if len(kinds) == 1 else [UNCODED, UNCODED + key_of(brand)])


def _add_substances(
    rows: list[dict[str, str]], concepts: list[dict[str, str]], identifiers: list[dict[str, str]], names: Names
) -> None:
    """The FDA's official names and brands and, for a drug, its other names."""
    by_unii = {row["unii"]: found for row in concepts if row["unii"] and (found := names.find(row["name"]))}
    drugs = {own for row in identifiers for own in names.find(row["name"])}
    branded = {row["unii"] for row in rows if row["type"] == "bn"}
    named, components = defaultdict[str, set[Ingredients]](set), defaultdict[str, set[str]](set)
    for row in rows:
        name, substance = row["name"], row["display_name"]
        found = by_unii.get(row["unii"]) or names.find(substance)
        if combination := _COMPONENT.fullmatch(name):
            components[combination[1] or combination[2]].update(found or names.find_all([substance]))
        elif not found:
            if row["unii"] in branded and row["type"] != "cn" and substance.startswith("A"):
                named[name].add((UNCODED + key_of(substance),))
        elif row["type"] != "cn" or (drugs.issuperset(found) and re.fullmatch(r"[A-Z]{6,}(?: [A-Z]{3,})?", name)):
            named[name].add(found)
    for name, kinds in named.items():
        if len(kinds) == 1 and name.lower() not in ordinary_words() and len(components.get(name, ())) < 2:
            names.add(name, min(kinds))
    for name, ingredients in components.items():
        if len(ingredients) > 1:
            names.add(name, ingredients)


def _everyday_words(data: Path) -> set[str]:
    """The words that prose writes mostly in lower case. Some are brands too, such as Program and Tucks."""
    counts = Counter[str]()
    for name in "medquad", "mtsamples":
        with gzip.open(data / "text" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            for line in lines:
                counts.update(re.findall("[A-Za-z]+", json.loads(line)["text"]))
    return {key_of(word) for word, count in counts.items() if word.islower() and count > counts[word.title()] + 1}


def _add_short_names(names: Names, generic: set[str]) -> None:
    """`Toprol` for Toprol-XL."""
    forms, short = keys_of("form"), defaultdict(set)
    for key, ingredients in names.ingredients.items():
        first, *rest = key.split() or [""]
        if rest and len(first) > 4 and key not in generic and forms.issuperset(rest):
            short[first].add(ingredients)
    for name, kinds in short.items():
        if len(kinds) == 1:
            names.add(name, min(kinds))


def _vaccines(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Each CVX code, the names of combinations such as DTaP-IPV, and the trade names that stand for one code."""
    titles = {row["cvx"]: row["short"] for row in read_rows(folder, "cvx.tsv")}
    codes = defaultdict(set, {code: {code} for code in titles})
    for code, title in titles.items():
        if re.fullmatch(r"[\w ]+(?:-[A-Za-z][\w ]+)+", title):
            codes[key_of(title)].add(code)
    for row in read_rows(folder, "cvx-trade-names.tsv"):
        codes[key_of(row["name"])].add(row["cvx"])
    for key, own in codes.items():
        if len(own) == 1 and min(own) in titles:
            yield key, [min(own), titles[min(own)]]
