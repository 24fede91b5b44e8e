"""Turn MeSH descriptors into concepts, typed by their places in the MeSH trees."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from recipes.vocabulary.concept import Code, Concept, Link, Vocabulary
from recipes.vocabulary.names import in_natural_order, is_chemical_notation, is_usable
from recipes.vocabulary.semantic_types import LABELS
from recipes.vocabulary.table import read_rows

TYPE_RULES = Path(__file__).with_name("mesh_types.tsv")


class Record(NamedTuple):
    code: str
    names: list[str]
    places: list[str]
    """A descriptor's tree numbers, or the codes of the descriptors that a supplementary record is filed under."""

    @property
    def id(self) -> str:
        return f"MESH:{self.code}"

    def is_under(self, *branches: str) -> bool:
        return any(place.startswith(branches) for place in self.places)


def read_records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    for line in lines:
        code, heading, synonyms, places, *_ = line.split("\t")
        yield Record(code, [heading, *filter(None, synonyms.split("|"))], list(filter(None, places.split(separator))))


def read_type_rules(path: Path, descriptors: Iterable[Record]) -> dict[str, str]:
    """Map branches to types. The table gives a branch as a tree number, or as a heading for all of its numbers."""
    places = {descriptor.names[0]: descriptor.places for descriptor in descriptors}
    numbers = {branch for own in places.values() for place in own for branch in _branches(place)}
    rules, unknown = {}, []
    for _, (tui, branches) in read_rows(path):
        for branch in branches.split("|"):
            if branch in places or branch in numbers:
                rules.update(dict.fromkeys(places.get(branch, [branch]), tui))
            else:
                unknown.append(branch)
    if unknown:
        raise ValueError(f"{path.name}: not in MeSH: {'|'.join(unknown)}")
    return rules


def semantic_type(places: Iterable[str], rules: Mapping[str, str]) -> str:
    """Each place takes the rule of its deepest branch; then a labelled type beats an unlabelled one."""
    types = [next(rules[branch] for branch in _branches(place) if branch in rules) for place in sorted(places)]
    return next((tui for tui in LABELS if tui in types), types[0] if types else "T032")


def concepts(descriptors: Sequence[Record], rules: Mapping[str, str]) -> Vocabulary:
    at = {place: descriptor.id for descriptor in descriptors for place in descriptor.places}
    vocabulary = {}
    for descriptor in descriptors:
        concept = Concept(descriptor.id, semantic_type(descriptor.places, rules))
        names = [name for name in in_natural_order(descriptor.names) if is_usable(name)]
        if descriptor.is_under("D"):
            names = [name for name in names if not is_chemical_notation(name)]
        concept.add_names(names, Code("MSH", descriptor.code))
        above = (place.rpartition(".")[0] for place in descriptor.places)
        concept.links = {Link(at[place], "MSH") for place in above if place in at}
        vocabulary[concept.id] = concept
    return vocabulary


def _branches(place: str) -> Iterator[str]:
    """C04.557.337, C04.557, C04, C."""
    branch = place
    while branch:
        yield branch
        branch = branch.rpartition(".")[0]
    yield place[0]
