"""Linking gold disease mentions to MEDIC, what a score means, and the graph against brute force."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.medic import read_medic, write_table
from benchmarks.running import DATA, MTSAMPLES, WORK, print_table, records, run, scores, write_jsonl
from conch_tools.index.compose import decode_vectors
from conch_tools.index.default import open_index
from conch_tools.index.file import Index
from conch_tools.linking.nearest import MIN_COSINE
from conch_tools.storage.matrices import unit
from conch_tools.text.words import words

MEDIC = DATA / "terminology/CTD_diseases.tsv.gz"
CORPORA = {
    "NCBI Disease test": DATA / "gold/ncbi-disease/test.pubtator",
    "BC5CDR dev": DATA / "gold/bc5cdr/dev.pubtator",
}
DISEASES = ("Disease", "SpecificDisease", "DiseaseClass", "Modifier", "CompositeMention")
SCORE_STEPS = (0, 0.6, 0.7, 0.8, 0.9, 0.99, 1.01)
GRAPH_PHRASES = 10_000


def _linked(gold: Path) -> list[dict[str, Any]]:
    command = f"conch-chunk --gold {gold} | conch-compose --index medic.conch | conch-link --all --index medic.conch"
    return [span for span in records(command) if span["gold_label"] in DISEASES]


def _by_trigrams(spans: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The nearest name by TF-IDF over character 3-grams, after the same expansion of abbreviations."""
    names = [(name, disease) for disease in read_medic(MEDIC) for name in disease.names]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))
    matrix = vectorizer.fit_transform([name for name, _ in names]).T.tocsr()
    for span in spans:
        _, disease = names[(vectorizer.transform([span.get("expansion", span["text"])]) @ matrix).argmax()]
        yield span | {"cui": disease.id, "codes": disease.other_ids}


def _accuracy(gold: Path, spans: Iterator[dict[str, Any]]) -> float:
    path = write_jsonl("linked.jsonl", spans)
    return float(scores(f"conch-score {gold} {path} --by cui --labels {','.join(DISEASES)}")["accuracy"])


def _is_right(span: dict[str, Any]) -> bool:
    found = {code.rpartition(":")[2] for code in (span["cui"], *span["codes"])}
    return any(code.rpartition(":")[2] in found for code in span["gold_cui"])


def _by_score(spans: list[dict[str, Any]]) -> Iterator[list[object]]:
    for low, high in reversed(list(pairwise(SCORE_STEPS))):
        right = [_is_right(span) for span in spans if span["gold_cui"] and low <= (span["score"] or -1) < high]
        yield [f"{low} to {min(high, 1)}", len(right), sum(right) / len(right)]


def _graph_agreement(index: Index) -> Iterator[list[object]]:
    """Over distinct phrases of real notes that are not themselves a name."""
    spans = records(f"zcat {MTSAMPLES} | awk 'NR % 8 == 0' | conch-chunk | conch-compose --index {index.path}")
    vectors = list(dict.fromkeys(span["vector"] for span in spans if not index.named(words(span["text"]))))
    queries = unit(decode_vectors(vectors[:GRAPH_PHRASES], index.vectors.dimensions))
    best, cosines = index.graph.nearest(queries, 1, exhaustive=True)
    same = index.graph.nearest(queries, 1)[0] == best
    for least in (MIN_COSINE, 0.8, 0.9):
        yield [least, int((cosines >= least).sum()), float(same[cosines >= least].mean())]


def print_graph_agreement(index: Index) -> None:
    print_table(
        "The graph against brute force", ["best cosine at least", "phrases", "same name"], _graph_agreement(index)
    )


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    with (WORK / "medic.tsv").open("w", encoding="utf-8") as table:
        write_table(MEDIC, table)
    run("conch-index medic.tsv --jobs 1 --out medic.conch")
    linked = {gold: _linked(gold) for gold in CORPORA.values()}
    rows = [
        ["conch-link --all", *(_accuracy(gold, iter(spans)) for gold, spans in linked.items())],
        ["character 3-gram TF-IDF", *(_accuracy(gold, _by_trigrams(spans)) for gold, spans in linked.items())],
    ]
    print_table("Accuracy at 1", ["method", *CORPORA], rows)
    both = [span for spans in linked.values() for span in spans]
    print_table("Links of both corpora, by score", ["score", "links", "share right"], _by_score(both))
    print_graph_agreement(open_index())


if __name__ == "__main__":
    main()
