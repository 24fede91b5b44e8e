"""The labels and concepts that a user wants to see."""

from collections.abc import Collection, Sequence

from conch_tools.errors import UsageError
from conch_tools.index.file import Concept, Index
from conch_tools.index.semantic_types import expand_types
from conch_tools.linking.settings import LinkSettings
from conch_tools.reporting import warn


class ConceptFilter:
    def __init__(self, index: Index, settings: LinkSettings) -> None:
        self.labels = {label.casefold() for label in settings.labels}
        self._types = expand_types(settings.types)
        self._sources = {source.upper() for source in settings.sources}
        self._below = index.hierarchy.at_or_below(_roots(index, settings.under)) if settings.under else None
        self.restricts_concepts = bool(self._types or self._sources)
        _warn_of_unknown("label", settings.labels, index.settings["labels"])
        _warn_of_unknown("source", settings.sources, index.settings["sources"])
        if settings.under and not len(index.hierarchy):
            warn("the index has no hierarchy, so --under keeps only those very concepts; build it with MRREL.RRF")

    def allows(self, concept: Concept) -> bool:
        """Whether it may be linked to."""
        if self._types and self._types.isdisjoint(concept.types):
            return False
        return not self._sources or not self._sources.isdisjoint(map(str.upper, concept.sources))

    def keeps(self, label: str | None, concept: Concept | None) -> bool:
        """Whether a mention is wanted, once it is linked."""
        if self.labels and (label or "").casefold() not in self.labels:
            return False
        if concept is None:
            return self._below is None and not self.restricts_concepts
        return self._below is None or concept.number in self._below


def _roots(index: Index, identifiers: Sequence[str]) -> list[int]:
    roots = []
    for identifier in identifiers:
        found = index.with_id_or_code(identifier)
        if not found:
            raise UsageError(f"--under: no concept has the id or code {identifier}; look it up with conch-index --find")
        roots += [concept.number for concept in found]
    return roots


def _warn_of_unknown(kind: str, asked: Sequence[str], known: Collection[str]) -> None:
    for name in asked:
        if name.casefold() not in map(str.casefold, known):
            warn(f"no concept of the index has the {kind} {name}; there are {', '.join(filter(None, known))}")
