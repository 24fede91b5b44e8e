"""All notes here are invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.mentions.patterns import PatternFinder
from conch_tools.mentions.settings import FinderSettings
from conch_tools.mentions.stage import Chunker, chunk
from conch_tools.text.sentences import tokenize

CHUNKER = Chunker(FinderSettings(), PatternFinder())
WORDS = ["a", "small", "left", "effusion", "of", "the", "lung", "and", "CHF", ",", ".", "\r\n", "İ", "2", "cm", "HPI:"]


def candidates(*notes):
    return list(chunk(tokenize({"id": str(n), "text": note} for n, note in enumerate(notes)), CHUNKER))


def test_the_record_of_a_phrase(sh):
    sh.write("n1.txt", "HPI: Denies any chest pain.")
    (span,) = sh.records("conch-chunk --chunker bundled n1.txt")
    assert span == {
        "doc": "n1",
        "start": 12,
        "end": 26,
        "text": "any chest pain",
        "nonspace_start": 10,
        "head": "pain",
        "left": ["hpi", ":", "denies"],
        "right": ["."],
        "sentence": "Denies any chest pain.",
        "sentence_start": 5,
        "section": "history_of_present_illness",
        "last": True,
    }


@pytest.mark.parametrize(
    ("note", "phrase"),
    [
        ("There is a small left pleural effusion.", "a small left pleural effusion"),
        ("No acute distress.", "acute distress"),
        ("He has shortness of breath.", "shortness of breath"),
        ("She is obese.", "obese"),
        ("We saw mild to moderate mitral regurgitation.", "mild to moderate mitral regurgitation"),
        ("He had a CT of the chest and abdomen.", "a CT of the chest and abdomen"),
        ("Status post appendectomy.", "appendectomy"),
    ],
)
def test_phrases_have_i2b2s_boundaries(note, phrase):
    assert phrase in [span["text"] for span in candidates(note)]


@given(st.lists(st.sampled_from(WORDS), max_size=40).map(" ".join))
def test_offsets_are_exact_and_ordered_and_neighbours_change_nothing(note):
    spans = candidates(note)
    assert all(note[span["start"] : span["end"]] == span["text"] for span in spans)
    assert spans == sorted(spans, key=lambda span: (span["start"], span["end"]))
    among = [
        {**span, "doc": "0"} for span in candidates("FH: Cold hand fever (CHF)", note, "rash") if span["doc"] == "1"
    ]
    assert among == spans


def test_context_crosses_sentences_up_to_the_window(sh):
    spans = sh.records("conch-chunk --window 3", "He fell. Gout. It hurts badly.")
    (gout,) = [span for span in spans if span["text"] == "Gout"]
    assert (gout["left"], gout["right"]) == (["he", "fell", "."], [".", "it", "hurts"])


def test_conch_tokenize_in_the_pipe_changes_nothing(examples):
    assert examples("conch-tokenize notes | conch-chunk").stdout == examples("conch-chunk notes").stdout != ""


def test_a_grammar_replaces_the_patterns(sh):
    sh.write("nouns", "NP: {<NN.*>+}\n")
    assert [span["text"] for span in sh.records("conch-chunk --grammar nouns", "He has a severe chest pain.")] == [
        "chest pain"
    ]
    sh.write("broken", "NP: <NN")
    assert "not an nltk chunk grammar" in sh.error("conch-chunk --grammar broken", "pain")


def test_gold_spans_are_the_candidates(examples):
    spans = examples.records("conch-chunk --gold gold.bio notes")
    assert len(spans) == (examples.folder / "gold.bio").read_text().count("\tB-")
    assert (spans[1]["text"], spans[1]["gold_label"]) == ("CHF", "problem")
    for span in spans:
        assert (examples.folder / f"notes/{span['doc']}.txt").read_text()[span["start"] : span["end"]] == span["text"]
