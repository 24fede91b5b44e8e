"""An index's names with their semantic categories, small enough to travel in a tagger's file."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np

from conch_tools.index.file import Concept, Index
from conch_tools.index.names import is_acronym, name_key
from conch_tools.index.semantic_types import groups
from conch_tools.reporting import progress
from conch_tools.storage.matrices import Array
from conch_tools.storage.packed import PackedKeys, key_hash, pack_keys
from conch_tools.text.words import words

MAX_NAME_WORDS = 8
_OPENING = -1  # the value of a key that only begins longer names
_JOINERS = frozenset(["-", "'s", "’s", "'S", "’S"])


class Match(NamedTuple):
    start: int
    end: int
    category: str  # the concept's label and semantic group, such as treatment/CHEM
    type: str


class Lexicon:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = dict(settings), dict(arrays)
        self._kinds: list[list[str]] = settings["kinds"]
        self._values = lru_cache(maxsize=200_000)(PackedKeys(arrays).get)
        self._key = lru_cache(maxsize=100_000)(lambda text: name_key(words(text), settings["language"]))

    @classmethod
    def of(cls, index: Index) -> Self:
        """A name of several concepts goes to the first that has a label, or else to the first."""
        group_of = {kind: group for group, kinds in groups().items() if len(group) == 4 for kind in kinds}
        kinds: dict[tuple[str, str], int] = {}
        labelled, unlabelled, openings = dict[int, int](), dict[int, int](), dict[int, int]()
        with progress("Reading the lexicon", len(index)) as advance:
            for concept in map(index.concept, range(len(index))):
                kind = concept.types[0] if concept.types else ""
                number = kinds.setdefault((f"{concept.label or ''}/{group_of.get(kind, '')}", kind), len(kinds))
                for *shorter, whole in _keys(index, concept):
                    (labelled if concept.label else unlabelled).setdefault(whole, number)
                    openings.update(dict.fromkeys(shorter, _OPENING))
                advance(1)
        values = openings | unlabelled | labelled
        arrays = pack_keys(np.fromiter(values, np.uint64), np.fromiter(values.values(), np.int32))
        return cls({"language": index.language, "kinds": list(map(list, kinds))}, arrays)

    def names_from(self, texts: Sequence[str], start: int) -> list[Match]:
        """The names that begin at one piece, shortest first."""
        found = [Match(start, start + 1, *self._kinds[value]) for value in self._acronym(texts[start])]
        key = ""
        for position in range(start, len(texts)):
            if key and texts[position] in _JOINERS:
                continue
            if not (word := self._key(texts[position])):
                break
            key = f"{key} {word}" if key else word
            if not (values := self._values(key)):
                break
            if values[0] != _OPENING and (position > start or not found):
                found.append(Match(start, position + 1, *self._kinds[values[0]]))
        return found

    def _acronym(self, text: str) -> list[int]:
        return [] if text.islower() or not is_acronym(text) else self._values(text)

    def matches(self, texts: Sequence[str]) -> list[Match]:
        """The longest names, from left to right, that do not overlap."""
        found, start = [], 0
        while start < len(texts):
            names = self.names_from(texts, start)
            found += names[-1:]
            start = names[-1].end if names else start + 1
        return found

    def categorised(self, texts: Sequence[str]) -> list[str]:
        """The sentence in lower case, with each piece of a name replaced by its category (Jiang et al., figure 4)."""
        replaced = [text.lower() for text in texts]
        for start, end, category, _ in self.matches(texts):
            replaced[start:end] = [f"<{category}>"] * (end - start)
        return replaced


def _keys(index: Index, concept: Concept) -> Iterator[list[int]]:
    """For each name, the hashes of its first word, its first two, and so on. An acronym keeps its capitals."""
    for name in index.names_of(concept):
        parts = [name] if is_acronym(name) else name_key(words(name), index.language).split()
        if 0 < len(parts) <= MAX_NAME_WORDS:
            yield list(map(key_hash, accumulate(parts, "{} {}".format)))
