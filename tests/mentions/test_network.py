"""The bundled finder. All notes here are invented, and none is in its corpus."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.mentions.settings import FinderSettings
from conch_tools.mentions.stage import Chunker, chunk
from conch_tools.text.sentences import split_sentences
from recipes.finder.corpus import invented_lines, invented_notes, unmarked

CHUNKER = Chunker(FinderSettings())
MARKED = [
    "There is {a small left pleural effusion|problem}.",
    "She {vomited|problem} once and then {passed out|problem}.",
    "{Type I diabetes|problem} and {wheezes|problem}.",
    "He is on a {heparin|treatment} drip.",
    "Her sister had {breast|problem} and {ovarian cancer|problem}.",
    "denies {fever|problem} {cough|problem} {nausea|problem} {rash|problem}",
    "He {smokes|social} daily and denies {alcohol|social}.",
    "{SpO2|test} 96% RA.",
    "Her aunt has {RA|problem}.",
    "Lungs CTA.",
    "{CTA|test} showed {an aneurysm|problem}.",
    "PT is a 54 year old woman.",
    "{PT|test} 12.9, {INR|test} 1.1",
    "{Cirrhosis|problem} (HCC)",
    "Dr. Parkinson saw her before discharge.",
    "{WBC|test}\t8.1\n{Sodium|test} | 140 | {Potassium|test} | 4.1",
    "{SHORTNESS OF BREATH|problem} AND {ANKLE SWELLING|problem}.",
    "There was {cholangitis|problem} (Figure \u200b1) and (Figure \u200b2B).",
    "Has {hypertention|problem}.",
]
PIECES = ["a", "small", "effusion", "of", "the", "lung", "CHF", ",", ".", "\r\n", "İ", "2", "HPI:", "\t", "|", "(LE)"]


def spans_of(*notes, chunker=CHUNKER):
    records = chunk(split_sentences({"id": str(n), "text": note} for n, note in enumerate(notes)), chunker)
    return [record for record in records if record["text"]]


@pytest.mark.parametrize("marked", MARKED)
def test_mentions_and_labels(marked):
    note = unmarked("n", marked)
    assert [(own["text"], own["label"]) for own in spans_of(note.text)] == [
        (note.text[own.start : own.end], own.label) for own in note.mentions
    ]


def test_those_notes_are_not_in_the_corpus():
    learnt = {line for note in invented_lines() + invented_notes() for line in note.text.splitlines()}
    assert len(learnt) > 1000
    assert learnt.isdisjoint(unmarked("n", marked).text for marked in MARKED)


@given(st.lists(st.sampled_from(PIECES), max_size=40).map(" ".join), st.integers(0, 300))
def test_spans_lie_apart_inside_cells_and_neighbours_change_nothing(note, before):
    spans, end = spans_of(note), 0
    for span in spans:
        assert note[span["start"] : span["end"]] == span["text"]
        assert not re.search(r"[\t|]", span["text"])
        assert span["start"] >= end
        assert 0 < span["confidence"] == round(span["confidence"], 3) <= 1
        end = span["end"]
    among = spans_of("Leg edema (LE). " + "Has a cough. " * before, note, "rash")
    assert [{**span, "doc": "0"} for span in among if span["doc"] == "1"] == spans


def test_a_heading_holds_no_mention():
    assert [span["text"] for span in spans_of("LABS:\nALLERGIES:\nVITAL SIGNS:\nPain medications were given.")] == [
        "Pain medications"
    ]


def test_a_defined_abbreviation_is_read_as_its_long_form(tmp_path):
    (tmp_path / "site.csv").write_text("zq,pneumonia\nwk,furosemide\nCHF,community health fair\n")
    site = Chunker(FinderSettings(abbreviations=tmp_path / "site.csv"))
    spans = spans_of("We discussed zq and wk. She came to the CHF.", chunker=site)
    assert [(span["text"], span["label"]) for span in spans] == [("zq", "problem"), ("wk", "treatment")]
    spans = spans_of("Serum ferritin (SF) was sent. We discussed SF.")
    assert [(span["text"], span["label"]) for span in spans[1:]] == [("SF", "test")] * 2


def test_chunking_needs_no_index_and_no_torch(sh):
    sh.environment |= {"CONCH_INDEX": "missing.conch", "PYTHONPROFILEIMPORTTIME": "1"}
    done = sh("conch-chunk", "Has gout.")
    assert '"label":"problem"' in done.stdout
    assert "numpy" in done.stderr
    assert "torch" not in done.stderr


def test_a_file_that_is_no_finder_is_refused(sh):
    sh.write("site.finder", "gout")
    assert "conch-train finder" in sh.error("conch-chunk --finder site.finder", "Has gout.")
