"""An index file, opened for look-up."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgpack

from conch_tools.index.hierarchy import Hierarchy
from conch_tools.index.names import name_key
from conch_tools.index.vectors.models import Method
from conch_tools.index.vectors.words import WordVectors
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Floats
from conch_tools.storage.model_file import unnest
from conch_tools.storage.packed import PackedBytes, PackedKeys

if TYPE_CHECKING:
    from conch_tools.index.graph import Graph

KIND = model_file.Kind("index", 1, "conch-index")


class Concept(NamedTuple):
    number: int  # concepts are numbered in the order of their ids
    id: str
    name: str
    label: str | None
    types: list[str]
    codes: list[str]
    sources: list[str]


class Name(NamedTuple):
    text: str
    concept: Concept
    preferred: bool
    synonyms: int  # how many names its concept has: well-known concepts have many


class Index:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._stored = model_file.load(path, KIND)
        self.settings, arrays = self._stored.settings, self._stored.arrays
        self.fingerprint = self._stored.fingerprint
        self.language: str = self.settings["filters"]["language"]
        self.vectors = WordVectors(self.settings["vectors"], unnest("vectors", arrays))
        self._concepts = PackedBytes(unnest("concepts", arrays))
        self._definitions = PackedBytes(unnest("definitions", arrays))
        self._names = PackedBytes(unnest("names", arrays))
        self.keys = PackedKeys(unnest("keys", arrays))
        self._first_names = arrays["first_names"].data
        self.method = Method(self.settings["method"])
        if self.method is Method.PAPER:
            self.concept_vectors: Floats = arrays["concept_vectors"]
        else:
            self._node_names, self._node_starts = arrays["node_names"].data, arrays["node_starts"].data
        self.hierarchy = Hierarchy(unnest("hierarchy", arrays), len(self._concepts))
        self.concept = lru_cache(50_000)(self._concept)
        self.name = lru_cache(100_000)(self._name)

    def __len__(self) -> int:
        return len(self._concepts)

    @cached_property
    def graph(self) -> "Graph":
        from conch_tools.index.graph import Graph

        graph = Graph(self.settings["graph"], unnest("graph", self._stored.arrays))
        self._stored.release()
        return graph

    def _concept(self, number: int) -> Concept:
        return Concept(number, *msgpack.unpackb(self._concepts[number]))

    def _name(self, number: int) -> Name:
        concept = bisect_right(self._first_names, number) - 1
        first, end = self._first_names[concept : concept + 2]
        return Name(self._names.string(number), self.concept(concept), number == first, end - first)

    def named(self, words: Sequence[str]) -> list[Name]:
        """The names that have these words, but for accents and, in English, plurals and British spellings."""
        return list(map(self.name, self.keys.get(name_key(words, self.language))))

    def names_at(self, node: int) -> list[Name]:
        return list(map(self.name, self._node_names[self._node_starts[node] : self._node_starts[node + 1]]))

    def names_of(self, concept: Concept) -> list[str]:
        return list(map(self._names.string, range(*self._first_names[concept.number : concept.number + 2])))

    def definitions_of(self, concept: Concept) -> list[str]:
        return [text for text in self._definitions.string(concept.number).split("\0") if text]

    def with_id(self, identifier: str) -> Concept | None:
        number = bisect_left(range(len(self)), identifier, key=lambda number: self.concept(number).id)
        return self.concept(number) if number < len(self) and self.concept(number).id == identifier else None

    def with_id_or_code(self, code: str) -> list[Concept]:
        """The concept with this id or, failing that, those with this code, with or without its source."""
        if concept := self.with_id(code) or self.with_id(code.upper()):
            return [concept]
        arrays, wanted = unnest("concepts", self._stored.arrays), code.upper()
        found = (  # in msgpack, what follows an id or a code starts with a byte over 127
            match.start()
            for spelling in {code, wanted} - {""}
            for match in re.finditer(re.escape(spelling.encode()) + rb"(?=[\x80-\xff])", arrays["content"].data)
        )
        numbers = sorted({bisect_right(arrays["offsets"].data, position) - 1 for position in found})
        return [
            concept
            for concept in map(self.concept, numbers)
            if any(wanted in (own.upper(), own.upper().partition(":")[2]) for own in (concept.id, *concept.codes))
        ]
