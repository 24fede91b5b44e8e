"""The studies of Tulkens et al., on corpora small enough to work out by hand. Everything here is invented."""

import pytest

from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.mentions.patterns import PatternFinder
from conch_tools.mentions.settings import FinderSettings
from conch_tools.mentions.stage import Chunker
from conch_tools.training.studies.phrases import Corpus

VECTORS = (
    "gout 1 0.1 0\nasthma 1 0.2 0\neczema 1 0 0.1\naspirin 0.1 1 0\ninsulin 0 1 0.1\nheparin 0.1 1 0.1\ngarden 0 0 1\n"
)


def bio(*tagged):
    return "".join(f"We O\nsaw O\n{word} {tag}\n. O\n\n" for word, tag in map(str.split, tagged))


@pytest.fixture
def corpus(sh):
    sh.write("v.vec", VECTORS)
    sh.write(
        "a.bio",
        bio("gout B-problem", "asthma B-problem", "aspirin B-treatment", "insulin B-treatment", *["garden O"] * 2),
    )
    sh.write("b.bio", bio("eczema B-problem", "heparin B-treatment", "garden O"))
    return sh


def rows(table):
    return {next(iter(row.values())): row for row in table}


def test_a_phrase_takes_a_label_only_if_each_overlaps_only_the_other():
    text = "a b c d e f g"
    gold = [
        Mention(0, 1, "one"),
        Mention(2, 3, "x"),
        Mention(4, 5, "y"),
        Mention(6, 9, "split"),
        Mention(12, 13, "lost"),
    ]
    chunks = [Mention(start, end, "") for start, end in [(0, 1), (2, 5), (6, 7), (8, 9), (10, 11)]]
    found = Corpus(
        [GoldNote("n", text, gold)], Chunker(FinderSettings(), PatternFinder()), [GoldNote("n", text, chunks)]
    ).labelled(perfect=False)
    assert ([span["text"] for span in found.spans], found.labels) == (["a", "f"], ["one", "np"])
    assert (found.false_positives, found.false_negatives) == (["x"], ["x", "y", "split", "lost"])


def test_knn_leaves_out_the_query_but_not_its_twin(corpus):
    (study,) = corpus.records("conch-study knn a.bio --vectors v.vec --json --plot k.svg")
    assert rows(study["parsed"])["focus"] == {"model": "focus", "problem": 1, "treatment": 1, "np": 1, "average": 1}
    assert rows(study["parsed"])["baseline"]["treatment"] == 0
    assert rows(study["perfect_by_k"])[3]["focus"] == 0
    assert "<svg" in (corpus.folder / "k.svg").read_text()


def test_vectors_transfer_to_new_words_and_a_bag_of_words_does_not(corpus):
    (study,) = corpus.records("conch-study transfer a.bio b.bio --vectors v.vec --json")
    assert (rows(study["transfer"])["focus"]["average"], rows(study["transfer"])["baseline"]["problem"]) == (1, 0)


def test_extraction_has_every_system(corpus):
    corpus.write("terms.csv", "id,name,type\nA,gout,T047\nB,aspirin,T200\nC,garden,T073\n")
    corpus.write("more.txt", "We saw nothing.\n" * 100 + "We saw gout, aspirin and a garden.\n")
    corpus("conch-index terms.csv --method paper --vectors v.vec --out paper.conch")
    (study,) = corpus.records("conch-study extraction a.bio --paper-index paper.conch --unlabelled more.txt --json")
    recalls = {system: row["exact_recall"] for system, row in rows(study["parsed"]).items()}
    assert recalls == {"focus": 1, "full": 1, "baseline": 0.5, "CubNER": 0.5, "default pipe": 1}


def test_the_chunkers_superfluous_words(sh):
    sh.write("gold.bio", "He O\nhas O\na O\nrash B-problem\n. O\n\nHe O\nhas O\ngout B-problem\n. O\n")
    (study,) = sh.records("conch-study chunker gold.bio --json")
    assert [row["recall"] for row in study["boundaries"][:2]] == [0.5, 1]
    assert (study["superfluous"], study["lengths"][0]["one_word_apart"]) == ([{"word": "a", "count": 1}], 1)
