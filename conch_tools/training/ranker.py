"""Fitting of the ranker, on a terminology's own names and on judged links of phrases from notes.

A name is hidden from the index, or changed a little, and then asked for. The judged links teach what notes are like,
and they alone set the level of the chances.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from conch_tools.index.file import Concept, Index
from conch_tools.index.names import is_acronym
from conch_tools.linking.exact import TermFinder
from conch_tools.linking.phrases import read_phrase
from conch_tools.linking.pool import NODES, Compared, to_compare
from conch_tools.linking.rank import WIDE_NODES, Ranker
from conch_tools.linking.requests import Names, Request, Requests
from conch_tools.schema import PROBLEM
from conch_tools.storage.matrices import Array
from conch_tools.text.words import words
from conch_tools.training.fitting import descend, seeded


class Kind(Enum):
    """What is asked for, and what is hidden from the index meanwhile."""

    SYNONYM = auto()  # a name, which is hidden
    PARENT = auto()  # a name, whose whole concept is hidden, so that a parent is the best there is
    SHORTER = auto()  # a name less a word; any other concept that has this as a name is hidden
    LONGER = auto()  # a name after the first word of another


COUNTS = {Kind.SYNONYM: 10_000, Kind.PARENT: 5000, Kind.SHORTER: 3000, Kind.LONGER: 2000}
MAX_NAME_WORDS = 6
# The vectors were tuned on these very names, and remember a rare word's concept. A word of so many concepts is honest.
MIN_CONCEPTS_OF_WORD = 6
HIDE_LABEL = 0.5  # the chance that a name is asked for as --all asks: widely, and without a label
MAX_CANDIDATES = 48
HIDDEN = 48
STEPS, BATCH_NAMES, BATCH_JUDGED = 1200, 192, 64
NAME_CHANCE_WEIGHT = 0.15  # a hierarchy says less surely than a judge which links are right
DECAY = 1e-3


class Judged(NamedTuple):
    """A phrase, and the numbers of some concepts."""

    label: str
    text: str
    best: Collection[int]
    broader: Collection[int]  # true of the phrase, though they say less
    wrong: Collection[int]  # for a name of the index, the concepts to hide


class Lessons(NamedTuple):
    """A row for each phrase, padded to MAX_CANDIDATES."""

    features: Array
    real: Array
    best: Array
    right: Array
    judged: Array  # whether `right` is known


def from_names(index: Index, counts: dict[Kind, int], seed: int) -> Iterator[Judged]:
    random, (usable, weights) = np.random.default_rng(seed), _usable_names(index)
    for kind, count in counts.items():
        for n in random.choice(len(usable), min(count, len(usable)), replace=False, p=weights).tolist():
            concept, spelt = usable[n]
            parents = set(index.hierarchy.parents(concept.number))
            above = parents.union(*map(index.hierarchy.parents, parents))
            label = "" if random.random() < HIDE_LABEL else concept.label or ""
            if kind is Kind.SHORTER:
                lost = random.integers(max(len(spelt) - 1, 1))
                spelt = spelt[:lost] + spelt[lost + 1 :]
            elif kind is Kind.LONGER:
                spelt = [usable[random.integers(len(usable))][1][0], *spelt]
            if kind is Kind.PARENT:
                yield Judged(label, " ".join(spelt), parents, above, [concept.number])
            elif spelt:
                others = {name.concept.number for name in index.named(spelt)} - {concept.number}
                yield Judged(label, " ".join(spelt), [concept.number], above, others)


def _usable_names(index: Index) -> tuple[list[tuple[Concept, list[str]]], Array]:
    """With their chances: notes speak more of problems, and of concepts that have many names and others below them."""
    concepts = [concept for concept in map(index.concept, range(len(index))) if concept.label]
    names = [index.names_of(concept) for concept in concepts]
    children = index.hierarchy.link_counts(np.array([concept.number for concept in concepts], np.int32)).tolist()
    spread = Counter(word for own in names for word in set(words(" ".join(own))))
    usable, weights = [], []
    for concept, own, count in zip(concepts, names, children, strict=True):
        fame = (1 + min(count, 20)) ** 0.5 / len(own) ** 0.3 * (1 if concept.label == PROBLEM else 0.7)
        for name in own[1:]:  # the preferred name cannot be hidden, since a feature compares with it
            if "," not in name and not is_acronym(name) and len(spelt := words(name)) <= MAX_NAME_WORDS:
                if min(map(spread.__getitem__, spelt)) >= MIN_CONCEPTS_OF_WORD:
                    usable.append((concept, spelt))
                    weights.append(fame)
    return usable, np.array(weights) / sum(weights)


def lessons(index: Index, phrases: Sequence[Judged], of_names: bool) -> Lessons:
    ranker, parts = Ranker(index, TermFinder(index, {}), None, exhaustive=False), []
    for start in range(0, len(phrases), 500):
        read = [(own, read_phrase(own.text, None, None, True)) for own in phrases[start : start + 500]]
        some = [own for own, phrase in read if phrase]
        requests = ranker.read([Request(phrase, False, own.label or None) for own, phrase in read if phrase])
        asked = to_compare(requests, ranker.tables)
        pool = _hiding(ranker, requests, asked, some) if of_names else ranker.pool(requests, asked, NODES)
        pool = pool.where(np.arange(len(pool.owners)) - np.searchsorted(pool.owners, pool.owners) < MAX_CANDIDATES)
        pairs = [
            (some[owner], concept)
            for owner, concept in zip(*(own.tolist() for own in (pool.owners, pool.concepts)), strict=True)
        ]
        best = np.array([concept in own.best for own, concept in pairs])
        right = best | [concept in own.broader for own, concept in pairs]
        judged = right | [of_names or concept in own.wrong for own, concept in pairs]
        real = np.arange(MAX_CANDIDATES) < np.bincount(pool.owners, minlength=len(some))[:, None]
        padded, described = [], ranker.describe(asked, pool)
        unmatched = list(described.by_words).index("share of words dropped")
        for column in (described.features, np.ones_like(best), best, right, judged):
            padded.append(np.zeros((*real.shape, *column.shape[1:]), column.dtype))
            padded[-1][real] = column
        parts.append(Lessons(*padded))
    found = Lessons(*map(np.concatenate, zip(*parts, strict=True)))
    if of_names:  # the vectors find a synonym that shares no word only because they were tuned on it
        shares_a_word = (found.features[:, :, unmatched] < 1) & found.best
        found = Lessons(*(column[shares_a_word.any(axis=1) | ~found.best.any(axis=1)] for column in found))
    return found._replace(best=np.where(found.best.any(axis=1, keepdims=True), found.best, found.right))


def _hiding(ranker: Ranker, requests: Requests, asked: Compared, phrases: Sequence[Judged]) -> Names:
    """The pool as it would be if the index lacked each phrase as a name, and the concepts listed as wrong."""
    named = requests.named
    parts = named.where(named.end - named.first < requests.sizes[named.owners])
    pool = ranker.pool(requests._replace(named=parts), asked, WIDE_NODES + NODES)
    names, keys = ranker.tables.names(pool.names)[0], ranker.tables.words.keys
    is_same = (np.sort(keys[names.words]) == np.sort(keys[asked.texts.words])[pool.owners]).all(axis=1)
    pairs = zip(pool.owners.tolist(), pool.concepts.tolist(), strict=True)
    pool = pool.where(~is_same & [concept not in phrases[owner].wrong for owner, concept in pairs])
    return pool.where(pool.ranks < np.array([NODES if own.label else WIDE_NODES for own in phrases])[pool.owners])


def fit_ranker(names: Lessons, judged: Lessons, seed: int) -> dict[str, Array]:
    """One hidden layer and two outputs: a rank, by a softmax over each phrase's candidates, and a chance."""
    random = seeded(seed, 1)
    hidden, output = nn.Linear(names.features.shape[2], HIDDEN), nn.Linear(HIDDEN, 2)
    offset = nn.Linear(names.features.shape[2], 1)  # of a name's odds from a note's; it does not ship

    def loss_of(some: Lessons, count: int, of_names: bool) -> torch.Tensor:
        chosen = random.integers(len(some.real), size=count)
        features, real, best, right, known = (torch.from_numpy(array[chosen]) for array in some)
        ranks, odds = output(hidden(features).relu()).unbind(2)
        if of_names:
            odds = odds + offset(features)[..., 0]
        shares = ranks.masked_fill(~real, -1e4).log_softmax(1)
        ranking = -shares.masked_fill(~best, -1e4).logsumexp(1) * best.any(1)
        # The chance matters most for the candidates that can win.
        weights = known * (shares.detach().exp() + 0.05)
        chances = nn.functional.binary_cross_entropy_with_logits(odds, right.float(), weights, reduction="none")
        losses: torch.Tensor = ranking + chances.sum(1) * (NAME_CHANCE_WEIGHT if of_names else 1)
        return losses.mean()

    def loss(_: int) -> torch.Tensor:
        size = hidden.weight.square().sum() + output.weight.square().sum()
        return loss_of(names, BATCH_NAMES, True) + loss_of(judged, BATCH_JUDGED, False) + DECAY * size

    descend("Fitting the ranker", [hidden, output, offset], loss, range(STEPS), STEPS, 0.01)
    return {
        "hidden": hidden.weight.detach().numpy().T.copy(),
        "hidden_bias": hidden.bias.detach().numpy(),
        "output": output.weight.detach().numpy().T.copy(),
        "output_bias": output.bias.detach().numpy(),
    }
