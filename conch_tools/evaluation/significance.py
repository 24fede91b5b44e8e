"""Whether two systems' exact micro F differ by more than chance, on the same gold."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from conch_tools.evaluation.comparison import Comparison
from conch_tools.evaluation.matching import match_exact
from conch_tools.formats.mentions import Mention
from conch_tools.storage.matrices import Array
from conch_tools.text.sentences import tokenize

BOOTSTRAP_SAMPLES = 10_000
MIN_NOTES = 10  # with fewer, sentences are resampled instead
WILCOXON_SAMPLES, WILCOXON_SENTENCES = 100, 1000  # as in Jiang et al. (2019)


class Difference(NamedTuple):
    other_f1: float
    difference: float
    interval: list[float]  # 95%
    bootstrap_p: float
    resampled: str
    wilcoxon_p: float


def paired_difference(ours: Comparison, other: Comparison) -> Difference:
    """The same every time: the samples are seeded."""
    starts = [[sentence["start"] for sentence in tokenize([{"id": "", "text": note.text}])] for note in ours.notes]
    by_note = [np.hstack(pair) for pair in zip(_counts(ours, starts), _counts(other, starts), strict=True)]
    sentences, rng = np.concatenate(by_note), np.random.default_rng(0)
    enough = len(by_note) >= MIN_NOTES
    units = np.array([note.sum(axis=0) for note in by_note]) if enough else sentences
    gains = _sampled_gains(units, BOOTSTRAP_SAMPLES, len(units), rng)
    against = min(np.count_nonzero(gains <= 0), np.count_nonzero(gains >= 0))
    our_f, other_f = _f(sentences.sum(axis=0)).tolist()
    return Difference(
        other_f,
        our_f - other_f,
        np.quantile(gains, [0.025, 0.975]).tolist(),
        min(1.0, 2 * (int(against) + 1) / (BOOTSTRAP_SAMPLES + 1)),
        "notes" if enough else "sentences",
        wilcoxon(_sampled_gains(sentences, WILCOXON_SAMPLES, WILCOXON_SENTENCES, rng)),
    )


def _counts(comparison: Comparison, starts: Sequence[Sequence[int]]) -> list[Array]:
    """For each note, a row a sentence: twice the right spans, and the gold and found ones together."""
    notes = []
    for note, own in zip(comparison.notes, starts, strict=True):
        sides: defaultdict[int, tuple[list[Mention], list[Mention]]] = defaultdict(lambda: ([], []))
        for side, mentions in enumerate((note.gold, note.found)):
            for mention in mentions:
                sides[max(bisect_right(own, mention.start) - 1, 0)][side].append(mention)
        counts = np.zeros((max(len(own), 1), 2))
        for sentence, (gold, found) in sides.items():
            counts[sentence] = 2 * len(match_exact(gold, found, comparison.agree)), len(gold) + len(found)
        notes.append(counts)
    return notes


def _f(counts: Array) -> Array:
    scores: Array = counts[..., ::2] / np.maximum(counts[..., 1::2], 1)
    return scores


def _sampled_gains(units: Array, samples: int, size: int, rng: np.random.Generator) -> Array:
    """Our F less the other's, in samples drawn with replacement. Equal rows are pooled, so size costs nothing."""
    rows, repeats = np.unique(units, axis=0, return_counts=True)
    scores = _f(np.array([rng.multinomial(size, repeats / len(units)) @ rows for _ in range(samples)]))
    return scores[:, 0] - scores[:, 1]


def wilcoxon(differences: Array) -> float:
    """The signed-rank test's two-sided p, by the normal approximation, with ties and without zeros."""
    differences = differences[differences != 0]
    if not (size := len(differences)):
        return 1.0
    _, places, ties = np.unique(np.abs(differences), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[places]
    variance = size * (size + 1) * (2 * size + 1) / 24 - (ties**3 - ties).sum() / 48
    return math.erfc(abs(ranks[differences > 0].sum() - size * (size + 1) / 4) / math.sqrt(2 * variance))


def difference_text(found: Difference) -> str:
    low, high = found.interval
    return (
        f"against the other's exact micro F of {found.other_f1:.4f}: {found.difference:+.4f}\n"
        f"paired bootstrap over {found.resampled}: 95% interval {low:+.4f} to {high:+.4f}, "
        f"p = {found.bootstrap_p:.2g}\n"
        f"Wilcoxon over {WILCOXON_SAMPLES} samples of {WILCOXON_SENTENCES:,} sentences: p = {found.wilcoxon_p:.2g} "
        "(it overstates certainty; trust the interval)"
    )
