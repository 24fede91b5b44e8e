"""Experiments 1 and 2 of Tulkens et al.: do a phrase's nearest neighbours have its label, in one corpus or another?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from conch_tools.errors import InputError
from conch_tools.evaluation.scores import Counts
from conch_tools.index.compose import composed
from conch_tools.index.vectors.arithmetic import InverseFrequency, paper_vectors
from conch_tools.index.vectors.models import Composition, Operation
from conch_tools.index.vectors.words import WordVectors
from conch_tools.storage.matrices import Array, Floats, greatest, unit
from conch_tools.training.studies.bags import BagOfWords, Sparse
from conch_tools.training.studies.phrases import NO_LABEL, Corpus, Labelled
from conch_tools.training.studies.results import Cell, Chart, Study, Table, bar_chart

BASELINE = "baseline"
MODELS = (*(how.value for how in Composition), BASELINE)
KS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 75, 100)
_BLOCK = 256


def _rows(phrases: Labelled, model: str, vectors: WordVectors, bags: BagOfWords) -> Floats | Sparse:
    if model == BASELINE:
        return bags.rows([span["text"]] for span in phrases.spans)
    parts = (phrases.spans[start : start + 4096] for start in range(0, len(phrases.spans), 4096))
    return np.vstack([unit(composed(part, vectors, Composition(model))) for part in parts])


def _nearest(queries: Floats | Sparse, known: Floats | Sparse, count: int) -> Iterator[Array]:
    """Each query's neighbours, nearest first and without itself. A zero vector has none."""
    for start in range(0, queries.shape[0], _BLOCK):
        some = queries[start : start + _BLOCK]
        cosines = some @ known.T if isinstance(known, np.ndarray) else (some @ known.T).toarray()
        if queries is known:
            np.fill_diagonal(cosines[:, start:], -np.inf)
        places, _ = greatest(cosines, min(count, known.shape[0] - (queries is known)))
        yield from (own if size else own[:0] for own, size in zip(places, abs(some).sum(axis=1), strict=True))


def classify(
    asked: Labelled, known: Labelled, model: str, vectors: WordVectors, bags: BagOfWords, ks: Sequence[int] = (1,)
) -> list[dict[str, float]]:
    """For each k, the F of each label and their mean. Of labels with equal votes, the nearest wins."""
    if min(len(asked.spans), len(known.spans)) < 2:
        raise InputError("the gold has fewer than two phrases to compare; give more")
    queries = _rows(asked, model, vectors, bags)
    neighbours = _nearest(queries, queries if asked is known else _rows(known, model, vectors, bags), max(ks))
    votes = [[known.labels[n] for n in own.tolist()] or [NO_LABEL] for own in neighbours]
    return [_f_scores(asked, [Counter(own[:k]).most_common(1)[0][0] for own in votes]) for k in ks]


def _f_scores(phrases: Labelled, given: Sequence[str]) -> dict[str, float]:
    gold, found = Counter([*phrases.labels, *phrases.false_negatives]), Counter([*given, *phrases.false_positives])
    right = Counter(label for label, own in zip(phrases.labels, given, strict=True) if label == own)
    labels = sorted(gold, key=lambda label: (label == NO_LABEL, label))
    scores = {label: Counts(gold[label], found[label], right[label]).f1 for label in labels}
    return scores | {"average": fmean(scores.values())}


def knn_study(corpus: Corpus, vectors: WordVectors) -> Study:
    plain, bags = paper_vectors(vectors), BagOfWords(corpus.texts)
    settings = {"parsed": corpus.labelled(perfect=False), "perfect": corpus.labelled(perfect=True)}
    tables, curves, charts = [], [], []
    for (name, phrases), table, figure in zip(settings.items(), (4, 5), (3, 4), strict=True):
        by_k = {model: classify(phrases, phrases, model, plain, bags, KS) for model in MODELS}
        rows: list[dict[str, Cell]] = [{"model": model, **scores[0]} for model, scores in by_k.items()]
        tables.append(Table(name, f"F by label, with {name} chunks and k = 1 (table {table})", rows))
        series = {model: [(k, own["average"]) for k, own in zip(KS, by_k[model], strict=True)] for model in MODELS}
        rows = [{"k": k, **{model: series[model][n][1] for model in MODELS}} for n, k in enumerate(KS)]
        curves.append(Table(f"{name}_by_k", f"Average F by k, with {name} chunks (figure {figure})", rows))
        charts.append(Chart(f"{name.capitalize()} chunks", "k", "average F", series))
    return Study([*tables, *curves, _arithmetic(settings["parsed"], vectors, corpus, bags)], charts)


def _arithmetic(phrases: Labelled, vectors: WordVectors, corpus: Corpus, bags: BagOfWords) -> Table:
    variants = {
        **{operation.value: paper_vectors(vectors, operation) for operation in Operation},
        "mean, no reciprocal": paper_vectors(vectors, reciprocal=False),
        "mean, IDF": paper_vectors(vectors, idf=InverseFrequency(corpus.texts)),
    }
    rows: list[dict[str, Cell]] = [
        {
            "composition": name,
            **{how.value: classify(phrases, phrases, how, own, bags)[0]["average"] for how in Composition},
        }
        for name, own in variants.items()
    ]
    return Table("arithmetic", "Average F of other compositions, with parsed chunks and k = 1 (section 4.2.1)", rows)


def transfer_study(source: Corpus, target: Corpus, vectors: WordVectors) -> Study:
    known, asked, plain = source.labelled(perfect=False), target.labelled(perfect=False), paper_vectors(vectors)
    if set(known.labels) & set(asked.labels) <= {NO_LABEL}:
        raise InputError("the two corpora share no label; give them the same ones with --map")
    across, changes = list[dict[str, Cell]](), list[dict[str, Cell]]()
    for model in MODELS:
        (scores,) = classify(asked, known, model, plain, BagOfWords(source.texts))
        (within,) = classify(asked, asked, model, plain, BagOfWords(target.texts))
        across.append({"model": model, **scores})
        changes.append({"model": model, **{label: scores[label] - within[label] for label in scores}})
    tables = [
        Table("transfer", "F by label in the target, with neighbours from the source (table 6)", across),
        Table("change", "The change from neighbours within the target", changes),
    ]
    return Study(tables, [bar_chart("Transfer", "F", across)])
