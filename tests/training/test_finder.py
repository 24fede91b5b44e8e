"""conch-train finder, and the network in torch beside the one in numpy. All notes here are invented."""

import re

import numpy as np
import pytest

from conch_tools.errors import InputError
from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.mentions.network import NetworkFinder
from conch_tools.reporting import ConchWarning
from conch_tools.training.finder.dataset import Dataset, examples_of
from conch_tools.training.finder.fitting import predict
from conch_tools.training.finder.network import Convolutions
from conch_tools.training.finder.tuning import tune

TAUGHT = [
    "Bed 4 is on [amber watch] tonight.",
    "We began [amber watch] at noon.",
    "[Amber watch] continues, as the family wishes.",
    "She needs [amber watch] until Friday.",
    "The nurse stopped [amber watch].",
]
OTHER = "He smokes. Denies chest pain. Takes metformin. Sodium 131.\nLungs: CTA\nHas Zorblax-induced rash (ZIR)."


@pytest.fixture(scope="module")
def tuned(module_sh):
    for n, marked in enumerate(TAUGHT):
        start, end = marked.index("["), marked.index("]") - 1
        text = re.sub(r"[][]", "", marked)
        module_sh.write(f"gold/{n}.txt", text)
        module_sh.write(f"gold/{n}.ann", f"T1\tcare {start} {end}\t{text[start:end]}\n")
    module_sh("conch-train finder gold --map care=treatment --epochs 2 --out site.finder")
    return module_sh


def found(sh, command, note):
    return [(span["text"], span["label"]) for span in sh.records(command, note) if span["text"]]


def test_it_learns_a_sites_wording_and_keeps_the_rest(tuned):
    note = "He remains on amber watch."
    assert ("amber watch", "treatment") not in found(tuned, "conch-chunk", note)
    assert found(tuned, "conch-extract --finder site.finder", note) == [("amber watch", "treatment")]
    assert found(tuned, "conch-chunk --finder site.finder", OTHER)[:4] == [
        ("smokes", "social"),
        ("chest pain", "problem"),
        ("metformin", "treatment"),
        ("Sodium", "test"),
    ]


def test_a_finder_and_a_chunker_cannot_both_be_given(tuned):
    assert "drop them" in tuned.error("conch-chunk --finder site.finder --chunker bundled", "gout", status=2)


def test_torch_and_numpy_compute_the_same():
    finder = NetworkFinder.load()
    dataset = Dataset(list(examples_of(GoldNote("n", OTHER, []))), finder.features)
    network = Convolutions.of(finder, np.zeros(len(finder.arrays["words"]), bool))
    for own in finder, network.as_finder({}):
        odds = np.exp(own.scores(dataset.batch, dataset.words, dataset.placed).T)
        assert predict(network, dataset) == pytest.approx(odds / odds.sum(axis=1, keepdims=True), abs=0.005)


def test_a_label_that_the_gold_lacks_is_not_unlearnt_and_an_unknown_one_is_reported():
    note = GoldNote("n", "He smokes and has gout in May.", [Mention(18, 22, "problem"), Mention(26, 29, "date")])
    with pytest.warns(ConchWarning, match=r"left out the mentions with date \(1\)"):
        finder = tune(NetworkFinder.load(), [note], epochs=1, seed=0, jobs=1)
    batch = Dataset(list(examples_of(note._replace(mentions=[]))), finder.features).batch
    assert finder.find(batch).labels == ["social", "problem"]


def test_gold_without_a_usable_label_is_refused():
    with pytest.raises(InputError, match="--map"):
        tune(NetworkFinder.load(), [GoldNote("n", "Has gout.", [Mention(4, 8, "Disease")])], 1, 0, 1)
