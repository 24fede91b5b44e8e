"""The record that every step of the recipe reads and writes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from recipes.vocabulary.semantic_types import LABELS

Key = TypeVar("Key", bound=Hashable)

OURS = "CONCH"  # the source of whatever the project adds
DRUG_TYPES = ("T121", "T195")


class Code(NamedTuple):
    """The SAB and CODE columns of MRCONSO."""

    source: str
    value: str


class Link(NamedTuple):
    """An is-a link to a parent, and the source that states it."""

    parent: str
    source: str = OURS


@dataclass
class Concept:
    id: str
    type: str
    names: dict[str, Code] = field(default_factory=dict)
    """Each name with the source that gave it, the preferred name first."""
    codes: set[Code] = field(default_factory=set)
    """Codes that mean exactly this concept."""
    links: set[Link] = field(default_factory=set)
    suppressed: set[Link] = field(default_factory=set)
    """The sources' links that we would not walk. They are shipped all the same, marked as suppressed."""
    refused: set[str] = field(default_factory=set)
    """The keys of names that the supplement removed, which no later step may add back."""

    @property
    def parents(self) -> set[str]:
        return {link.parent for link in self.links}

    @property
    def name(self) -> str:
        return next(iter(self.names))

    @property
    def label(self) -> str | None:
        return LABELS.get(self.type)

    def add_names(self, names: Iterable[str], code: Code) -> None:
        """Add the names that would match something new: capitals count only in an all-capital name."""
        known = {name if name.isupper() else name.lower() for name in self.names}
        for name in names:
            spelling = name if name.isupper() else name.lower()
            if spelling not in known:
                known.add(spelling)
                self.names[name] = code
        self.codes.add(code)

    def code_in(self, source: str) -> str | None:
        return min((code.value for code in self.codes if code.source == source), default=None)


Vocabulary = dict[str, Concept]


def join(vocabulary: Vocabulary, survivors: Mapping[str, Concept]) -> None:
    """Fold each duplicate, given by its id, into its survivor. The id lives on as one of the survivor's codes."""
    for duplicate_id, survivor in survivors.items():
        duplicate = vocabulary.pop(duplicate_id)
        for name, code in duplicate.names.items():
            survivor.add_names([name], code)
        survivor.codes |= duplicate.codes | {own_code(duplicate_id)}
        survivor.links |= duplicate.links
        survivor.refused |= duplicate.refused
    for concept in vocabulary.values():
        moved = (
            Link(survivors[parent].id if parent in survivors else parent, source) for parent, source in concept.links
        )
        concept.links = {link for link in moved if link.parent != concept.id}


def own_code(concept_id: str) -> Code:
    """The code that an id is made from: MESH:D003920 is MSH's D003920."""
    prefix, _, value = concept_id.partition(":")
    source = {"MESH": "MSH", "HP": "HPO"}.get(prefix, prefix)
    return Code(source, concept_id if prefix in ("HP", "MONDO") else value)


def index(concepts: Iterable[Concept], keys: Callable[[Concept], Iterable[Key]]) -> dict[Key, list[Concept]]:
    """Group concepts, in their given order, under each of their keys."""
    groups = defaultdict(list)
    for concept in concepts:
        for key in dict.fromkeys(keys(concept)):
            groups[key].append(concept)
    return dict(groups)
