"""What the ranker needs to know of each word, name and concept that it meets, worked out once and kept in arrays."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from conch_tools.index.file import Index
from conch_tools.index.names import is_acronym, word_keys
from conch_tools.index.semantic_types import BODY_PARTS, groups
from conch_tools.linking.roles import Roles
from conch_tools.linking.spelling import NUMERALS, is_negating, poles
from conch_tools.schema import ENGLISH, ROLES, UNTYPED_LABEL
from conch_tools.storage.matrices import Array, Floats, RowCache, unit
from conch_tools.storage.packed import key_hash
from conch_tools.text.phrases import FUNCTION_WORDS, WORDS
from conch_tools.text.words import words

MAX_WORDS = 10  # of a phrase or a name; the rest are not compared
STEPS = 127  # directions are whole numbers, so their products are exact, whatever the shape that BLAS is given
CAPACITY = 60_000
KINDS = (*ROLES, "ANAT", "LIVB", "CHEM", "PHYS", "other")  # a role or, for a concept without one, a semantic group
NO_LABEL, ANY_LABEL = -1, -2  # the numbers of no label, and of one that rules nothing out
KNOWN, QUALIFIER, SITE, MARK, NEGATING, ABNORMAL = (np.uint8(1 << n) for n in range(6))

_SKIPPED = FUNCTION_WORDS | WORDS["copulas"] | WORDS["contracted"]
_COMPOUNDING = WORDS["compounding"]
_SHORTEST_SITE = 3


class Words(NamedTuple):
    directions: Array
    weights: Array  # the lengths of the vectors, which tuning has made short for words that say little
    keys: Array  # equal for `cysts` and `cyst`, or `II` and `2`
    flags: Array
    poles: Array  # two bits for each row of opposites.tsv
    texts: Array


class Texts(NamedTuple):
    """Phrases or names."""

    words: Array  # rows of Words, filled up with 0
    sizes: Array
    lengths: Array  # of the sums of their words' vectors
    spellings: Array  # their words, sorted and joined


class Concepts(NamedTuple):
    labels: Array
    kinds: Array
    children: Array
    is_site: Array


def content(spelt: Sequence[str]) -> Sequence[int]:
    """The positions of the words that are compared. The `a` of `hepatitis A` is one."""
    if _SKIPPED.isdisjoint(spelt):
        return range(min(len(spelt), MAX_WORDS))
    kept = [
        n
        for n, word in enumerate(spelt)
        if word not in _SKIPPED or (word == "a" and n and spelt[n - 1] not in _SKIPPED)
    ]
    return kept[:MAX_WORDS] or [len(spelt) - 1]


def content_of(spelt: Sequence[str]) -> Sequence[str]:
    """The words that are compared. The `t` of `can't` becomes `not`."""
    if _SKIPPED.isdisjoint(spelt):
        return spelt[:MAX_WORDS]
    return [
        "not" if spelt[n] == "t" and n and spelt[n - 1] in WORDS["contracted"] else spelt[n] for n in content(spelt)
    ]


class Tables:
    def __init__(self, index: Index) -> None:
        self._index, roles = index, Roles(index)
        labels = [label for label in index.settings["labels"] if label not in ("", UNTYPED_LABEL)]
        self.label_numbers = {label: n for n, label in enumerate(labels)}
        self.role_numbers = {roles.label(role): n for n, role in enumerate(ROLES)}
        self._kinds = {kind: n for n, group in enumerate(KINDS) for kind in groups().get(group, ())}
        self._concepts = RowCache(self._describe_concepts, CAPACITY, 0)
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Names hold rows of words, so the two tables fill up and are emptied together."""
        self._words = RowCache(self._describe_words, 2 * CAPACITY)
        self._words.rows([""])
        self._names = RowCache(self._describe_names, CAPACITY, 0)

    def make_room(self) -> None:
        """Rows of words are good until this is called."""
        if len(self._words) > CAPACITY:
            self._start_afresh()

    @property
    def words(self) -> Words:
        return Words(*self._words.tables)

    def names(self, numbers: Array) -> tuple[Texts, Array]:
        """The names, and whether each is an acronym."""
        rows = self._names.rows(numbers.tolist())
        *columns, acronyms = (table[rows] for table in self._names.tables)
        return Texts(*columns), acronyms

    def concepts(self, numbers: Array) -> Concepts:
        rows = self._concepts.rows(numbers.tolist())
        return Concepts(*(table[rows] for table in self._concepts.tables))

    def texts(self, spelt: Sequence[Sequence[str]]) -> Texts:
        spelt = list(map(self._with_compounds, spelt))
        sizes = np.fromiter(map(len, spelt), np.intp, len(spelt))
        rows = np.zeros((len(spelt), MAX_WORDS), np.int32)
        rows[np.arange(MAX_WORDS) < sizes[:, None]] = self._words.rows(list(chain.from_iterable(spelt)))
        sums = self.sums(rows, self.words.weights[rows])
        spellings = np.array(list(map(" ".join, map(sorted, spelt))), object)
        return Texts(rows, sizes, np.sqrt(np.einsum("ij,ij->i", sums, sums)) / STEPS + 1e-6, spellings)

    def _with_compounds(self, spelt: Sequence[str]) -> Sequence[str]:
        """`toe nails` as `toenails`, after an empty word that keeps the positions."""
        if _COMPOUNDING.isdisjoint(spelt):
            return spelt
        for n in range(1, len(spelt)):
            if spelt[n - 1] in _COMPOUNDING and self._index.vectors.row(joined := spelt[n - 1] + spelt[n]) >= 0:
                return [*spelt[: n - 1], "", joined, *spelt[n + 1 :]]
        return spelt

    def directions(self, texts: Texts) -> Floats:
        return unit(self.sums(texts.words, self.words.weights[texts.words]))

    def sums(self, rows: Array, weights: Array) -> Floats:
        """For each row of words, the weighted sum of their directions."""
        directions = self.words.directions
        sums: Floats = directions[rows[:, 0]] * weights[:, :1]
        for position in range(1, MAX_WORDS):
            if len(some := np.flatnonzero(rows[:, position])):
                sums[some] += directions[rows[some, position]] * weights[some, position, None]
        return sums

    def _describe_names(self, numbers: list[int]) -> list[Array]:
        names = self._index.name_texts(numbers)
        return [*self.texts(list(map(content_of, map(words, names)))), np.array(list(map(is_acronym, names)))]

    def _describe_concepts(self, numbers: list[int]) -> list[Array]:
        labels, kinds, sites = [], [], []
        for label, types in self._index.labels_and_types(numbers):
            kind = self.role_numbers.get(label or "")
            if kind is None:
                kind = min((self._kinds.get(own, len(KINDS) - 1) for own in types), default=len(KINDS) - 1)
            labels.append(self.label_numbers.get(label, ANY_LABEL) if label else NO_LABEL)
            kinds.append(kind)
            sites.append(not BODY_PARTS.isdisjoint(types))
        children = self._index.hierarchy.link_counts(np.array(numbers, np.int32))
        return [np.array(labels, np.int32), np.array(kinds, np.int8), children.astype(np.int32), np.array(sites)]

    def _describe_words(self, spelt: list[str]) -> list[Array]:
        index = self._index
        rows = np.fromiter(map(index.vectors.row, spelt), np.intp, len(spelt))
        vectors, unknown = index.vectors.table[rows].astype(np.float32), np.flatnonzero(rows < 0)
        vectors[unknown] = index.vectors.look_up([spelt[n] for n in unknown.tolist()])
        vectors[[not word for word in spelt]] = 0
        keys = word_keys([NUMERALS.get(word, word) for word in spelt], index.language == ENGLISH)
        hashes = np.fromiter(map(key_hash, keys), np.uint64, len(keys))
        owners, names = index.keys.find(hashes)
        sites = np.zeros(len(spelt), np.bool_)
        sites[owners[self.concepts(index.concepts_of(names)[0]).is_site]] = True
        flags = (
            KNOWN * (rows >= 0)
            | QUALIFIER * np.array(list(map(WORDS["qualifiers"].__contains__, spelt)))
            | SITE * (sites & (np.array(list(map(len, spelt))) >= _SHORTEST_SITE))
            | MARK * np.array([len(key) == 1 or not (key.isalpha() or not key) for key in keys])
            | NEGATING * np.array(list(map(is_negating, spelt)))
            | ABNORMAL * np.array(list(map(WORDS["abnormal"].__contains__, spelt)))
        )
        sides = [sum(1 << (2 * pair + side - 1) for pair, side in own) if own else 0 for own in map(poles, spelt)]
        directions, weights = np.rint(unit(vectors) * STEPS).astype(np.int8), np.sqrt((vectors * vectors).sum(axis=1))
        return [directions, weights, hashes, flags, np.array(sides, np.int64), np.array(spelt, object)]
