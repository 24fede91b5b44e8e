"""An index file, opened for look-up."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import msgpack
import numpy as np

from conch_tools.errors import UsageError
from conch_tools.index.graph import Graph, from_hnswlib
from conch_tools.index.hierarchy import Hierarchy, Origin
from conch_tools.index.names import name_key
from conch_tools.index.systems import system_name
from conch_tools.index.vectors.models import Method
from conch_tools.index.vectors.words import WordVectors
from conch_tools.storage import model_file
from conch_tools.storage.caches import memoized
from conch_tools.storage.matrices import Array, Floats, ranges
from conch_tools.storage.model_file import unnest
from conch_tools.storage.packed import PackedBytes, PackedKeys

KIND = model_file.Kind("index", 2, "conch-index")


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
        self.fingerprint, self.format = self._stored.fingerprint, self._stored.version
        self.language: str = self.settings["filters"]["language"]
        self.vectors = WordVectors(self.settings["vectors"], unnest("vectors", arrays))
        self._concepts = PackedBytes(unnest("concepts", arrays))
        self._definitions = PackedBytes(unnest("definitions", arrays))
        self._names = PackedBytes(unnest("names", arrays))
        self.name_count = len(self._names)
        self.keys = PackedKeys(unnest("keys", arrays))
        self._first_names = arrays["first_names"].data
        self.method = Method(self.settings["method"])
        if self.method is Method.PAPER:
            self.concept_vectors: Floats = arrays["concept_vectors"]
        else:
            self._node_names, self._node_starts = arrays["node_names"].data, arrays["node_starts"].data
        origins = [Origin(*origin) for origin in self.settings.get("link_origins", ())]
        self.hierarchy = Hierarchy(unnest("hierarchy", arrays), origins, len(self._concepts))
        self.concept = memoized(self._concept, 20_000)
        self.name = memoized(self._name, 30_000)

    def __len__(self) -> int:
        return len(self._concepts)

    @cached_property
    def graph(self) -> Graph:
        arrays = unnest("graph", self._stored.arrays)
        if self.format == 1:
            arrays = from_hnswlib(self.settings["graph"] | arrays)
            self._stored.release()
        return Graph(arrays)

    def _concept(self, number: int) -> Concept:
        return Concept(number, *msgpack.unpackb(self._concepts[number]))

    def _name(self, number: int) -> Name:
        concept = bisect_right(self._first_names, number) - 1
        first, end = self._first_names[concept : concept + 2]
        return Name(self._names.string(number), self.concept(concept), number == first, end - first)

    def named(self, words: Sequence[str]) -> list[Name]:
        """The names that have these words, but for accents and, in English, plurals and British spellings."""
        return list(map(self.name, self.keys.get(name_key(words, self.language))))

    def names(self, numbers: Array) -> list[Name]:
        """As `name` for each, but sooner."""
        concepts = self.concepts_of(numbers)
        preferred, synonyms = self.preferred_and_counts(concepts)
        columns = map(self.concept, concepts.tolist()), (numbers == preferred).tolist(), synonyms.tolist()
        return list(map(Name, self.name_texts(numbers), *columns))

    def names_at(self, node: int) -> list[Name]:
        return list(map(self.name, self._node_names[self._node_starts[node] : self._node_starts[node + 1]]))

    def names_at_each(self, nodes: Array) -> tuple[Array, Array]:
        """The numbers of the names at many nodes: each after the position of its node among those."""
        starts = np.asarray(self._node_starts)
        sizes = starts[nodes + 1] - starts[nodes]
        names = np.asarray(self._node_names)[ranges(starts[nodes], sizes)]
        return np.repeat(np.arange(len(nodes)), sizes), names.astype(np.intp)

    @cached_property
    def nodes(self) -> Array:
        """The node of each name, or -1."""
        nodes, sizes = np.full(len(self._names), -1, np.int32), np.diff(self._node_starts)
        nodes[np.asarray(self._node_names)] = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        return nodes

    def name_texts(self, numbers: Array) -> list[str]:
        return list(map(str, self._names.each(numbers), repeat("utf-8")))

    def concepts_of(self, names: Array) -> Array:
        """Of names, by their numbers."""
        firsts, order = np.asarray(self._first_names), np.argsort(names)  # searches in order stay in the cache
        concepts = np.empty(len(names), np.intp)
        concepts[order] = np.searchsorted(firsts, names[order].astype(firsts.dtype), "right") - 1
        return concepts

    def preferred_and_counts(self, concepts: Array) -> tuple[Array, Array]:
        """Each concept's preferred name, and how many names it has."""
        firsts = np.asarray(self._first_names)
        return firsts[concepts], firsts[concepts + 1] - firsts[concepts]

    def concept_fields(self, concepts: Array) -> list[tuple[Any, ...]]:
        """Those of a Concept after its number. They are not kept, since most that a search meets are never linked."""
        unpacker = msgpack.Unpacker(use_list=False)
        unpacker.feed(b"".join(self._concepts.each(concepts)))
        return list(unpacker)

    def names_of(self, concept: Concept) -> list[str]:
        return list(map(self._names.string, range(*self._first_names[concept.number : concept.number + 2])))

    def site_names(self) -> list[str]:
        """The names from a site's own tables of terms. Format 1 records only which concepts those tables name."""
        if self.format > 1:
            return list(map(self._names.string, self._stored.arrays["site_names"].tolist()))
        tables = {own["name"].split(".")[0].upper() for own in self.settings["inputs"] if own["format"] == "table"}
        concepts = map(self._concept, range(len(self) if tables else 0))
        return [name for own in concepts if not tables.isdisjoint(own.sources) for name in self.names_of(own)]

    def definitions_of(self, concept: Concept) -> list[str]:
        return [text for text in self._definitions.string(concept.number).split("\0") if text]

    def with_id(self, identifier: str) -> Concept | None:
        number = bisect_left(range(len(self)), identifier, key=lambda number: self.concept(number).id)
        return self.concept(number) if number < len(self) and self.concept(number).id == identifier else None

    def with_id_or_code(self, code: str) -> list[Concept]:
        """The concept with this id or, failing that, those with this code, with or without its source."""
        if concept := self.with_id(code) or self.with_id(code.upper()):
            return [concept]
        system, _, value = code.partition(":")
        spellings = {code, code.upper()} | ({f"{system_name(system)}:{value}"} if value else set())
        arrays, wanted = unnest("concepts", self._stored.arrays), {spelling.upper() for spelling in spellings}
        found = (  # in msgpack, what follows an id or a code starts with a byte over 127
            match.start()
            for spelling in spellings - {""}
            for match in re.finditer(re.escape(spelling.encode()) + rb"(?=[\x80-\xff])", arrays["content"].data)
        )
        numbers = sorted({bisect_right(arrays["offsets"].data, position) - 1 for position in found})
        return [
            concept
            for concept in map(self.concept, numbers)
            if any(wanted & {own.upper(), own.upper().partition(":")[2]} for own in (concept.id, *concept.codes))
        ]

    def branches(self, identifiers: Iterable[str], asked_by: str, sources: Collection[str] = ()) -> set[int]:
        """The numbers of the concepts with these ids or codes, and of all below them."""
        return self.hierarchy.at_or_below(self.numbers_of(identifiers, asked_by), sources)

    def numbers_of(self, identifiers: Iterable[str], asked_by: str) -> list[int]:
        """The numbers of the concepts with these ids or codes. `asked_by` names the flag, if one is unknown."""
        numbers = []
        for identifier in identifiers:
            if not (found := self.with_id_or_code(identifier)):
                remedy = "look it up with conch-index --find"
                raise UsageError(f"{asked_by}: no concept has the id or code {identifier}; {remedy}")
            numbers += [concept.number for concept in found]
        return numbers
