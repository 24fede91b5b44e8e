"""The ranker: of the names inside a phrase and nearest to it, which is its concept, and how likely that is right."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.index.file import Concept, Index, Name
from conch_tools.linking.exact import TermFinder, likelihood, misleads
from conch_tools.linking.features import label_features, paired_words, word_features
from conch_tools.linking.links import Link, one_per_concept
from conch_tools.linking.pairing import pair_off
from conch_tools.linking.pool import NODES, Compared, Pooler, to_compare
from conch_tools.linking.requests import Names, Request, Requests, read_requests
from conch_tools.linking.rewordings import rewordings
from conch_tools.linking.spelling import contradicts
from conch_tools.linking.tables import Tables, Texts
from conch_tools.schema import ENGLISH
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array, Floats

KIND = model_file.Kind("ranker", 1, "python -m recipes.ranker")
WIDE_NODES, MOST_NODES = 32, 4096  # for --all and --top: at first, and while a filter leaves too few
MIN_SCORE = 0.65  # a wrong link is worse than none
CAUTION = 4  # how much the logarithm of a chance counts in the rank, where a link may be withheld
FOR_SHORTENED = 2  # for --all and --top, added to the rank of a well-known name of which the phrase omits a word
WELL_KNOWN = 4  # a concept is well known if it has so many children
REWORDED = 0.85  # the score of a name for the phrase in plainer words
MAX_SCORE = 0.97  # so that a name spelt out in full scores more
MOST_CHILDREN = 30  # a concept with more is no likelier for it
SEARCHED_AT_ONCE = 16_000  # nodes, for --all and --top
PREDICTED_AT_ONCE = 512  # names, whose arrays then stay in the processor's cache
_GRID = 2.0**16


class Description(NamedTuple):
    """How each name of a pool compares with its phrase."""

    features: Floats
    by_words: dict[str, Array]  # the first of those, by their names
    groups: Array  # equal for a request's names of one concept
    names: Texts
    first: Array  # the words of the phrase that are the name, or that it accounts for
    end: Array
    is_acronym: Array


class Ranker:
    def __init__(
        self, index: Index, terms: TermFinder, allows: Callable[[Concept], bool] | None, exhaustive: bool
    ) -> None:
        self._index, self._terms, self._allows = index, terms, allows
        self.tables = Tables(index)
        self.pool = Pooler(index, self.tables, allows, exhaustive).pool

    @cached_property
    def _weights(self) -> dict[str, Array]:
        return model_file.load(data.RANKER, KIND).arrays

    def read(self, requests: Sequence[Request]) -> Requests:
        return read_requests(requests, self._index, self.tables)

    def best(self, requests: Requests) -> list[list[Link]]:
        """For each request, its link, unless even the best is too doubtful."""
        return self._ranked(requests, NODES, 1, MIN_SCORE) if requests.each else []

    def nearest(self, requests: Sequence[Request], count: int) -> list[list[Link]]:
        """For each request, links to the `count` best concepts, however far, if the search reaches so many."""
        found: list[list[Link]] = [[] for _ in requests]
        pending, nodes = list(range(len(requests))), max(WIDE_NODES, 2 * count)
        while pending:
            for start in range(0, len(pending), step := SEARCHED_AT_ONCE // nodes + 1):
                some = pending[start : start + step]
                for n, links in zip(
                    some, self._ranked(self.read([requests[n] for n in some]), nodes, count, 0), strict=True
                ):
                    found[n] = links
            pending = [n for n in pending if len(found[n]) < count and nodes < min(self._index.graph.size, MOST_NODES)]
            nodes *= 4
        return [self._with_rewording(*own)[:count] for own in zip(requests, found, strict=True)]

    def _with_rewording(self, request: Request, links: list[Link]) -> list[Link]:
        """A name that says the phrase in plainer words goes before a less likely link."""
        phrase, _, label, _ = request
        if self._index.language != ENGLISH or (links and links[0].score >= REWORDED):
            return links
        for text in rewordings(phrase.words[phrase.core :]):
            for name in sorted(self._index.named(text.split()), key=likelihood):
                is_allowed = not self._allows or self._allows(name.concept)
                if is_allowed and label in (None, name.concept.label) and not misleads(name):
                    link = Link(name, REWORDED, "vector", phrase.core, len(phrase.words))
                    return list(one_per_concept([link, *links]))
        return links

    def _ranked(self, requests: Requests, nodes: int, count: int, least: float) -> list[list[Link]]:
        """Up to `count` links for each request, the best first, and each to another concept."""
        found: list[list[Link]] = [[] for _ in requests.each]
        pool = self.pool(requests, phrases := to_compare(requests, self.tables), nodes)
        if not len(pool.owners):
            return found
        described = self.describe(phrases, pool)
        order, scores = self._order(pool, described, least)
        by_words, is_inside = described.by_words, pool.end > 0
        may_contradict = (least > 0) & (~by_words["adds nothing"] | by_words["negation differs"])
        is_doubtful = np.where(is_inside, described.is_acronym | self._terms.has_overrides, may_contradict)
        is_doubtful |= self.tables.concepts(pool.concepts).may_mislead

        def holds(row: int) -> bool:
            name, owner = self._index.name(pool.names.item(row)), pool.owners.item(row)
            if is_inside[row]:
                return not misleads(name) and self._is_written(
                    requests.each[owner], name, pool.first.item(row), pool.end.item(row)
                )
            ours, theirs = self.tables.spelt(phrases.texts, owner), self.tables.spelt(described.names, row)
            return not misleads(name) and not (may_contradict[row] and contradicts(ours, theirs))

        taken = _first_that_hold(order, pool.owners, described.groups, count, is_doubtful, holds)
        columns = (
            column[taken].tolist() for column in (pool.owners, is_inside, scores, described.first, described.end)
        )
        for name, owner, inside, score, first, end in zip(self._index.names(pool.names[taken]), *columns, strict=True):
            is_spelt_out = inside and True in requests.each[owner].phrase.expanded[first:end]
            found[owner].append(
                Link(name, score, "abbreviation" if is_spelt_out else "exact" if inside else "vector", first, end)
            )
        return found

    def describe(self, phrases: Compared, pool: Names) -> Description:
        tables, owners = self.tables, pool.owners
        (names, acronyms), concepts = tables.names(pool.names), tables.concepts(pool.concepts)
        ours = phrases.texts.where(owners)
        pairs = pair_off(tables.words, ours.words, names.words, phrases.heads[owners])
        by_words, starts = word_features(pairs, ours, names), np.flatnonzero(np.diff(owners, prepend=-1))
        leading = np.array([by_words["cosine"], by_words["share accounted for"]])
        best = np.maximum.reduceat(leading, starts, axis=1).repeat(np.diff(starts, append=len(owners)), axis=1)
        _, groups = np.unique(owners << 32 | pool.concepts, return_inverse=True)
        (preferred, synonyms), ranks = self._index.preferred_and_counts(pool.concepts), pool.ranks
        nodes, with_preferred = self._index.nodes[preferred], by_words["cosine"].copy()
        with_preferred[nodes >= 0] = self._index.graph.cosines(phrases.vectors, owners[nodes >= 0], nodes[nodes >= 0])
        others = [
            with_preferred,  # the cosine with its concept's preferred name
            *label_features(phrases.labels[owners], phrases.roles[owners], concepts),
            *(3 * (best - leading)),  # how far it is behind the request's best in those
            np.log(synonyms) / 3,
            np.log1p(np.minimum(concepts.children, MOST_CHILDREN)) / 3,
            pool.names == preferred,
            np.bincount(groups, (ranks >= 0) & (ranks < NODES))[groups] / NODES,  # its concept's share of the nearest
            ranks < 0,
        ]
        first, last = (phrases.positions[owners, own] for own in paired_words(pairs, ours))
        first, end = np.where(pool.end, pool.first, first), np.where(pool.end, pool.end, last + 1)
        features = np.array([*by_words.values(), *others], np.float32).T
        return Description(features, by_words, groups, names, first, end, acronyms)

    def _order(self, pool: Names, described: Description, least: float) -> tuple[Array, Array]:
        """The names that are likely enough, by request and then the best first; and every name's score."""
        (ranks, chances), by_words = predict(self._weights, described.features), described.by_words
        chances = _no_surer_than_literal(chances, by_words, pool.owners)
        if least:  # a broader concept that is surely right is then worth more than a closer one that may be
            ranks = ranks + CAUTION * np.log(chances)
        else:  # writers leave a word of a well-known name unsaid: `toxicity` for Drug Toxicity
            is_shortened = by_words["drops nothing"] & (by_words["pairs of words added"] < 1)
            is_well_known = self.tables.concepts(pool.concepts).children >= WELL_KNOWN
            ranks = ranks + FOR_SHORTENED * (is_shortened & is_well_known)
        of_concepts = np.bincount(described.groups, np.exp(ranks.astype(float)))
        # An acronym's vector says nothing that its letters do not.
        likely = np.flatnonzero((chances >= least) & ~(described.is_acronym & (pool.end == 0)))
        keys = -ranks[likely], pool.end[likely] == 0, -of_concepts[described.groups[likely]], pool.owners[likely]
        return likely[np.lexsort(keys)], np.minimum(chances, MAX_SCORE).astype(float).round(3)

    def _is_written(self, request: Request, name: Name, first: int, end: int) -> bool:
        """Whether those words name the concept, given their letter case and the site's overrides."""
        term = self._terms.at(request.phrase, first, end, request.shouted)
        return term is not None and any(own.concept.number == name.concept.number for own in term.names)


def _first_that_hold(
    order: Array, owners: Array, groups: Array, count: int, is_doubtful: Array, holds: Callable[[int], bool]
) -> Array:
    """Of each owner's rows, in this order, the first `count` of different groups. A doubtful one must pass a check."""
    wanted, is_taken, taken = np.full(owners[-1] + 1, count), np.zeros(len(groups), np.bool_), [order[:0]]
    while len(order):  # each round tries the first row that each owner has left
        is_first = np.diff(owners[order], prepend=-1) > 0
        tried, order = order[is_first], order[~is_first]
        passes = ~is_doubtful[tried]
        passes[~passes] = list(map(holds, tried[~passes].tolist()))
        taken.append(tried[passes])
        wanted[owners[taken[-1]]] -= 1
        is_taken[groups[taken[-1]]] = True
        order = order[(wanted[owners[order]] > 0) & ~is_taken[groups[order]]]
    return np.concatenate(taken)


def predict(weights: dict[str, Array], rows: Floats) -> tuple[Floats, Floats]:
    """For each row of features, a rank among its phrase's names, and the chance that a link to it is right.

    All are rounded to 16 binary places, so that no sum is rounded. BLAS would round a row by its place in the batch.
    """
    first, bias, second = (_on_grid(weights[name].T) for name in ("hidden", "hidden_bias", "output"))
    output = np.empty((2, len(rows)))
    for start in range(0, len(rows), PREDICTED_AT_ONCE):
        hidden = first / _GRID @ _on_grid(rows[start : start + PREDICTED_AT_ONCE].T)
        hidden += bias[:, None]
        output[:, start : start + PREDICTED_AT_ONCE] = second @ np.rint(np.maximum(hidden, 0, out=hidden), out=hidden)
    output = output / _GRID**2 + weights["output_bias"][:, None]
    ranks, odds = output.clip(-30, 30).astype(np.float32)
    return ranks, 1 / (1 + np.exp(-odds))


def _on_grid(values: Floats) -> Array:
    scaled = values * np.float32(_GRID)
    whole: Array = np.rint(scaled, out=scaled).astype(np.float64)
    return whole


def _no_surer_than_literal(chances: Floats, by_words: dict[str, Array], owners: Array) -> Floats:
    """A name that swaps a word of the phrase is no surer than the best that has them all, if there is one.

    `skin sensitivity to sun` is a doubtful link for `skin sensitivity`, and so then is `sensitivity to sunlight`.
    """
    literal, best = by_words["drops nothing"], np.zeros(owners[-1] + 1, np.float32)
    np.maximum.at(best, owners[literal], chances[literal])
    return np.where(by_words["swaps a word"] & (best[owners] > 0), np.minimum(chances, best[owners]), chances)
