"""Linking to MEDIC and to HPO, with and without the vectors; what a score means; and the graph against brute force."""

import gzip
import json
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
SCORE_STEPS = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.98, 1.01)
FINDINGS = DATA / "gold/exam-findings.jsonl.gz"
# Without its vector a phrase is searched for nowhere, and only the names inside it are left.
VECTORS = {"as composed": "cat", "zeroed": f"""sed -E 's/"vector":"[^"]*"/"vector":"{"A" * 342}=="/'"""}
GRAPH_PHRASES = 10_000


def _linked(gold: Path, vectors: str) -> list[dict[str, Any]]:
    composed = f"conch-chunk --gold {gold} | conch-compose --index medic.conch | {VECTORS[vectors]}"
    found = records(f"{composed} | conch-link --all --index medic.conch")
    return [span for span in found if span["gold_label"] in DISEASES]


def _phenotypes(vectors: str) -> float:
    """F of each line's set of HPO ids, from raw text, with abnormal findings only."""
    with gzip.open(FINDINGS, "rt", encoding="utf-8") as file:
        lines = list(map(json.loads, file))
    notes = write_jsonl("findings.jsonl", ({"id": str(n), "text": line["text"]} for n, line in enumerate(lines)))
    abnormal = ((n, span) for n, line in enumerate(lines) for span in line["spans"] if span["label"] == "finding")
    gold, found = {(n, code) for n, span in abnormal for code in span["ids"]}, set()
    for span in records(f"conch-chunk {notes} | conch-compose | {VECTORS[vectors]} | conch-link | conch-assert"):
        codes = [code[code.index("HP:") :] for code in (span["cui"] or "", *span["codes"]) if "HP:" in code]
        if codes and span["assertion"] != "absent":
            found.add((int(span["doc"]), codes[0]))
    return 2 * len(gold & found) / (len(gold) + len(found))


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
    vectors = list(
        dict.fromkeys(span["vector"] for span in spans if span["text"] and not index.named(words(span["text"])))
    )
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
    linked = {gold: _linked(gold, "as composed") for gold in CORPORA.values()}
    rows = [
        ["conch-link --all", *(_accuracy(gold, iter(spans)) for gold, spans in linked.items())],
        ["with the vectors zeroed", *(_accuracy(gold, iter(_linked(gold, "zeroed"))) for gold in linked)],
        ["character 3-gram TF-IDF", *(_accuracy(gold, _by_trigrams(spans)) for gold, spans in linked.items())],
    ]
    print_table("Accuracy at 1", ["method", *CORPORA], rows)
    both = [span for spans in linked.values() for span in spans]
    print_table("Links of both corpora, by score", ["score", "links", "share right"], _by_score(both))
    print_table("Examination findings to HPO", ["vectors", "F"], ([own, _phenotypes(own)] for own in VECTORS))
    print_graph_agreement(open_index())


if __name__ == "__main__":
    main()
