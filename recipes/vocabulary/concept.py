"""The record that every step of the recipe reads and writes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from recipes.vocabulary.semantic_types import LABELS

Key = TypeVar("Key", bound=Hashable)


class Code(NamedTuple):
    """The SAB and CODE columns of MRCONSO."""

    source: str
    value: str


@dataclass
class Concept:
    id: str
    type: str
    names: dict[str, Code] = field(default_factory=dict)
    """Each name with the source that gave it, the preferred name first."""
    codes: set[Code] = field(default_factory=set)
    """Codes that mean exactly this concept."""
    parents: set[str] = field(default_factory=set)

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


Vocabulary = dict[str, Concept]


def index(concepts: Iterable[Concept], keys: Callable[[Concept], Iterable[Key]]) -> dict[Key, list[Concept]]:
    """Group concepts, in their given order, under each of their keys."""
    groups = defaultdict(list)
    for concept in concepts:
        for key in dict.fromkeys(keys(concept)):
            groups[key].append(concept)
    return dict(groups)
