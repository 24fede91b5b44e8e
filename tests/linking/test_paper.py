"""The system of Tulkens et al., on vectors small enough to work out by hand. Everything here is invented."""

import base64
import json

import numpy as np
import pytest

from conch_tools.index.file import Index

TERMS = """id,name,type,definition
A,fever,T184,hot hot cold unknown
A,pill
B,pill,T121,
C,scan,T060,cold
"""


@pytest.fixture
def paper(sh):
    sh.write("v.vec", "fever 2 0\nhot 3 3\ncold 0 -3\npill -1 0\nscan 0 -1\n")
    sh.write("terms.csv", TERMS)
    sh.environment["CONCH_INDEX"] = "paper.conch"

    def build(flags=""):
        sh(f"conch-index terms.csv --method paper --vectors v.vec {flags} --out paper.conch")
        return Index(sh.folder / "paper.conch")

    return build


def span(text, **fields):
    return json.dumps({"doc": "n", "start": 0, "end": len(text), "text": text, **fields}) + "\n"


def test_a_concept_is_the_mean_of_its_preferred_term_and_definitions(paper):
    mean = (np.array([2, 0]) + np.array([6, 3]) / 3) / 2
    assert paper().concept_vectors == pytest.approx(np.array([mean / np.linalg.norm(mean), [-1, 0], [0, -1]]))
    assert len(paper("--defined-only")) == 2


def test_the_top_cosine_wins_without_any_of_our_additions(sh, paper):
    paper()
    given = span("hot") + span("pill") + span("fevers") + span("xx", expansion="fever") + span("scan scan pill")
    found = sh.records("conch-compose | conch-link", given)
    assert [(own["text"], own["cui"], own["label"], own["score"]) for own in found] == [
        ("hot", "A", "problem", round(5 / 34**0.5, 3)),
        ("scan scan pill", "C", "test", round(2 / 5**0.5, 3)),
    ]
    assert [own["cui"] for own in sh.records("conch-compose | conch-link --all", given)] == ["A", "B", None, None, "C"]
    (far,) = sh.records("conch-compose | conch-link --types T060 --top 2", span("hot"))
    assert far["candidates"] == [{"cui": "C", "name": "scan", "score": 0}]


@pytest.mark.parametrize(
    ("flags", "how", "wanted"),
    [
        ("", "full", (np.array([2.5, 1.5]) + np.array([-1, -0.5]) / 2) / 3),
        ("--operation sum", "full", [5 - 1, 3 - 0.5]),
        ("--operation product", "focus", [1, 0]),
        ("--no-reciprocal", "context", np.array([-1, -1]) / 2 / 2),
        ("--idf notes.csv", "focus", (np.array([2, 0]) + np.array([3, 3]) * (1 + np.log(3))) / 2),
    ],
)
def test_compositions(sh, paper, flags, how, wanted):
    sh.write("notes.csv", "text\nfever\nfever cold\n")
    paper(flags)
    (record,) = sh.records(f"conch-compose --composition {how}", span("fever hot", left=[], right=["pill", "scan"]))
    assert np.frombuffer(base64.b64decode(record["vector"]), "<f2") == pytest.approx(wanted, abs=0.01)


def test_only_simple_phrases_are_linked(sh, paper):
    paper()
    assert [own["text"] for own in sh.records("conch-extract", "He had a scan of the fever.")] == [
        "a scan",
        "the fever",
    ]
