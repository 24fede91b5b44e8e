"""Concepts gathered from any number of sources, held compactly enough for a whole UMLS release."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from conch_tools.index.hierarchy import Origin
from conch_tools.index.systems import system_name
from conch_tools.schema import ENGLISH
from conch_tools.storage.matrices import Array
from conch_tools.storage.packed import BytesPacker, PackedBytes

PREFERRED = 1 << 20  # outranks any MRRANK rank
_SOURCE_STEP = 1 << 21
UNTRUSTED_LINKS = "links left out: not from --hierarchy-sources"


class Filters(NamedTuple):
    language: str = ENGLISH
    sources: frozenset[str] = frozenset()  # select concepts, which keep their other names
    name_sources: frozenset[str] = frozenset()  # select names, codes, definitions and relations
    types: frozenset[str] = frozenset()
    suppressed: bool = False
    defined_only: bool = False
    hierarchy_sources: frozenset[str] = frozenset()

    def takes_from(self, source: str) -> bool:
        return not self.name_sources or source.upper() in self.name_sources


class Entry(NamedTuple):
    number: int  # in order of arrival, as `Terminology.links` counts
    id: str
    names: list[tuple[str, bool]]  # the preferred one first; each says whether a user listed it, or else RRF
    types: list[str]
    label: str | None  # if a source gave one
    codes: list[str]
    sources: list[str]
    definitions: list[str]


class Terminology:
    """Readers add rows in any order. Rows with one id make one concept, whichever source they come from."""

    def __init__(self, filters: Filters) -> None:
        self.filters = filters
        self.counts: Counter[str] = Counter()
        self.inputs: list[dict[str, str | None]] = []
        self.numbers: dict[str, int] = {}
        self.languages: set[str] = set()
        self.sources: set[str] = set()
        self.names_read = 0
        self.labels: dict[int, str] = {}
        self._selected: set[int] = set()
        self._types: list[tuple[str, ...]] = []
        self._type_sets: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._definitions: defaultdict[int, list[str]] = defaultdict(list)
        self._atoms = BytesPacker()
        self._owners, self._ranks, self._links = array("i"), array("i"), array("i")
        self.origins: dict[Origin, int] = {}  # of the links that were kept, each with its number
        self.link_sources: set[str] = set()
        self._link_origins = array("H")

    def number(self, concept: str) -> int:
        number = self.numbers.setdefault(concept, len(self.numbers))
        if number == len(self._types):
            self._types.append(())
        return number

    def add_atom(self, concept: str, name: str, source: str, code: str, rank: int, listed: bool = False) -> None:
        """A name with its source's code, which may be empty. Earlier inputs outrank later ones."""
        number = self.number(concept)
        self.sources.add(source)
        if source.upper() in self.filters.sources:
            self._selected.add(number)
        if not self.filters.takes_from(source):
            self.counts["rows left out: not from --name-sources"] += bool(name)
            return
        self.names_read += bool(name)
        self._atoms.add(f"{'1' if listed else ''}\0{source}\0{code}\0{name}".encode())
        self._owners.append(number)
        self._ranks.append(min(len(self.inputs), 1000) * _SOURCE_STEP - rank)

    def add_code(self, concept: str, source: str, code: str) -> None:
        self.add_atom(concept, "", source, code, 0)

    def add_reference(self, concept: str, reference: str) -> None:
        """A code as people write it, such as `SCTID:44054006`, or without a system."""
        system, _, code = reference.partition(":")
        self.add_code(concept, system_name(system.strip()) if code else "", code.strip() or system)

    def add_type(self, concept: str, kind: str) -> None:
        number = self.numbers.get(concept)
        if number is not None and kind not in self._types[number]:
            types = (*self._types[number], kind)
            self._types[number] = self._type_sets.setdefault(types, types)

    def add_definition(self, concept: str, definition: str) -> None:
        definitions = self._definitions[self.number(concept)]
        if definition not in definitions:
            definitions.append(definition)

    def add_link(self, child: str, parent: str, origin: Origin) -> None:
        """Either may be a concept that is filtered out, or that another source will name."""
        self.link_sources.add(origin.source)
        if self.filters.hierarchy_sources and origin.source.upper() not in self.filters.hierarchy_sources:
            self.counts[UNTRUSTED_LINKS] += 1
        elif child != parent:
            self._links.extend((self.number(child), self.number(parent)))
            self._link_origins.append(self.origins.setdefault(origin, len(self.origins)))

    def types(self) -> set[str]:
        return {kind for types in self._type_sets for kind in types}

    def links(self) -> Array:
        """Rows of child and parent."""
        return np.frombuffer(self._links, np.int32).reshape(-1, 2)

    def link_origins(self) -> Array:
        """The number of each link's origin."""
        return np.frombuffer(self._link_origins, np.uint16)

    def entries(self) -> Iterator[Entry]:
        """The concepts that pass the filters, by id."""
        owners = np.frombuffer(self._owners, np.int32)
        order = np.lexsort((np.frombuffer(self._ranks, np.int32), owners)).data
        starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=len(self.numbers)))]).data
        atoms, wanted = PackedBytes(self._atoms.arrays()), self.filters
        for concept in sorted(self.numbers):
            number = self.numbers[concept]
            if starts[number] == starts[number + 1]:
                continue
            if wanted.sources and number not in self._selected:
                self.counts["concepts left out: not in --sources"] += 1
            elif wanted.types and wanted.types.isdisjoint(self._types[number]):
                self.counts["concepts left out: not of --types"] += 1
            elif wanted.defined_only and number not in self._definitions:
                self.counts["concepts left out: no definition"] += 1
            else:
                rows = [atoms.string(atom).split("\0") for atom in order[starts[number] : starts[number + 1]]]
                yield Entry(
                    number,
                    concept,
                    [(name, bool(listed)) for listed, _, _, name in rows if name],
                    sorted(self._types[number]),
                    self.labels.get(number),
                    sorted({f"{source}:{code}" if source else code for _, source, code, _ in rows if code}),
                    sorted({source for _, source, _, _ in rows if source}),
                    self._definitions.get(number, []),
                )
