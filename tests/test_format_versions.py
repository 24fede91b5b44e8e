"""Files that were saved by a release still open, whole. See fixtures/README.md."""

import gzip
from pathlib import Path

import pytest

from conch_tools.index.file import Index
from conch_tools.training.tagger.language_models import LanguageModel

NOTE = "She denies chest pain or fever. She takes metformin 500 mg b.i.d. and Lasix 20 mg daily."


@pytest.fixture
def saved(examples):
    for path in Path(__file__).with_name("fixtures").glob("1/*.gz"):
        examples.write(path.stem, gzip.decompress(path.read_bytes()))
    return examples


def test_an_index_with_its_chunker_and_labeller(saved):
    flags = "--index names.conch --chunker site.chunker --labeller site.labeller --under X0000006,X0000009"
    found = saved.records(f"conch-extract {flags}", NOTE)
    assert [(span["text"], span["name"]) for span in found] == [("fever", "Fever"), ("Lasix", "Furosemide")]
    (concept,) = saved.records("conch-index names.conch --json --find 'adult onset diabetes'")
    assert (concept["codes"], concept["parents"]) == (["EXAMPLE:102"], {"X0000001": "Diabetes mellitus"})
    (concept,) = saved.records("conch-index names.conch --json --find EXAMPLE:104")
    assert concept["definitions"] == ["The feeling of not getting enough air."]


@pytest.mark.parametrize(
    ("index", "text"), [("names.conch", "metforminn"), ("paper.conch", "metformin!"), ("new.conch", "metforminn")]
)
def test_the_vectors_and_the_search(saved, index, text):
    if index == "new.conch":
        saved("conch-index META --vectors site.vectors --out new.conch")
    given = f'{{"doc":"n","start":0,"end":10,"text":"{text}"}}'
    (span,) = saved.records(f"conch-compose --index {index} | conch-link --all --index {index}", given)
    assert (span["name"], span["match"]) == ("Metformin", "vector")


def test_an_index_of_format_2(sh):
    for path in Path(__file__).with_name("fixtures").glob("2/*.conch.gz"):
        sh.write(path.stem, gzip.decompress(path.read_bytes()))
    below = sh.records("conch-index names.conch --json --descendants X0000001")
    assert [concept["cui"] for concept in below] == ["S1", "X0000001", "X0000002"]
    assert Index(sh.folder / "names.conch").site_names() == ["Sugar trouble"]
    for index, text in [("names.conch", "metforminn"), ("paper.conch", "metformin!")]:
        given = f'{{"doc":"n","start":0,"end":10,"text":"{text}"}}'
        (span,) = sh.records(f"conch-compose --index {index} | conch-link --all --index {index}", given)
        assert (span["name"], span["match"]) == ("Metformin", "vector")


def test_a_tagger_with_every_embedding_of_ours(saved):
    (scores,) = saved.records("conch-tag --tagger site.tagger gold.bio | conch-score gold.bio --json")
    assert scores["exact"]["micro"]["f1"] == pytest.approx(0.42, abs=0.05)  # as when it was saved


@pytest.mark.parametrize(("kind", "layers"), [("flair", 1), ("elmo", 3)])
def test_a_language_model(saved, kind, layers):
    assert LanguageModel.load(saved.folder / f"site.{kind}").shape == (16, layers, 0)


def test_a_finder(saved):
    found = saved.records("conch-chunk --finder site.finder", NOTE)
    assert [(span["text"], span["label"]) for span in found] == [
        ("chest pain", "problem"),
        ("fever", "problem"),
        ("metformin", "treatment"),
        ("Lasix", "treatment"),
    ]


LATER_STAGES = ["conch-chunk", "conch-compose", "conch-link", "conch-assert", "conch-qualify"]


@pytest.mark.parametrize(
    ("stage", "done"), [("tokenize", 0), ("chunk", 1), ("tag", 1), ("compose", 2), ("link", 3), ("assert", 4)]
)
def test_span_records_go_through_the_later_stages(sh, stage, done):
    saved = gzip.decompress((Path(__file__).with_name("fixtures") / f"1/spans/{stage}.jsonl.gz").read_bytes())
    found = {span["text"]: span for span in sh.records(" | ".join(LATER_STAGES[done:]), saved)}
    assert (found["rash"]["name"], found["rash"]["assertion"]) == ("Exanthema", "absent")
    assert [own["text"] for own in found["lisinopril"]["attributes"]] == ["10 mg", "daily"]


def test_span_records_are_scored_shown_and_converted(examples):
    path = Path(__file__).with_name("fixtures") / "1/spans/assert.jsonl.gz"
    examples.write("spans.jsonl", gzip.decompress(path.read_bytes()))
    examples("conch-convert spans.jsonl --to bio --notes notes/ward.txt --out ward.bio")
    (scores,) = examples.records("conch-score ward.bio spans.jsonl --json")
    assert scores["exact"]["micro"]["f1"] == 1
    assert "No [rash | problem, absent, Exanthema]." in examples("conch-view spans.jsonl").stdout
    assert examples("conch-convert spans.jsonl --to csv").stdout.startswith(
        "doc,start,end,text,label,cui,name,assertion,historical,status,cue,section,score,match,matched_name,types,codes,"
        "term_start,term_end,expansion,confidence,candidates,sentence,sentence_start,nonspace_start,index,language,"
    )
