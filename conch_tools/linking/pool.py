"""The names that the ranker weighs for a phrase: those inside it, and the nearest in the graph."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from conch_tools.index.file import Concept, Index
from conch_tools.linking.features import cosines
from conch_tools.linking.pairing import MAX_COMPARED, QUALIFIER, pair_off
from conch_tools.linking.requests import Names, Requests
from conch_tools.linking.tables import ANY_LABEL, Tables, Texts
from conch_tools.schema import ROLES, TREATMENT
from conch_tools.storage.matrices import Array, Floats

NODES = 8  # searched for each mention
BREADTH = 12  # of that search; a wider one costs much time, and changes few links
HINTS = 6  # names inside the phrase, from which the search starts
MIN_COSINE, MOST_BEHIND = 0.5, 0.15  # a node further than these, from the phrase or the nearest, is not weighed
FILLING, FILLING_TREATMENT = 0.85, 0.7  # the cosine of a phrase with a name inside it that saves the search
QUALIFIER_WEIGHT = 0.4  # of `left` or `mild` in the vector that is searched with
_WORD_SLOTS = 64  # more than a phrase has words


class Compared(NamedTuple):
    """What names are compared with, for each request."""

    texts: Texts
    positions: Array  # the positions of those words in the phrase
    heads: Array  # among those words
    vectors: Floats
    labels: Array
    roles: Array


def to_compare(requests: Requests, tables: Tables) -> Compared:
    texts, positions = tables.texts(requests.words, requests.sizes)
    positions = positions + requests.cores[:, None]
    reached = (positions <= requests.heads[:, None]) & (np.arange(MAX_COMPARED) < texts.sizes[:, None])
    vectors = tables.sums(texts.words, tables.words.weights[texts.words])
    heads, labels = np.maximum(reached.sum(axis=1) - 1, 0), requests.labels
    roles = np.array([tables.role_numbers.get(request.label, -1) for request in requests.each])
    return Compared(texts, positions, heads, vectors, labels, roles)


class Pooler:
    def __init__(
        self, index: Index, tables: Tables, allows: Callable[[Concept], bool] | None, exhaustive: bool
    ) -> None:
        self._index, self._tables, self._allows, self._exhaustive = index, tables, allows, exhaustive

    def pool(self, requests: Requests, phrases: Compared, nodes: int) -> Names:
        """For each request, the names inside the phrase, and then the nearest."""
        named, asked = requests.named, np.ones(len(requests.each), np.bool_)
        inside = self._usable(named, named.owners << 16 | named.first << 8 | named.end)
        if len(inside.owners):
            inside = self._longest(inside)
            if nodes <= NODES:
                asked[inside.owners[self._fills(phrases, inside)]] = False
        near = self._near(self._queries(requests, phrases), asked, inside, nodes)
        pool = Names(*map(np.concatenate, zip(inside, near, strict=True)))
        return pool.where(np.argsort(pool.owners, kind="stable"))

    def _longest(self, inside: Names) -> Names:
        """Leave out the names within a longer one that has their label."""
        labels = inside.owners << 32 | self._tables.concepts(inside.concepts).labels - ANY_LABEL
        inside = inside.where(order := np.argsort(labels, kind="stable"))
        ends = np.cumsum(np.diff(labels[order], prepend=-1) > 0) * _WORD_SLOTS + inside.end
        # They are in order of their starts. So the first to reach an end is the longest, and later ones are inside it.
        reached = np.maximum.accumulate(ends)
        return inside.where((ends == reached) & (inside.first == inside.first[np.searchsorted(reached, reached)]))

    def _fills(self, phrases: Compared, inside: Names) -> Array:
        """Whether each name has its phrase's label, and nearly fills it. A search seldom betters such a name."""
        tables, owners = self._tables, inside.owners
        concepts, (names, _) = tables.concepts(inside.concepts), tables.names(inside.names)
        ours = phrases.texts.where(owners)
        pairs = pair_off(tables.words, ours.words, names.words, phrases.heads[owners])
        least = np.where(concepts.kinds == ROLES.index(TREATMENT), FILLING_TREATMENT, FILLING)
        fills: Array = (concepts.labels == phrases.labels[owners]) & (cosines(pairs, ours, names) >= least)
        return fills

    def _queries(self, requests: Requests, phrases: Compared) -> Floats:
        table, vectors, words = self._tables.words, phrases.vectors.copy(), phrases.texts.words
        is_qualifier = table.flags[words] & QUALIFIER != 0
        some = np.flatnonzero(is_qualifier.any(axis=1))
        shares = np.where(is_qualifier[some], np.float32(QUALIFIER_WEIGHT), np.float32(1))
        vectors[some] = self._tables.sums(words[some], table.weights[words[some]] * shares)
        for n in [n for n, request in enumerate(requests.each) if request.vector is not None]:
            vectors[n] = requests.each[n].vector
        return vectors

    def _near(self, queries: Floats, is_asked: Array, inside: Names, nodes: int) -> Names:
        asked = np.flatnonzero(is_asked & queries.any(axis=1))  # a zero vector would get an arbitrary neighbour
        hints = np.full((len(queries), HINTS), -1)
        slots = np.arange(len(inside.owners)) - np.searchsorted(inside.owners, inside.owners)
        hints[inside.owners[slots < HINTS], slots[slots < HINTS]] = self._index.nodes[inside.names[slots < HINTS]]
        breadth = BREADTH if nodes <= NODES else 2 * nodes
        nearest, nearness = self._index.graph.nearest(queries[asked], nodes, self._exhaustive, breadth, hints[asked])
        rows, ranks = np.nonzero((nearness >= np.maximum(nearness[:, :1] - MOST_BEHIND, MIN_COSINE)) | (nodes > NODES))
        found, names = self._index.names_at_each(nearest[rows, ranks])
        none = np.zeros(len(names), np.intp)
        return self._usable(Names(asked[rows[found]], names, self._index.concepts_of(names), none, none), found)

    def _usable(self, pool: Names, sources: Array) -> Names:
        """Of the names that one key or node gave, one for each concept that the filters allow."""
        kept = np.diff(sources, prepend=-1) | np.diff(pool.concepts, prepend=-1) != 0
        if self._allows:
            kept &= np.fromiter(map(self._allows, map(self._index.concept, pool.concepts.tolist())), np.bool_)
        return pool.where(kept)
