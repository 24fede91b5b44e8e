"""What the ranker knows of a phrase and a candidate name: how their words pair off, their labels, and the concept."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Indel, Prefix
from rapidfuzz.process import cpdist

from conch_tools.index.file import Concept, Index
from conch_tools.index.names import is_acronym, word_keys
from conch_tools.index.semantic_types import BODY_PARTS, groups
from conch_tools.linking.roles import Roles
from conch_tools.linking.spelling import NUMERALS, is_negating, poles
from conch_tools.schema import ENGLISH, ROLES, UNTYPED_LABEL
from conch_tools.storage.matrices import Array, Floats, RowCache, unit
from conch_tools.storage.packed import key_hash
from conch_tools.text.phrases import FUNCTION_WORDS, WORDS

MAX_WORDS = 10  # of a phrase or a name; the rest are not compared
PAIRED = 0.6  # the least likeness of two words that stand for each other
RELATIVE = 2  # so many of the first features are also compared with the best among a phrase's candidates
CACHED_WORDS = 30_000
_STEPS = 127  # directions are whole numbers, so their products are exact, whatever the shape that BLAS is given
_SKIPPED = FUNCTION_WORDS | WORDS["copulas"] | WORDS["contracted"]
_FLAGS = _KNOWN, _QUALIFIER, _SITE, _MARK, _NEGATING, _ABNORMAL = range(6)
_KINDS = (*ROLES, "ANAT", "LIVB", "CHEM", "PHYS", "other")  # a role or, for a concept without one, a semantic group


class Words(NamedTuple):
    words: Sequence[str]  # see `content`
    head: int
    label: str | None


def content(words: Sequence[str]) -> list[int]:
    """The positions of the words that are compared. The `a` of `hepatitis A` is one."""
    kept = [
        n
        for n, word in enumerate(words)
        if word not in _SKIPPED or (word == "a" and n and words[n - 1] not in _SKIPPED)
    ]
    return kept[:MAX_WORDS] or [len(words) - 1]


class Features:
    def __init__(self, index: Index) -> None:
        self._index, self._roles = index, Roles(index)
        self.is_site = lru_cache(CACHED_WORDS)(self._is_site)
        self._words = RowCache(self._describe_words, CACHED_WORDS)
        self._labels = {
            label: n for n, label in enumerate(index.settings["labels"]) if label not in ("", UNTYPED_LABEL)
        }
        self._kinds = {kind: n for n, group in enumerate(_KINDS) for kind in groups().get(group, ())}
        self._role_numbers = {self._roles.label(role): n for n, role in enumerate(ROLES)}

    def of_concept(self, concept: Concept, synonyms: int) -> tuple[float, ...]:
        """Its label's number (-1 for none, -2 for one that says nothing), its kind, and how well known it is."""
        kind = self._role_numbers.get(concept.label or "")
        if kind is None:
            kind = min((self._kinds.get(own, len(_KINDS) - 1) for own in concept.types), default=len(_KINDS) - 1)
        label = self._labels.get(concept.label, -2) if concept.label else -1
        return label, kind, math.log(synonyms), math.log1p(min(self._index.hierarchy.child_count(concept.number), 30))

    def _is_site(self, word: str) -> bool:
        """Whether the word alone names a body part."""
        names = self._index.named([word]) if len(word) > 2 else []
        return any(not BODY_PARTS.isdisjoint(name.concept.types) and not is_acronym(name.text) for name in names)

    def _describe_words(self, words: list[str]) -> list[Array]:
        vectors = self._index.vectors
        rows = vectors.look_up(words) * np.array(list(map(bool, words)), np.float32)[:, None]
        keys = word_keys([NUMERALS.get(word, word) for word in words], self._index.language == ENGLISH)
        flags = [
            (
                vectors.row(word) >= 0,
                word in WORDS["qualifiers"],
                self.is_site(word),
                len(key) == 1 or (not key.isalpha() and bool(key)),
                is_negating(word),
                word in WORDS["abnormal"],
            )
            for word, key in zip(words, keys, strict=True)
        ]
        sides = [sum(1 << (2 * pair + side - 1) for pair, side in poles(word)) for word in words]
        return [
            np.rint(unit(rows) * _STEPS).astype(np.int8),
            np.sqrt((rows * rows).sum(axis=1)),
            np.array([key_hash(key) >> 1 for key in keys], np.int64),
            np.array([sum(flag << n for n, flag in enumerate(own)) for own in flags], np.uint8),
            np.array(sides, np.int64),
            np.array(words, object),
        ]

    def compare(
        self, phrases: Sequence[Words], owners: Array, names: Sequence[Sequence[str]], concepts: Array
    ) -> tuple[Floats, Array]:
        """A row of features for each name, and which words of its phrase it accounts for, as a column.

        `owners` has each name's phrase, and `concepts` its row from `of_concept`.
        """
        texts = [phrase.words for phrase in phrases]
        rows = self._words.rows(["", *chain.from_iterable(texts), *chain.from_iterable(names)])
        split = 1 + sum(map(len, texts))
        asked = _Side(self._words.tables, rows[0], rows[1:split], texts)
        named = _Side(self._words.tables, rows[0], rows[split:], names)
        heads = np.array([phrase.head for phrase in phrases])[owners]
        columns, used = _word_features(asked.repeated(owners), named, heads)
        spelt = np.array([" ".join(sorted(words)) for words in texts], object)[owners].tolist()
        columns.append(cpdist(spelt, [" ".join(sorted(words)) for words in names], scorer=Indel.normalized_similarity))
        label = np.array([self._labels.get(phrase.label, -2) for phrase in phrases])[owners]
        role = np.array([self._role_numbers.get(phrase.label or "", -1) for phrase in phrases])[owners]
        unsaid = (label == -2) | (concepts[:, 0] == -2)
        differs = ~unsaid & (label != concepts[:, 0])
        columns += [unsaid, differs, concepts[:, 2] / 3, concepts[:, 3] / 3]
        columns += [role == n for n in range(1, len(ROLES))]
        columns += [differs & (role == n) for n in range(len(ROLES))]
        columns += [differs & (concepts[:, 1] == n) for n in range(len(_KINDS))]
        return np.array(columns, np.float32).T, used


class _Side:
    """Phrases or names as padded arrays: a row for each position of a word, and a column for each text."""

    def __init__(self, tables: Sequence[Array], blank: int, rows: Array, texts: Sequence[Sequence[str]]) -> None:
        self._tables, self.sizes = tables, np.fromiter(map(len, texts), np.intp, len(texts))
        self.real = np.arange(self.sizes.max())[:, None] < self.sizes
        self.rows = np.full(self.real.shape, blank)
        self.rows.T[self.real.T] = rows
        seen = np.zeros(self.rows.max() + 1, np.bool_)
        seen[self.rows] = True
        self.places = (np.cumsum(seen) - 1)[self.rows]  # among the distinct words
        self.directions = tables[0][np.flatnonzero(seen)].astype(np.float32)
        self.weights = tables[1][self.rows]
        sums = np.zeros((len(texts), self.directions.shape[1]), np.float32)
        for position, real in enumerate(self.real):
            some = np.flatnonzero(real)
            sums[some] += self.directions[self.places[position, some]] * self.weights[position, some, None]
        self.length = np.sqrt(np.einsum("ij,ij->i", sums, sums)) / _STEPS + 1e-6  # of the sum of its vectors

    def repeated(self, columns: Array) -> "_Side":
        for name in ("sizes", "real", "rows", "places", "weights", "length"):
            setattr(self, name, getattr(self, name)[..., columns])
        return self

    def table(self, number: int) -> Array:
        values: Array = self._tables[number][self.rows]
        return values

    def words(self, positions: Array, columns: Array) -> list[str]:
        found: list[str] = self._tables[5][self.rows[positions, columns]].tolist()
        return found


def _total(values: Array) -> Floats:
    """Sums over the positions, strictly in order, so that padding never changes how they round."""
    total = values[0].astype(np.float32)
    for row in values[1:]:
        total += row
    return total


def _word_features(phrase: _Side, name: _Side, heads: Array) -> tuple[list[Array], Array]:
    table = (name.directions @ phrase.directions.T) / np.float32(_STEPS**2)
    cosines = table.reshape(-1).take((name.places * table.shape[1])[:, None] + phrase.places)  # name, phrase, column
    product = _total(_total(cosines * name.weights[:, None]) * phrase.weights)
    same = (name.table(2)[:, None] == phrase.table(2)) & name.real[:, None] & phrase.real
    own, other = ([(flags >> n & 1).view(np.bool_) for n in _FLAGS] for flags in (phrase.table(3), name.table(3)))
    likeness, alike, typo = _likeness(phrase, name, cosines, same, own[_KNOWN], other[_KNOWN])
    said, kept = likeness.max(axis=1), likeness.max(axis=0)  # of each word of the name, and of the phrase
    new, lost = name.real & ~same.any(axis=1), phrase.real & ~same.any(axis=0)
    added, dropped = (1 - said) * name.real, (1 - kept) * phrase.real
    meant = dropped * ~own[_QUALIFIER]
    columns, sizes = np.arange(len(heads)), np.maximum(_total(phrase.weights), 1e-6)
    ours, theirs = (np.bitwise_or.reduce(side.table(4) * odd, axis=0) for side, odd in ((phrase, lost), (name, new)))
    even = 0x5555555555555555
    opposed = ((ours & even) << 1 | (ours >> 1) & even) & theirs & ~ours
    used = (kept >= PAIRED) & phrase.real
    first, last = used.argmax(axis=0), len(used) - used[::-1].argmax(axis=0)
    features = [
        product / phrase.length / name.length,
        1 - _total(meant * phrase.weights) / sizes,
        added.max(axis=0),
        _total(added) / 2,
        _total(added * name.weights) / np.maximum(_total(name.weights), 1e-6),
        (added * name.weights).max(axis=0) / sizes,
        meant.max(axis=0),
        _total(meant) / 2,
        _total(dropped * phrase.weights) / sizes,
        _total(meant * (np.arange(len(meant))[:, None] > heads)) / 2,
        dropped[heads, columns],
        lost[heads, columns],
        _total(new) / 2,
        ~new.any(axis=0),
        ~new.any(axis=0) & ~lost.any(axis=0),
        _total(lost) / phrase.sizes,
        last - first > used.sum(axis=0),
        np.minimum(phrase.sizes, 6) / 3,
        np.minimum(name.sizes, 6) / 3,
        phrase.sizes == 1,
        name.sizes == 1,
        (added * other[_SITE]).max(axis=0),
        (dropped * own[_SITE]).max(axis=0),
        (added * other[_QUALIFIER]).max(axis=0),
        (dropped * own[_ABNORMAL]).max(axis=0),
        (new & ~other[_KNOWN]).any(axis=0),
        (lost & ~own[_KNOWN]).any(axis=0),
        (new & other[_MARK]).any(axis=0),
        (lost & own[_MARK]).any(axis=0),
        (new & other[_NEGATING]).any(axis=0) != (lost & own[_NEGATING]).any(axis=0),
        opposed != 0,
        theirs != 0,
        alike,
        typo,
    ]
    return features, used


def _likeness(
    phrase: _Side, name: _Side, cosines: Floats, same: Array, own_known: Array, other_known: Array
) -> tuple[Floats, Array, Array]:
    """From 0 to 1 for each pair of words; and for each name, whether it rests on a look-alike, or on a typo.

    Subwords put `ileum` beside `ilium`, and a word without a row of its own has only subwords. So letters decide there.
    """
    likeness = np.maximum(cosines.clip(0, 1), same)
    at, position, column = np.nonzero((likeness > 0.4) & ~same.any(axis=1)[:, None] & ~same.any(axis=0))
    ours, theirs = phrase.words(position, column), name.words(at, column)
    longest = np.maximum(*(np.fromiter(map(len, words), np.intp, len(words)) for words in (ours, theirs)))
    edits, shared = (
        cpdist(ours, theirs, scorer=scorer, dtype=np.int32) for scorer in (OSA.distance, Prefix.similarity)
    )
    known = own_known[position, column] & other_known[at, column]
    misspelt = (shared > 0) & (edits <= (longest >= np.where(known, 8, 5)).astype(int) + (~known & (longest >= 10)))
    inflected = (shared >= 4) & (longest - shared <= np.where(known, 5, 3)) & (shared * 2 >= longest)
    by_letters = ~misspelt & ~inflected & (~known | (shared >= 4) | (edits * 2 < longest))
    values = likeness[at, position, column]
    likeness[at, position, column] = np.where(
        misspelt & ~known, 0.95, np.where(by_letters & ~known, values / 2, values)
    )
    alike, typo = np.zeros((2, cosines.shape[2]), np.bool_)
    alike[column[by_letters & (values >= PAIRED)]] = True
    typo[column[misspelt]] = True
    return likeness, alike, typo
