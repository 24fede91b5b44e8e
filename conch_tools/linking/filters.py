"""The labels and concepts that a user wants to see."""

from collections.abc import Collection, Sequence

from conch_tools.index.file import Concept, Index
from conch_tools.index.semantic_types import expand_types
from conch_tools.linking.settings import LinkSettings
from conch_tools.reporting import warn


class ConceptFilter:
    def __init__(self, index: Index, settings: LinkSettings) -> None:
        self.labels = {label.casefold() for label in settings.labels}
        self._types = expand_types(settings.types)
        self._sources = {source.upper() for source in settings.sources}
        self._below = index.branches(settings.under, "--under") if settings.under else None
        self._left_out = index.branches(settings.not_under, "--not-under") if settings.not_under else set()
        self.restricts_concepts = bool(self._types or self._sources)
        self.drops_mentions = bool(self.labels or self.restricts_concepts or settings.under or settings.not_under)
        _warn_of_unknown("label", settings.labels, index.settings["labels"])
        _warn_of_unknown("source", settings.sources, index.settings["sources"])
        if (settings.under or settings.not_under) and not len(index.hierarchy):
            effect = "--under keeps" if settings.under else "--not-under leaves out"
            warn(f"the index has no hierarchy, so {effect} only those very concepts; build it with MRREL.RRF")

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
        return (self._below is None or concept.number in self._below) and concept.number not in self._left_out


def _warn_of_unknown(kind: str, asked: Sequence[str], known: Collection[str]) -> None:
    for name in asked:
        if name.casefold() not in map(str.casefold, known):
            warn(f"no concept of the index has the {kind} {name}; there are {', '.join(filter(None, known))}")
