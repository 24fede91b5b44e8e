"""Fitting of the ranker, on a terminology's own names and on judged links of phrases from notes.

A name is hidden from the index and then asked for, so its concept must be found by the other names. Or its whole
concept is hidden, so that a parent is the best that can be found. The judged links teach what notes are like.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from conch_tools.index.file import Concept, Index
from conch_tools.index.names import is_acronym, word_keys
from conch_tools.linking.exact import Term, TermFinder
from conch_tools.linking.features import content
from conch_tools.linking.phrases import Phrase, read_phrase
from conch_tools.linking.rank import NODES, WIDE_NODES, Entry, Pool, Ranker, Request
from conch_tools.schema import PROBLEM
from conch_tools.storage.matrices import Array
from conch_tools.text.words import words
from conch_tools.training.fitting import descend, seeded

HIDDEN = 48
MAX_NAME_WORDS = 6
# The vectors were tuned on these very names, and remember a rare word's concept. A word of so many concepts is honest.
MIN_CONCEPTS_OF_WORD = 6
HIDE_LABEL = 0.5  # the chance that a name is asked for as --all asks, without a label
MAX_CANDIDATES = 48
STEPS, BATCH_NAMES, BATCH_JUDGED = 1500, 128, 64
NAME_CHANCE_WEIGHT = 0.3  # a hierarchy says less surely than a judge which links are right
DECAY = 2e-4


class Kind(Enum):
    """What is asked for, and what is hidden from the index meanwhile."""

    SYNONYM = auto()  # a name, which is hidden
    PARENT = auto()  # a name, whose whole concept is hidden, so that a parent is the best there is
    SHORTER = auto()  # a name less a word
    LONGER = auto()  # a name after the first word of another


COUNTS = {Kind.SYNONYM: 8000, Kind.PARENT: 4000, Kind.SHORTER: 8000, Kind.LONGER: 1500}


class Judged(NamedTuple):
    """A phrase, and the numbers of some concepts."""

    label: str
    text: str
    best: Collection[int]
    broader: Collection[int]  # true of the phrase, though they say less
    wrong: Collection[int]


class Lessons(NamedTuple):
    """A row for each phrase, padded to MAX_CANDIDATES."""

    features: Array
    real: Array
    best: Array
    right: Array
    judged: Array  # whether `right` is known


class _PartsOnly(TermFinder):
    """Finds no name that is all of the phrase, since that is the hidden one."""

    def at(self, phrase: Phrase, start: int, end: int, shouted: bool) -> Term | None:
        return None if start <= phrase.core and end == len(phrase.words) else super().at(phrase, start, end, shouted)


def lessons(index: Index, judged: Sequence[Judged], seed: int) -> tuple[Lessons, Lessons]:
    """From the index's names, and from the judged phrases."""
    parts, whole = (Ranker(index, terms(index, {}), None, exhaustive=False) for terms in (_PartsOnly, TermFinder))
    random = np.random.default_rng(seed)
    names = [lesson for kind, count in COUNTS.items() for lesson in _from_names(index, kind, count, random)]
    return _lessons(parts, names, hide=True), _lessons(whole, judged, hide=False)


def _from_names(index: Index, kind: Kind, count: int, random: np.random.Generator) -> Iterator[Judged]:
    """Notes speak more of problems, and of concepts that have many names and many others below them."""
    usable, weights = _usable_names(index)
    for n in random.choice(len(usable), min(count, len(usable)), replace=False, p=weights / weights.sum()).tolist():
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
        elif kind is Kind.SYNONYM or (spelt and not index.named(spelt)):
            yield Judged(label, " ".join(spelt), [concept.number], above, ())


@cache
def _usable_names(index: Index) -> tuple[list[tuple[Concept, list[str]]], Array]:
    concepts = [concept for concept in map(index.concept, range(len(index))) if concept.label]
    names = [index.names_of(concept) for concept in concepts]
    spread = Counter(word for own in names for word in set(words(" ".join(own))))
    usable, weights = [], []
    for concept, own in zip(concepts, names, strict=True):
        fame = (1 + min(index.hierarchy.child_count(concept.number), 20)) ** 0.5 / len(own) ** 0.3
        for name in own:
            if "," not in name and not is_acronym(name) and len(spelt := words(name)) <= MAX_NAME_WORDS:
                if min(map(spread.__getitem__, spelt)) >= MIN_CONCEPTS_OF_WORD:
                    usable.append((concept, spelt))
                    weights.append(fame * (1 if concept.label == PROBLEM else 0.7))
    return usable, np.array(weights)


def _bag(spelt: Sequence[str]) -> list[str]:
    return sorted(word_keys(spelt, english=True))


def _without(pool: Pool, phrase: Judged, nodes: int) -> Pool:
    """The pool as it would be if the index lacked the name, or the concepts listed as wrong."""
    spelt = words(phrase.text)
    bag = _bag([spelt[n] for n in content(spelt)])

    def stays(entry: Entry) -> bool:
        is_same = len(entry.words) == len(bag) and _bag(entry.words) == bag
        return not is_same and entry.name.concept.number not in phrase.wrong

    inner = [n for n in range(len(pool.terms)) if stays(pool.entries[n])]
    nearest = list(filter(stays, pool.entries[len(pool.terms) :]))[:nodes]
    return Pool([pool.entries[n] for n in inner] + nearest, [pool.terms[n] for n in inner])


def _lessons(ranker: Ranker, phrases: Sequence[Judged], hide: bool) -> Lessons:
    parts = []
    for start in range(0, len(phrases), 100):
        some = phrases[start : start + 100]
        requests = [
            Request(read, False, own.label or None) for own in some if (read := read_phrase(own.text, None, None, True))
        ]
        pools = ranker.pools(requests, WIDE_NODES + NODES if hide else NODES)
        if hide:
            pools = [
                _without(pool, own, NODES if own.label else WIDE_NODES) for pool, own in zip(pools, some, strict=True)
            ]
        rows, _ = ranker.describe(requests, pools)
        ends = np.cumsum([len(pool.entries) for pool in pools])
        for own, pool, features in zip(some, pools, np.split(rows, ends[:-1]), strict=True):
            concepts = [entry.name.concept.number for entry in pool.entries[:MAX_CANDIDATES]]
            right = [concept in own.best or concept in own.broader for concept in concepts]
            best = [concept in own.best for concept in concepts]
            judged = [
                is_right or hide or concept in own.wrong for concept, is_right in zip(concepts, right, strict=True)
            ]
            columns = [features[:MAX_CANDIDATES], [True] * len(concepts), best if any(best) else right, right, judged]
            if concepts:
                parts.append(
                    [
                        np.pad(column, [(0, MAX_CANDIDATES - len(concepts))] + [(0, 0)] * (np.ndim(column) - 1))
                        for column in columns
                    ]
                )
    return Lessons(*map(np.array, zip(*parts, strict=True)))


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
        return (ranking + chances.sum(1) * (NAME_CHANCE_WEIGHT if of_names else 1)).mean()

    def loss(_: int) -> torch.Tensor:
        size = hidden.weight.square().sum() + output.weight.square().sum()
        return loss_of(names, BATCH_NAMES, True) + loss_of(judged, BATCH_JUDGED, False) / 2 + DECAY * size

    descend("Fitting the ranker", [hidden, output, offset], loss, range(STEPS), STEPS, 0.01)
    return {
        "hidden": hidden.weight.detach().numpy().T.copy(),
        "hidden_bias": hidden.bias.detach().numpy(),
        "output": output.weight.detach().numpy().T.copy(),
        "output_bias": output.bias.detach().numpy(),
    }
