"""The tagger through real pipes, on the invented language."""

import json

import pytest


@pytest.fixture(scope="module")
def trained(module_sh, site):
    module_sh.environment["CONCH_INDEX"] = str(site / "site.conch")
    module_sh(f"cp -R {site}/train {site}/test .")
    done = module_sh("conch-train tagger train --map drug=rx --labels rx,problem --epochs 5 --out site.tagger")
    assert done.stdout.startswith("held-out exact F: ")
    assert not (module_sh.folder / "site.tagger.checkpoint").exists()
    return module_sh


def test_it_writes_the_chunkers_records_and_conch_link_keeps_them_all(trained):
    tagged = trained.records("conch-tag --tagger site.tagger test | tee tagged.jsonl")
    (candidate, *_) = trained.records("conch-chunk --chunker bundled test")
    assert tagged[0].keys() - {"label", "confidence", "last"} == candidate.keys() - {"last"}
    assert all(0 < span["confidence"] <= 1 for span in tagged)
    linked = trained.records(
        "conch-compose tagged.jsonl | conch-link | conch-assert | conch-qualify | tee linked.jsonl"
    )
    assert [(span["text"], span["label"]) for span in linked] == [(span["text"], span["label"]) for span in tagged]
    (scores,) = trained.records("conch-score test linked.jsonl --map drug=rx --labels rx,problem --json")
    assert scores["exact"]["micro"]["f1"] > 0.9
    assert all(span["cui"] == span["text"].replace(" ", "_") for span in linked)
    assert trained.records("conch-extract --tagger site.tagger test") == linked
    batch = trained.records("conch-batch --tagger site.tagger test --jobs 2 --out out && cat out/part-*")
    assert [span["text"] for span in batch] == [span["text"] for span in linked]


def test_conch_link_prefers_a_concept_that_fits_the_label(sh):
    span = {"doc": "n", "start": 0, "end": 9, "text": "potassium", "confidence": 0.9}
    given = "".join(json.dumps(span | {"label": label}) + "\n" for label in ("test", "treatment"))
    unknown = json.dumps(span | {"text": "wednesday", "label": "problem"})
    test, treatment, other = sh.records("conch-compose | conch-link", given + unknown)
    assert (test["types"], treatment["types"], other["label"]) == (["T059"], ["T121"], "problem")


def test_the_ablation_and_the_curve(trained):
    flags = "train --test test --embeddings word,lexicon --epochs 2 --json"
    (ablation,) = trained.records(f"conch-study ablation {flags} --runs 2 --plot ablation.png")
    assert [(row["embeddings"], len(row["f1"]["runs"])) for row in ablation["stacks"]] == [
        ("word", 2),
        ("word,lexicon", 2),
    ]
    assert ablation["epochs"][1]["epoch_2"] > 0.8
    assert (trained.folder / "ablation.png").read_bytes().startswith(b"\x89PNG")
    (curve,) = trained.records(f"conch-study curve {flags} --runs 1")
    first, *_, last = curve["curve"]
    assert (first["percent"], last["percent"]) == (10, 100)
    assert first["mentions"] < last["mentions"] / 5
    assert first["f1"]["mean"] < last["f1"]["mean"]


@pytest.mark.parametrize(("stack", "message"), [("glove", "no embedding is called glove"), ("flair", "needs a model")])
def test_a_wrong_stack_is_refused(sh, stack, message):
    assert message in sh.error(f"conch-train tagger gold --embeddings {stack} --out x", status=2)
