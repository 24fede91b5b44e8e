"""Precision, recall and F, by exact and by overlapping spans."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from conch_tools.evaluation.comparison import Comparison, compare
from conch_tools.evaluation.matching import Agreement, Pairs, match_exact, match_overlap
from conch_tools.evaluation.rules import Rules
from conch_tools.formats.alignment import align
from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.schema import Span


class Counts(NamedTuple):
    gold: int = 0
    found: int = 0
    right: int = 0

    @property
    def precision(self) -> float:
        return self.right / self.found if self.found else 0.0

    @property
    def recall(self) -> float:
        return self.right / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.gold + self.found) if self.right else 0.0


class Means(NamedTuple):
    precision: float = 0.0
    recall: float = 0.0
    f1: float = 0.0


class Tally(NamedTuple):
    """Each class's counts in each gold note. A tally of resampled notes is a bootstrap sample."""

    notes: Sequence[Mapping[str, Counts]]

    @property
    def labels(self) -> dict[str, Counts]:
        by_label = defaultdict(list)
        for note in self.notes:
            for label, counts in note.items():
                by_label[label].append(counts)
        return {label: total(by_label[label]) for label in sorted(by_label)}

    @property
    def micro(self) -> Counts:
        return total(counts for note in self.notes for counts in note.values())

    @property
    def macro(self) -> Means:
        """The plain mean over the classes of either side."""
        rows = [(counts.precision, counts.recall, counts.f1) for counts in self.labels.values()]
        return Means(*map(fmean, zip(*rows, strict=True)))


class Scores(NamedTuple):
    exact: Tally
    overlap: Tally
    comparison: Comparison


def total(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def score(gold: Sequence[GoldNote], spans: Iterable[Span], rules: Rules | None = None) -> Scores:
    """Line the spans up with the gold notes, and grade them."""
    return score_comparison(compare(gold, align(gold, spans), rules or Rules()))


def score_comparison(comparison: Comparison) -> Scores:
    exact, overlap = (
        Tally([count_note(note.gold, note.found, match, comparison.agree) for note in comparison.notes])
        for match in (match_exact, match_overlap)
    )
    return Scores(exact, overlap, comparison)


def count_note(
    gold: Sequence[Mention],
    found: Sequence[Mention],
    match: Callable[[Sequence[Mention], Sequence[Mention], Agreement], Pairs],
    agree: Agreement,
) -> dict[str, Counts]:
    """Each label's counts. A found mention that matches an untyped one is counted with it."""
    taken = {found_index: gold[index].label for index, found_index in match(gold, found, agree).items()}
    wanted = Counter(mention.label for mention in gold)
    given = Counter(taken.get(index, mention.label) for index, mention in enumerate(found))
    right = Counter(taken.values())
    return {label: Counts(wanted[label], given[label], right[label]) for label in wanted | given}
