"""The names and parents of a terminology's concepts, as the tuning of vectors needs them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from conch_tools.errors import InputError
from conch_tools.index.names import is_acronym, without_clutter
from conch_tools.index.semantic_types import DEFAULT_LABELS, label_of
from conch_tools.index.sources.collection import Filters
from conch_tools.index.sources.read import read_sources
from conch_tools.schema import ENGLISH
from conch_tools.text.phrases import DETERMINERS
from conch_tools.text.words import words

MAX_CONCEPTS = 300_000  # the clinical ones with most names; more would not be seen in a few thousand steps
MAX_NAME_WORDS = 10

Words = tuple[str, ...]


class Synonyms(NamedTuple):
    concepts: list[list[Words]]
    clinical: list[bool]
    parents: dict[int, list[int]]  # by position in `concepts`
    determiners: list[str]  # to be learnt as meaningless


class _Found(NamedTuple):
    number: int
    clinical: bool
    names: list[Words]


def read_synonyms(sources: Sequence[str], language: str) -> Synonyms:
    terminology, found = read_sources(sources, Filters(language)), []
    for entry in terminology.entries():
        spelt = (tuple(words(without_clutter(name))) for name, _ in entry.names if not is_acronym(name))
        if names := [name for name in dict.fromkeys(spelt) if 0 < len(name) <= MAX_NAME_WORDS]:
            found.append(_Found(entry.number, bool(entry.label or label_of(entry.types, DEFAULT_LABELS)), names))
        if len(found) == 2 * MAX_CONCEPTS:
            found = _most_useful(found)
    if len(found) < 2 or all(len(concept.names) == 1 for concept in found):
        raise InputError(f"{', '.join(sources)}: no synonyms to learn from; give concepts that have several names")
    found = _most_useful(found)
    positions = {concept.number: position for position, concept in enumerate(found)}
    parents = defaultdict(list)
    for child, parent in zip(*(column.copy().data for column in terminology.links().T), strict=True):
        if child in positions and parent in positions:
            parents[positions[child]].append(positions[parent])
    determiners = sorted(DETERMINERS) if language == ENGLISH else []
    return Synonyms([own.names for own in found], [own.clinical for own in found], parents, determiners)


def _most_useful(found: list[_Found]) -> list[_Found]:
    return sorted(found, key=lambda concept: (not concept.clinical, -len(concept.names)))[:MAX_CONCEPTS]
