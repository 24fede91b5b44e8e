"""The experiments of Jiang et al. (2019): which embeddings help a tagger, and how much gold it needs."""

from collections.abc import Sequence
from statistics import fmean
from time import process_time
from typing import NamedTuple

from conch_tools.evaluation.scores import Counts
from conch_tools.reporting import progress
from conch_tools.training.studies.results import Cell, Chart, Spread, Study, Table
from conch_tools.training.tagger.dataset import Dataset
from conch_tools.training.tagger.settings import Source, TaggerSettings

PERCENTAGES = (10, 20, 40, 60, 80, 100)
SHOWN_EPOCHS = (1, 5, 10, 20, 40, 60)


class Run(NamedTuple):
    counts: Counts  # on the test notes, at the epoch that was best on the held-out ones
    by_epoch: list[float]
    mentions: int  # in the notes given to it
    seconds: float


def ablation_study(
    dataset: Dataset, stacks: Sequence[Sequence[Source]], settings: TaggerSettings, seeds: Sequence[int]
) -> Study:
    """Every run has all its epochs, so that each has an F at each."""
    settings = settings._replace(patience=None)
    named = dict(zip(_names(stacks), stacks, strict=True))
    runs = {name: _runs(name, dataset, stack, settings, seeds) for name, stack in named.items()}
    curves = {name: list(map(Spread.of, zip(*(run.by_epoch for run in runs[name]), strict=False))) for name in runs}
    shown = sorted({*(epoch for epoch in SHOWN_EPOCHS if epoch < settings.epochs), max(map(len, curves.values()))})
    by_epoch: list[dict[str, Cell]] = [
        {"embeddings": name, **{f"epoch_{n}": curve[n - 1].mean if n <= len(curve) else None for n in shown}}
        for name, curve in curves.items()
    ]
    return Study(
        [
            Table("stacks", _title(seeds), [{"embeddings": name, **_figures(own)} for name, own in runs.items()]),
            Table("epochs", "Mean exact F on the test notes, by epoch", by_epoch),
        ],
        [
            Chart("Stacks", "embeddings", "exact F", {"F": [(name, _f(own)) for name, own in runs.items()]}),
            Chart("Training", "epoch", "exact F", {name: list(enumerate(curve, 1)) for name, curve in curves.items()}),
        ],
    )


def curve_study(dataset: Dataset, stack: Sequence[Source], settings: TaggerSettings, seeds: Sequence[int]) -> Study:
    """A seed's smaller shares are inside its larger ones, and each holds out its own notes."""
    runs = {share: _runs(f"{share}%", dataset, stack, settings, seeds, share / 100) for share in PERCENTAGES}
    rows = [
        {"percent": share, "mentions": round(fmean(run.mentions for run in own)), **_figures(own)}
        for share, own in runs.items()
    ]
    points = [(share, _f(own)) for share, own in runs.items()]
    chart = Chart(_names([stack])[0], "% of the training notes", "exact F", {"F": points})
    return Study([Table("curve", _title(seeds), rows)], [chart])


def _runs(
    name: str,
    dataset: Dataset,
    stack: Sequence[Source],
    settings: TaggerSettings,
    seeds: Sequence[int],
    share: float = 1,
) -> list[Run]:
    test, runs = dataset.corpus(stack, test=True), []
    for seed in seeds:
        training = dataset.training(stack, settings, seed, share)
        started, by_epoch = process_time(), []
        with progress(f"Training {name}, seed {seed}", settings.epochs) as advance:
            for _ in training.epochs():
                by_epoch.append(test.grade(training.current).f1)
                advance(1)
        mentions = training.corpus.mentions + training.held_out.mentions
        runs.append(Run(test.grade(training.best), by_epoch, mentions, process_time() - started))
    return runs


def _names(stacks: Sequence[Sequence[Source]]) -> list[str]:
    """An embedding goes by its kind, unless the study has two of that kind."""
    sources = {source for stack in stacks for source in stack}
    kinds = [source.kind for source in sources]
    names = {s: s.kind if kinds.count(s.kind) == 1 else ":".join(filter(None, s)) for s in sources}
    return [",".join(names[source] for source in stack) for stack in stacks]


def _title(seeds: Sequence[int]) -> str:
    return "Exact matches on the test notes" + (f": mean (deviation) of {len(seeds)} runs" if len(seeds) > 1 else "")


def _f(runs: Sequence[Run]) -> Spread:
    return Spread.of(run.counts.f1 for run in runs)


def _figures(runs: Sequence[Run]) -> dict[str, Cell]:
    return {
        "f1": _f(runs),
        "precision": Spread.of(run.counts.precision for run in runs),
        "recall": Spread.of(run.counts.recall for run in runs),
        "cpu_seconds": round(fmean(run.seconds for run in runs)),
    }
