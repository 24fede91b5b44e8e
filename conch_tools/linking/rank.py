"""The ranker: of the names inside a phrase and nearest to it, which is its concept, and how likely that is right."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.index.file import Concept, Index, Name
from conch_tools.index.names import is_acronym
from conch_tools.linking.exact import Term, TermFinder
from conch_tools.linking.features import RELATIVE, Features, Words, content
from conch_tools.linking.links import Link
from conch_tools.linking.phrases import Phrase
from conch_tools.linking.spelling import contradicts
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array, Floats, multiply, unit
from conch_tools.text.phrases import WORDS
from conch_tools.text.words import words

KIND = model_file.Kind("ranker", 1, "python -m recipes.ranker")
NODES = 10  # searched for each mention
WIDE_NODES, MOST_NODES = 32, 4096  # for --all and --top: at first, and while a filter leaves too few
MIN_SCORE = 0.5  # a link is made only if it is more likely right than wrong
MAX_SCORE = 0.97  # so that only a name spelt out in full scores more
QUALIFIER_WEIGHT = 0.4  # of `left` or `mild` in the vector that is searched with
LONGEST_TERM = 6
COMPARED_AT_ONCE = 2000
CACHED_NODES = 40_000


class Request(NamedTuple):
    phrase: Phrase
    shouted: bool
    label: str | None
    vector: Floats | None = None  # to search with, in place of the mean of the phrase's words


class Entry(NamedTuple):
    """A name, ready to be compared."""

    name: Name
    words: tuple[str, ...]
    numbers: bytes  # float32: the concept's number, whether the name is preferred, and Features.of_concept


class Pool(NamedTuple):
    """A request's candidates: the names inside the phrase, each with its term, and then the nearest names."""

    entries: list[Entry]
    terms: list[Term]


class Ranker:
    def __init__(self, index: Index, terms: TermFinder, allows: Callable[[Concept], bool] | None, exhaustive: bool):
        self._index, self._terms, self._allows, self._exhaustive = index, terms, allows, exhaustive
        self.features = Features(index)
        self._entries_at = lru_cache(CACHED_NODES)(self._node_entries)
        self._inner: dict[tuple[str, int], Entry] = {}

    @cached_property
    def _weights(self) -> dict[str, Array]:
        return model_file.load(data.RANKER, KIND).arrays

    def best(self, requests: Sequence[Request]) -> list[list[Link]]:
        """For each request, its link, unless even the best is more likely wrong than right."""
        return list(self._ranked(requests, NODES, 1, MIN_SCORE))

    def nearest(self, requests: Sequence[Request], count: int) -> list[list[Link]]:
        """For each request, links to the `count` best concepts, however far, if the search reaches so many."""
        found: list[list[Link]] = [[] for _ in requests]
        pending, nodes = list(range(len(requests))), max(WIDE_NODES, 2 * count)
        while pending:
            for n, links in zip(pending, self._ranked([requests[n] for n in pending], nodes, count, 0), strict=True):
                found[n] = links
            pending = [n for n in pending if len(found[n]) < count and nodes < min(self._index.graph.size, MOST_NODES)]
            nodes *= 4
        return found

    def pools(self, requests: Sequence[Request], nodes: int) -> list[Pool]:
        vectors = self._vectors(requests)
        asked = np.flatnonzero(vectors.any(axis=1))  # a zero vector would get an arbitrary neighbour
        pools = list(map(self._inside, requests))
        if len(asked):
            nearest, _ = self._index.graph.nearest(unit(vectors[asked]), nodes, self._exhaustive)
            for n, row in zip(asked.tolist(), nearest.tolist(), strict=True):
                pools[n].entries.extend(chain.from_iterable(map(self._entries_at, row)))
        return pools

    def describe(self, requests: Sequence[Request], pools: Sequence[Pool]) -> tuple[Floats, Array]:
        """A row of features for each entry of the pools, and a column of the phrase's words that it accounts for."""
        sizes = np.array([len(pool.entries) for pool in pools])
        owners = np.repeat(np.arange(len(pools)), sizes)
        _, names, packed = zip(*chain.from_iterable(pool.entries for pool in pools), strict=True)
        numbers = np.frombuffer(b"".join(packed), np.float32).reshape(len(names), -1)
        rows, used = self.features.compare(list(map(_compared, requests)), owners, names, numbers[:, 2:])
        # A concept that has several of the nearest names is likelier than one that has a stray one.
        place = np.arange(len(owners)) - (np.cumsum(sizes) - sizes + [len(pool.terms) for pool in pools])[owners]
        _, concepts = np.unique(owners << 32 | numbers[:, 0].astype(np.int64), return_inverse=True)
        votes = np.bincount(concepts, (place >= 0) & (place < NODES))[concepts] / NODES
        starts, filled = (np.cumsum(sizes) - sizes)[sizes > 0], sizes[sizes > 0]
        behind = np.repeat(np.maximum.reduceat(rows[:, :RELATIVE], starts), filled, axis=0) - rows[:, :RELATIVE]
        return np.column_stack([rows, 3 * behind, numbers[:, 1], votes.astype(np.float32), place < 0]), used

    def _ranked(self, requests: Sequence[Request], nodes: int, count: int, least: float) -> list[list[Link]]:
        found: list[list[Link]] = [[] for _ in requests]
        # Phrases of one length need the least padding.
        order, step = (
            sorted(range(len(requests)), key=lambda n: len(requests[n].phrase.words)),
            COMPARED_AT_ONCE // nodes,
        )
        for start in range(0, len(order), step + 1):
            numbers = order[start : start + step + 1]
            some = [requests[n] for n in numbers]
            pools = self.pools(some, nodes)
            if any(pool.entries for pool in pools):
                for n, links in zip(numbers, self._links(some, pools, count, least), strict=True):
                    found[n] = links
        return found

    def _links(
        self, requests: Sequence[Request], pools: Sequence[Pool], count: int, least: float
    ) -> Iterator[list[Link]]:
        rows, used = self.describe(requests, pools)
        ranks, chances = predict(self._weights, rows)
        sizes = [len(pool.entries) for pool in pools]
        starts, owners = np.cumsum([0, *sizes]), np.repeat(np.arange(len(pools)), sizes)
        likely = np.flatnonzero(chances >= least)
        likely = likely[np.lexsort((-ranks[likely], owners[likely]))]
        bounds, order = np.searchsorted(owners[likely], np.arange(len(starts))).tolist(), likely.tolist()
        firsts, lasts = used.argmax(axis=0).data, (-1 - used[::-1].argmax(axis=0) + len(used)).data
        scores = np.minimum(chances, MAX_SCORE).astype(float).round(3).data
        for n, (request, pool, start) in enumerate(zip(requests, pools, starts.tolist(), strict=False)):
            phrase, links = request.phrase, {}
            for row in order[bounds[n] : bounds[n + 1]]:
                name = pool.entries[row - start].name
                if name.concept.number in links:
                    continue
                if row - start < len(pool.terms):
                    first, end, _, _ = pool.terms[row - start]
                    match = "abbreviation" if any(phrase.expanded[first:end]) else "exact"
                elif least and contradicts(phrase.words[phrase.core :], words(name.text)):
                    continue
                else:
                    places, match = _places(phrase), "vector"
                    first, end = places[firsts[row]], places[min(lasts[row], len(places) - 1)] + 1
                links[name.concept.number] = Link(name, scores[row], match, first, end)
                if len(links) == count:
                    break
            yield list(links.values())

    def _vectors(self, requests: Sequence[Request]) -> Floats:
        texts = [_compared(request).words for request in requests]
        qualifiers = WORDS["qualifiers"]
        weights = [QUALIFIER_WEIGHT if word in qualifiers else 1 for word in chain.from_iterable(texts)]
        vectors = self._index.vectors.means(texts, np.array(weights, np.float32))
        for n, request in enumerate(requests):
            if request.vector is not None:
                vectors[n] = request.vector
        return vectors

    def _inside(self, request: Request) -> Pool:
        """The names in the phrase, but for those within a longer one that has their label."""
        phrase, shouted, pool = request.phrase, request.shouted, Pool([], [])
        if len(self._inner) > CACHED_NODES:
            self._inner.clear()
        places, reached = _places(phrase), dict[str | None, int]()
        for at, start in enumerate(places):
            for last in reversed(places[at : at + LONGEST_TERM]):
                if (term := self._terms.at(phrase, start, last + 1, shouted)) and not term.overridden:
                    names = [name for name in term.names if reached.get(name.concept.label, 0) < term.end]
                    for name in names:
                        if not self._allows or self._allows(name.concept):
                            key, reached[name.concept.label] = (name.text, name.concept.number), term.end
                            pool.entries.append(self._inner.get(key) or self._inner.setdefault(key, self._entry(name)))
                            pool.terms.append(term)
        return pool

    def _node_entries(self, node: int) -> list[Entry]:
        """One name for each concept. An acronym's vector says nothing that its letters do not."""
        names = {
            name.concept.number: name for name in reversed(self._index.names_at(node)) if not is_acronym(name.text)
        }
        return [self._entry(name) for name in names.values() if not self._allows or self._allows(name.concept)]

    def _entry(self, name: Name) -> Entry:
        spelt = words(name.text)
        numbers = name.concept.number, name.preferred, *self.features.of_concept(name.concept, name.synonyms)
        return Entry(name, tuple(spelt[n] for n in content(spelt)), np.array(numbers, np.float32).tobytes())


def predict(weights: dict[str, Array], rows: Floats) -> tuple[Floats, Floats]:
    """For each row of features, a rank among its phrase's candidates, and the chance that a link to it is right."""
    hidden = np.maximum(multiply(rows, weights["hidden"]) + weights["hidden_bias"], 0)
    ranks, odds = (multiply(hidden, weights["output"]) + weights["output_bias"]).T
    return ranks, 1 / (1 + np.exp(-odds.clip(-30, 30)))


def _places(phrase: Phrase) -> list[int]:
    return [phrase.core + n for n in content(phrase.words[phrase.core :])]


def _compared(request: Request) -> Words:
    phrase = request.phrase
    places = _places(phrase)
    head = max(sum(place <= phrase.head for place in places) - 1, 0)
    return Words(
        [
            "not" if n and phrase.words[n] == "t" and phrase.words[n - 1] in WORDS["contracted"] else phrase.words[n]
            for n in places
        ],
        head,
        request.label,
    )
