"""The ranker: of the names inside a phrase and nearest to it, which is its concept, and how likely that is right."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.index.file import Concept, Index
from conch_tools.linking.exact import TermFinder, likelihood, misleads
from conch_tools.linking.features import DROPS_NOTHING, PAIRS_ADDED, SWAPS_A_WORD, label_features, word_features
from conch_tools.linking.links import Link, one_per_concept
from conch_tools.linking.phrases import Phrase
from conch_tools.linking.rewordings import rewordings
from conch_tools.linking.spelling import contradicts
from conch_tools.linking.tables import ANY_LABEL, QUALIFIER, Tables, Texts, content, content_of
from conch_tools.schema import ENGLISH, ROLES, TREATMENT
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array, Floats, unit
from conch_tools.storage.packed import key_hash
from conch_tools.text.words import words

KIND = model_file.Kind("ranker", 1, "python -m recipes.ranker")
NODES = 8  # searched for each mention
BREADTH = 24  # of that search; a wider one costs much time, and changes few links
MIN_COSINE, MOST_BEHIND = 0.5, 0.15  # a node further than these, from the phrase or the nearest, is not weighed
FILLING, FILLING_TREATMENT = 0.85, 0.7  # the cosine of a phrase with a name inside it that saves the search
WIDE_NODES, MOST_NODES = 32, 4096  # for --all and --top: at first, and while a filter leaves too few
MIN_SCORE = 0.65  # a wrong link is worse than none
CAUTION = 4  # how much the logarithm of a chance counts in the rank, where a link may be withheld
FOR_SHORTENED = 2  # for --all and --top, added to the rank of a well-known name of which the phrase omits a word
WELL_KNOWN = 4  # a concept is well known if it has so many children
REWORDED = 0.85  # the score of a name for the phrase in plainer words
MAX_SCORE = 0.97  # so that a name spelt out in full scores more
QUALIFIER_WEIGHT = 0.4  # of `left` or `mild` in the vector that is searched with
LONGEST_TERM = 7
MOST_CHILDREN = 30  # a concept with more is no likelier for it
COMPARED_AT_ONCE = 1500  # pairs, whose arrays then stay in the processor's cache
SEARCHED_AT_ONCE = 16_000  # nodes
_WORD_SLOTS = 64  # more than a phrase has words


class Request(NamedTuple):
    phrase: Phrase
    shouted: bool
    label: str | None
    vector: Floats | None = None  # to search with, in place of the mean of the phrase's words


class Pool(NamedTuple):
    """The names that are weighed: for each request in turn, those inside the phrase, and then the nearest."""

    owners: Array  # requests
    names: Array
    concepts: Array
    first: Array  # the words that are the name; both are 0 for a name that the search found
    end: Array

    def where(self, chosen: Array) -> "Pool":
        return Pool(*(column[chosen] for column in self))

    @property
    def places(self) -> Array:
        """Each name's place among the nearest of its request, or -1."""
        counted = np.cumsum(self.end == 0)
        before = (counted - (self.end == 0))[np.searchsorted(self.owners, self.owners)]
        return np.where(self.end == 0, counted - before - 1, -1)


class Description(NamedTuple):
    """Of each name in a pool."""

    features: Floats
    groups: Array  # equal for a request's names of one concept
    first: Array  # among the phrase's compared words, the first and last that the name accounts for
    last: Array
    is_acronym: Array


class Ranker:
    def __init__(
        self, index: Index, terms: TermFinder, allows: Callable[[Concept], bool] | None, exhaustive: bool
    ) -> None:
        self._index, self._terms, self._allows, self._exhaustive = index, terms, allows, exhaustive

    @cached_property
    def tables(self) -> Tables:
        return Tables(self._index)

    @cached_property
    def _weights(self) -> dict[str, Array]:
        return model_file.load(data.RANKER, KIND).arrays

    def best(self, requests: Sequence[Request]) -> list[list[Link]]:
        """For each request, its link, unless even the best is too doubtful."""
        return self._ranked(requests, NODES, 1, MIN_SCORE)

    def nearest(self, requests: Sequence[Request], count: int) -> list[list[Link]]:
        """For each request, links to the `count` best concepts, however far, if the search reaches so many."""
        found: list[list[Link]] = [[] for _ in requests]
        pending, nodes = list(range(len(requests))), max(WIDE_NODES, 2 * count)
        while pending:
            for n, links in zip(pending, self._ranked([requests[n] for n in pending], nodes, count, 0), strict=True):
                found[n] = links
            pending = [n for n in pending if len(found[n]) < count and nodes < min(self._index.graph.size, MOST_NODES)]
            nodes *= 4
        return [self._with_rewording(*own)[:count] for own in zip(requests, found, strict=True)]

    def _with_rewording(self, request: Request, links: list[Link]) -> list[Link]:
        """A name that says the phrase in plainer words goes before a less likely link."""
        phrase = request.phrase
        if self._index.language != ENGLISH or (links and links[0].score >= REWORDED):
            return links
        for text in rewordings(phrase.words[phrase.core :]):
            for name in sorted(self._index.named(text.split()), key=likelihood):
                is_allowed = not self._allows or self._allows(name.concept)
                if is_allowed and request.label in (None, name.concept.label) and not misleads(name):
                    link = Link(name, REWORDED, "vector", phrase.core, len(phrase.words))
                    return list(one_per_concept([link, *links]))
        return links

    def _ranked(self, requests: Sequence[Request], nodes: int, count: int, least: float) -> list[list[Link]]:
        found: list[list[Link]] = [[] for _ in requests]
        order = sorted(range(len(requests)), key=lambda n: len(requests[n].phrase.words))  # for the least padding
        step = SEARCHED_AT_ONCE // nodes + 1
        for start in range(0, len(order), step):
            some = [requests[n] for n in order[start : start + step]]
            phrases = self.read(some)
            pool = self.pool(some, phrases, nodes)
            if len(pool.owners):
                for owner, link in self._links(some, pool, self.describe(some, phrases, pool), count, least):
                    found[order[start + owner]].append(link)
        return found

    def read(self, requests: Sequence[Request]) -> Texts:
        self.tables.make_room()
        return self.tables.texts([content_of(own.phrase.words[own.phrase.core :]) for own in requests])

    def pool(self, requests: Sequence[Request], phrases: Texts, nodes: int, parts_only: bool = False) -> Pool:
        """With `parts_only`, which is for training, a whole phrase is not looked up."""
        inside = self._inside(requests, parts_only)
        asked = self._worth_a_search(requests, phrases, inside) if nodes <= NODES else np.arange(len(requests))
        parts = inside, self._near(requests, phrases, asked, nodes)
        pool = Pool(*map(np.concatenate, zip(*parts, strict=True)))
        return pool.where(np.argsort(pool.owners, kind="stable"))

    def _inside(self, requests: Sequence[Request], parts_only: bool) -> Pool:
        """The names in each phrase, but for those within a longer one that has their label."""
        spans = [
            (owner, first, end, " ".join(phrase.keys[first:end]))
            for owner, (phrase, _, _, _) in enumerate(requests)
            for first in range(phrase.core, len(phrase.words))
            for end in range(min(first + LONGEST_TERM, len(phrase.words)), first, -1)
            if not parts_only or end - first < len(phrase.words) - phrase.core
        ]
        *columns, keys = zip(*spans, strict=True)
        found, names = self._index.keys.find(np.fromiter(map(key_hash, keys), np.uint64, len(keys)))
        owners, first, end = np.array(columns, np.intp)[:, found]
        pool = self._usable(Pool(owners, names, self._index.concepts_of(names)[0], first, end), found)
        _, groups = np.unique(
            pool.owners << 32 | self.tables.concepts(pool.concepts).labels - ANY_LABEL, return_inverse=True
        )
        order = np.argsort(groups, kind="stable")
        pool, ends = pool.where(order), (groups * _WORD_SLOTS + pool.end)[order]
        # They are in order of their starts. So the first to reach an end is the longest, and later ones are inside it.
        reached = np.maximum.accumulate(ends)
        return pool.where((ends == reached) & (pool.first == pool.first[np.searchsorted(reached, reached)]))

    def _worth_a_search(self, requests: Sequence[Request], phrases: Texts, inside: Pool) -> Array:
        """All but the requests that a name inside them, with their label, nearly fills: a search seldom betters it."""
        tables, owners = self.tables, inside.owners
        labels = np.array([tables.label_numbers.get(request.label or "", ANY_LABEL) for request in requests])
        concepts, (names, _) = tables.concepts(inside.concepts), tables.names(inside.names)
        cosines = np.einsum("ij,ij->i", tables.directions(phrases)[owners], tables.directions(names))
        least = np.where(concepts.kinds == ROLES.index(TREATMENT), FILLING_TREATMENT, FILLING)
        is_filled = np.zeros(len(requests), np.bool_)
        is_filled[owners[(concepts.labels == labels[owners]) & (cosines >= least)]] = True
        return np.flatnonzero(~is_filled)

    def _near(self, requests: Sequence[Request], phrases: Texts, asked: Array, nodes: int) -> Pool:
        table = self.tables.words
        shares = np.where(table.flags[phrases.words] & QUALIFIER, np.float32(QUALIFIER_WEIGHT), np.float32(1))
        vectors = self.tables.sums(phrases.words, table.weights[phrases.words] * shares)
        for n, request in enumerate(requests):
            if request.vector is not None:
                vectors[n] = request.vector
        asked = asked[vectors[asked].any(axis=1)]  # a zero vector would get an arbitrary neighbour
        breadth = BREADTH if nodes <= NODES else 2 * nodes
        nearest, cosines = self._index.graph.nearest(unit(vectors[asked]), nodes, self._exhaustive, breadth)
        rows, places = np.nonzero((cosines >= np.maximum(cosines[:, :1] - MOST_BEHIND, MIN_COSINE)) | (nodes > NODES))
        found, names = self._index.names_at_each(nearest[rows, places])
        none = np.zeros(len(names), np.intp)
        return self._usable(Pool(asked[rows[found]], names, self._index.concepts_of(names)[0], none, none), found)

    def _usable(self, pool: Pool, sources: Array) -> Pool:
        """Of the names that one key or node gave, one for each concept that the filters allow."""
        kept = np.diff(sources << 32 | pool.concepts, prepend=-1) != 0
        if self._allows:
            kept &= np.fromiter(map(self._allows, map(self._index.concept, pool.concepts.tolist())), np.bool_)
        return pool.where(kept)

    def describe(self, requests: Sequence[Request], phrases: Texts, pool: Pool) -> Description:
        tables, owners = self.tables, pool.owners
        (names, acronyms), concepts = tables.names(pool.names), tables.concepts(pool.concepts)
        heads = np.array([_head(request.phrase) for request in requests])[owners]
        blocks, firsts, lasts = [], [], []
        for start in range(0, len(owners), COMPARED_AT_ONCE):
            part = slice(start, start + COMPARED_AT_ONCE)
            ours, theirs = Texts(*(own[owners[part]] for own in phrases)), Texts(*(own[part] for own in names))
            columns, used = word_features(tables.words, ours, theirs, heads[part])
            blocks.append(np.array(columns, np.float32))
            firsts.append(used.argmax(axis=0))
            lasts.append(np.minimum(len(used) - used[::-1].argmax(axis=0), ours.sizes) - 1)
        by_words, starts = np.hstack(blocks), np.flatnonzero(np.diff(owners, prepend=-1))
        leading = np.maximum.reduceat(by_words[:2], starts, axis=1).repeat(np.diff(starts, append=len(owners)), axis=1)
        labels = np.array([tables.label_numbers.get(request.label or "", ANY_LABEL) for request in requests])[owners]
        roles = np.array([tables.role_numbers.get(request.label or "", -1) for request in requests])[owners]
        _, groups = np.unique(owners << 32 | pool.concepts, return_inverse=True)
        (_, is_preferred, synonyms), places = self._index.concepts_of(pool.names), pool.places
        queries = tables.directions(phrases)
        nodes = self._index.preferred_nodes[pool.concepts]
        others = [
            np.where(nodes < 0, by_words[0], self._index.graph.cosines(queries[owners], nodes)),
            *label_features(labels, roles, concepts),
            *(3 * (leading - by_words[:2])),  # how far it is behind the request's best in those
            np.log(synonyms) / 3,
            np.log1p(np.minimum(concepts.children, MOST_CHILDREN)) / 3,
            is_preferred,
            np.bincount(groups, (places >= 0) & (places < NODES))[groups] / NODES,  # its concept's share of the nearest
            places < 0,
        ]
        features = np.vstack([by_words, np.array(others, np.float32)]).T
        return Description(features, groups, np.concatenate(firsts), np.concatenate(lasts), acronyms)

    def _links(
        self, requests: Sequence[Request], pool: Pool, described: Description, count: int, least: float
    ) -> Iterator[tuple[int, Link]]:
        """Up to `count` for each request, the best first, each with the request's number."""
        ranks, chances = predict(self._weights, described.features)
        chances = _no_surer_than_literal(chances, described.features, pool.owners)
        if least:  # a broader concept that is surely right is then worth more than a closer one that may be
            ranks = ranks + CAUTION * np.log(chances)
        else:  # writers leave a word of a well-known name unsaid: `toxicity` for Drug Toxicity
            is_shortened = (described.features[:, DROPS_NOTHING] > 0) & (described.features[:, PAIRS_ADDED] < 1)
            ranks = ranks + FOR_SHORTENED * (
                is_shortened & (self.tables.concepts(pool.concepts).children >= WELL_KNOWN)
            )
        shares = np.bincount(described.groups, np.exp(ranks.astype(float)))[
            described.groups
        ]  # of all a concept's names
        # An acronym's vector says nothing that its letters do not.
        likely = np.flatnonzero((chances >= least) & ~(described.is_acronym & (pool.end == 0)))
        likely = likely[np.lexsort((-ranks[likely], pool.end[likely] == 0, -shares[likely], pool.owners[likely]))]
        scores = np.minimum(chances, MAX_SCORE).astype(float).round(3)
        columns = *pool, *described[2:], scores
        taken: set[int] = set()
        current = -1
        for owner, number, concept, first, end, first_used, last_used, is_acronym, score in zip(
            *(column[likely].tolist() for column in columns), strict=True
        ):
            if owner != current:
                current, taken = owner, set()
            if len(taken) == count or concept in taken:
                continue
            (phrase, shouted, _, _), name = requests[owner], self._index.name(number)
            if misleads(name):
                continue
            if end:
                if (is_acronym or self._terms.has_overrides) and not self._is_written(
                    phrase, first, end, shouted, concept
                ):
                    continue
                match = "abbreviation" if any(phrase.expanded[first:end]) else "exact"
            else:
                core = phrase.words[phrase.core :]
                if least and contradicts(content_of(core), content_of(words(name.text))):
                    continue
                places, match = content(core), "vector"
                first, end = phrase.core + places[first_used], phrase.core + places[last_used] + 1
            taken.add(concept)
            yield owner, Link(name, score, match, first, end)

    def _is_written(self, phrase: Phrase, first: int, end: int, shouted: bool, concept: int) -> bool:
        """Whether those words name the concept, given their letter case and the site's overrides."""
        term = self._terms.at(phrase, first, end, shouted)
        return term is not None and any(name.concept.number == concept for name in term.names)


def predict(weights: dict[str, Array], rows: Floats) -> tuple[Floats, Floats]:
    """For each row of features, a rank among its phrase's names, and the chance that a link to it is right."""
    hidden = np.maximum(_exact_product(rows, weights["hidden"]) + weights["hidden_bias"], 0)
    ranks, odds = (
        (_exact_product(hidden, weights["output"]) + weights["output_bias"]).T.clip(-30, 30).astype(np.float32)
    )
    return ranks, 1 / (1 + np.exp(-odds))


def _exact_product(rows: Array, weights: Array) -> Array:
    """Both are rounded to 16 binary places, so no sum is rounded. BLAS would round a row by its place in the batch."""
    whole_rows, whole_weights = (np.rint(own.astype(np.float64) * 2**16) for own in (rows, weights))
    product: Array = whole_rows @ whole_weights / 2**32
    return product


def _no_surer_than_literal(chances: Floats, features: Floats, owners: Array) -> Floats:
    """A name that swaps a word of the phrase is no surer than the best that has them all, if there is one.

    `skin sensitivity to sun` is a doubtful link for `skin sensitivity`, and so then is `sensitivity to sunlight`.
    """
    literal, best = features[:, DROPS_NOTHING] > 0, np.zeros(owners[-1] + 1, np.float32)
    np.maximum.at(best, owners[literal], chances[literal])
    return np.where((features[:, SWAPS_A_WORD] > 0) & (best[owners] > 0), np.minimum(chances, best[owners]), chances)


def _head(phrase: Phrase) -> int:
    """Its position among the compared words."""
    return max(bisect_right(content(phrase.words[phrase.core :]), phrase.head - phrase.core) - 1, 0)
