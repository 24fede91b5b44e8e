"""What the ranker needs to know of each word, name and concept that it meets, worked out once and kept in arrays."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from conch_tools.index.file import Index
from conch_tools.index.names import is_acronym, word_keys
from conch_tools.index.semantic_types import BODY_PARTS, groups
from conch_tools.linking.exact import may_mislead
from conch_tools.linking.pairing import ABNORMAL, MAX_COMPARED, QUALIFIER, SITE, STEPS, UNKNOWN, pair_off
from conch_tools.linking.roles import Roles
from conch_tools.linking.spelling import NUMERALS, is_negating, poles
from conch_tools.schema import ENGLISH, ROLES, UNTYPED_LABEL
from conch_tools.storage.caches import GrowingTables, NumberedRowCache, memoized
from conch_tools.storage.matrices import Array, Floats, Numbering, ranges, unit
from conch_tools.storage.packed import key_hashes
from conch_tools.text.phrases import DETERMINERS, FUNCTION_WORDS, WORDS
from conch_tools.text.scanning import Runs
from conch_tools.text.words import WORD, lower

CAPACITY = 60_000
KINDS = (*ROLES, "ANAT", "LIVB", "CHEM", "PHYS", "other")  # a role or, for a concept without one, a semantic group
NO_LABEL, ANY_LABEL = -1, -2  # the numbers of no label, and of one that rules nothing out
# More flags of a word.
MARK, NEGATING, NUMBER, DETERMINER, _SKIPPED, _CONTRACTED, _COMPOUNDING = (ABNORMAL << n for n in range(1, 8))

_LISTED = {
    int(QUALIFIER): WORDS["qualifiers"],
    int(ABNORMAL): WORDS["abnormal"],
    _SKIPPED: FUNCTION_WORDS | WORDS["copulas"] | WORDS["contracted"],
    DETERMINER: DETERMINERS,
    _CONTRACTED: WORDS["contracted"],
    _COMPOUNDING: WORDS["compounding"],
}
_FIRST_WORDS = "", "a", "t", "not"
_, _A, _T, _NOT = range(len(_FIRST_WORDS))  # their rows
_SHORTEST_SITE = 3


class WordTable(NamedTuple):
    directions: Array
    weights: Array  # the lengths of the vectors, which tuning has made short for words that say little
    keys: Array  # equal for `cysts` and `cyst`, or `II` and `2`
    flags: Array
    poles: Array  # two bits for each row of opposites.tsv
    texts: Array
    order: Array  # the texts' first 8 bytes as numbers, to sort by
    name_keys: Array  # as the index has them, in UTF-8


class Texts(NamedTuple):
    """The words of phrases or names that are compared."""

    words: Array  # rows of WordTable, filled up with 0
    sizes: Array
    lengths: Array  # of the sums of their words' vectors
    spellings: Array  # their words, sorted and joined

    def where(self, chosen: Array) -> "Texts":
        return Texts(*(column.take(chosen, axis=0) for column in self))


class Concepts(NamedTuple):
    labels: Array
    kinds: Array
    is_site: Array
    children: Array
    may_mislead: Array


class Tables:
    def __init__(self, index: Index) -> None:
        self._index, roles = index, Roles(index)
        labels = [label for label in index.settings["labels"] if label not in ("", UNTYPED_LABEL)]
        self.label_numbers: dict[str | None, int] = {label: n for n, label in enumerate(labels)}
        self.role_numbers: dict[str | None, int] = {roles.label(role): n for n, role in enumerate(ROLES)}
        self._kinds = {kind: n for n, group in enumerate(KINDS) for kind in groups().get(group, ())}
        self._kind = memoized(self._describe_kind, CAPACITY)
        self._concepts = NumberedRowCache(self._describe_concepts, CAPACITY, len(index))
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Names hold rows of words, so the two tables fill up and are emptied together."""
        self._numbers, self._words, self._described = Numbering(), GrowingTables(self._describe_words, CAPACITY), 0
        self._numbers.update((word, row) for row, word in enumerate(_FIRST_WORDS))
        self._runs = Runs(_words_of_run, self._numbers.__getitem__)
        self._names = NumberedRowCache(self._describe_names, CAPACITY, self._index.name_count)

    def make_room(self) -> None:
        """Rows of words are good until this is called."""
        if max(len(self._numbers), len(self._runs)) > CAPACITY:
            self._start_afresh()

    @property
    def words(self) -> WordTable:
        return WordTable(*self._words.tables)

    def rows(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """The rows of some texts' words, text after text, and how many each text has."""
        rows, starts, _ = self._runs.split("\n".join(texts))
        self._describe_new_words()
        ends = np.cumsum(np.fromiter(map(len, texts), np.intp, len(texts)) + 1)
        return rows, np.diff(np.searchsorted(starts, ends), prepend=0)

    def _describe_new_words(self) -> None:
        if len(self._numbers) > self._described:
            self._words.fill(self._described, self._numbers.since(self._described))
            self._described = len(self._numbers)

    def names(self, numbers: Array) -> tuple[Texts, Array]:
        """The names, and whether each is an acronym."""
        *columns, acronyms = self._names.look_up(numbers)
        return Texts(*columns), acronyms

    def concepts(self, numbers: Array) -> Concepts:
        return Concepts(*self._concepts.look_up(numbers))

    def spelt(self, texts: Texts, number: int) -> list[str]:
        return list(filter(None, self.words.texts[texts.words[number]].tolist()))

    def texts(self, rows: Array, sizes: Array) -> tuple[Texts, Array]:
        """Choose the words to compare, from the result of `rows`: `pain in the chest` has `pain` and `chest`.

        Also gives each one's position among all of its text's words.
        """
        owners, positions = np.repeat(np.arange(len(sizes)), sizes), ranges(np.zeros_like(sizes), sizes)
        flags = self.words.flags[rows]
        before = np.where(positions > 0, np.roll(flags, 1), _SKIPPED)
        kept = (flags & _SKIPPED == 0) | ((rows == _A) & (before & _SKIPPED == 0))  # as in `hepatitis A`
        kept[np.cumsum(sizes) - 1] |= np.bincount(owners, kept) == 0
        rows = np.where((rows == _T) & (before & _CONTRACTED != 0), _NOT, rows)  # `can't`
        sizes = np.bincount(owners[kept])
        slots = ranges(np.zeros_like(sizes), sizes)
        kept, slots = np.flatnonzero(kept)[slots < MAX_COMPARED], slots[slots < MAX_COMPARED]
        owners, sizes = owners[kept], np.minimum(sizes, MAX_COMPARED)
        rows = self._with_compounds(rows[kept], owners)
        padded, padded_positions = np.zeros((2, len(sizes), MAX_COMPARED), np.int32)
        padded[owners, slots], padded_positions[owners, slots] = rows, positions[kept]
        squares = pair_off(self.words, padded, padded, sizes)["product"]
        lengths = np.sqrt(np.maximum(squares, 0)) + np.float32(1e-6)
        return Texts(padded, sizes, lengths, self._spellings(rows, owners)), padded_positions

    def _with_compounds(self, rows: Array, owners: Array) -> Array:
        """Each text's first pair such as `toe nails` as `toenails`, after an empty word that keeps the positions."""
        at = np.flatnonzero((self.words.flags[rows[:-1]] & _COMPOUNDING != 0) & (owners[:-1] == owners[1:]))
        if len(at):
            joined = self.words.texts[rows[at]] + self.words.texts[rows[at + 1]]
            known = np.flatnonzero(self._index.vectors.rows(joined.tolist()) >= 0)
            known = known[np.diff(owners[at[known]], prepend=-1) > 0]
            rows[at[known]], rows[at[known] + 1] = 0, list(map(self._numbers.__getitem__, joined[known]))
            self._describe_new_words()
        return rows

    def _spellings(self, rows: Array, owners: Array) -> Array:
        pieces = np.empty(2 * len(rows), object)
        pieces[::2], pieces[1::2] = self.words.texts[rows[np.lexsort((self.words.order[rows], owners))]], " "
        pieces[2 * np.flatnonzero(owners[:-1] != owners[1:]) + 1] = "\n"
        return np.array("".join(pieces[:-1].tolist()).split("\n"), object)

    def sums(self, rows: Array, weights: Array) -> Floats:
        """For each row of words, the weighted sum of their directions."""
        directions = self.words.directions
        sums: Floats = directions[rows[:, 0]] * weights[:, :1]
        for position in range(1, MAX_COMPARED):
            if len(some := np.flatnonzero(rows[:, position])):
                sums[some] += directions[rows[some, position]] * weights[some, position, None]
        return sums

    def _describe_names(self, numbers: Array) -> list[Array]:
        names = self._index.name_texts(numbers)
        return [*self.texts(*self.rows(names))[0], np.fromiter(map(is_acronym, names), np.bool_)]

    def _describe_concepts(self, numbers: Array) -> list[Array]:
        concepts = self._index.concept_fields(numbers)
        labels, kinds, sites = np.array(list(map(self._kind, map(itemgetter(2, 3), concepts))), np.int32).T
        misleading = np.fromiter(map(may_mislead, map(itemgetter(1), concepts)), np.bool_)
        return [labels, kinds, sites > 0, self._index.hierarchy.link_counts(numbers.astype(np.int32)), misleading]

    def _describe_kind(self, label_and_types: tuple[str | None, Sequence[str]]) -> tuple[int, int, bool]:
        label, types = label_and_types
        kind = self.role_numbers.get(label)
        if kind is None:
            kind = min((self._kinds.get(own, len(KINDS) - 1) for own in types), default=len(KINDS) - 1)
        return self.label_numbers.get(label, ANY_LABEL) if label else NO_LABEL, kind, not BODY_PARTS.isdisjoint(types)

    def _describe_words(self, spelt: list[str]) -> list[Array]:
        index, sizes = self._index, np.fromiter(map(len, spelt), np.intp, len(spelt))
        vectors = index.vectors.look_up(spelt)
        vectors[sizes == 0] = 0
        name_keys = word_keys(spelt, index.language == ENGLISH)
        hashes = key_hashes(keys := list(map(NUMERALS.get, spelt, name_keys)))
        flags = np.where(index.vectors.rows(spelt) < 0, UNKNOWN, 0).astype(np.uint16)
        owners, names = index.keys.find(hashes)
        if len(owners):
            owners = owners[self.concepts(index.concepts_of(names)).is_site]
            flags[owners[sizes[owners] >= _SHORTEST_SITE]] |= SITE
        flags[[len(key) == 1 or not (key.isalpha() or not key) for key in keys]] |= MARK
        flags[[word[:1].isdigit() for word in spelt]] |= NUMBER
        flags[list(map(is_negating, spelt))] |= NEGATING
        for flag, listed in _LISTED.items():
            flags[np.fromiter(map(listed.__contains__, spelt), np.bool_, len(spelt))] |= flag
        sides = [sum(1 << (2 * pair + side - 1) for pair, side in own) if own else 0 for own in map(poles, spelt)]
        return [
            np.rint(unit(vectors) * STEPS).astype(np.int16),
            np.sqrt((vectors * vectors).sum(axis=1)),
            hashes,
            flags,
            np.array(sides, np.int64),
            np.array(spelt, object),
            np.array(list(map(str.encode, spelt)), "S8").view(">u8").astype(np.uint64),
            np.array(list(map(str.encode, name_keys)), object),
        ]


def _words_of_run(run: str) -> list[tuple[str, int, int]]:
    return (
        [(lower(run), 0, len(run))] if run.isalpha() else [(lower(own[0]), *own.span()) for own in WORD.finditer(run)]
    )
