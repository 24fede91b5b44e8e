"""All notes here are invented."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.text.sentences import token_texts, tokenize

PIECES = [
    "chest",
    "Pain",
    " ",
    " ",
    "\n",
    "\r\n",
    "\n\n",
    ". ",
    "HPI:",
    "PLAN:",
    "1. ",
    "0.125",
    "İ",
    "µg",
    "\ufeff",
    "- ",
    "\r",
    "\t",
    "   ",
    "|",
    "[x] ",
    "Denies:",
    "Allergies",
    "Lab\tValue",
    "Meds:",
    "Take 1 tab",
    "5 mg",
    "No",
    "?",
    "-----",
]
NOTES = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=80).map("".join)


def split(text):
    return listed(tokenize([{"id": "n", "text": text}]))


def listed(sentences):
    return [{**sentence, "tokens": list(sentence["tokens"])} for sentence in sentences]


@given(NOTES)
def test_tokens_cover_every_nonspace_character_at_exact_offsets(note):
    sentences = split(note)
    for sentence in sentences:
        assert note[sentence["start"] : sentence["end"]] == sentence["text"]
        assert sentence["nonspace_start"] == len("".join(note[: sentence["start"]].replace("\ufeff", "").split()))
    tokens = [note[start:end] for sentence in sentences for start, end in sentence["tokens"]]
    assert "".join(tokens) == "".join(note.replace("\ufeff", "").split())


@given(NOTES, st.integers(1, 30))
def test_how_a_note_arrives_in_pieces_changes_nothing(note, size):
    pieces = [{"id": "n", "text": note[at : at + size], "continued": True} for at in range(0, len(note), size)]
    assert listed(tokenize([*pieces, {"id": "n", "text": ""}])) == split(note)


@pytest.mark.parametrize(
    "expected",
    [
        "digoxin| |0.125|mg| |b.i.d.",
        "c/o| |n|/|v|,| |L| |knee",
        "no| |m|/|r|/|g|,| |f|/|c|/|n|/|v|/|d| |n|/|v|/|cp| |c/d/i| |h\\o",
        "WBC|-|8.1| |Plt|-|88| |K|-|4.2|*| |HCO3|-|22| |Nitrite|-|NEG| |HR|110| |Hb|9.8| |BP|120/80",
        "COVID-19| |PHQ-9| |SARS-CoV-2| |HbA1c| |BRCA1| |L4-5| |0.5-1.0| |CO2| |pain-free",
        "CKD|3|a| |CKD|III| |DM|type|2| |Mother|-|asthma| |mother-in-law",
        "Stevens–Johnson| |5|–|10| |___|Fever",
        "BP| |120/80|,| |38|°|C",
        "nausea|/|vomiting",
        "Crohn|'s| |x-ray",
        "E.| |coli",
    ],
)
def test_clinical_tokens(expected):
    tokens = [token for sentence in split(expected.replace("|", "")) for token in token_texts(sentence)]
    assert tokens == [token for token in expected.split("|") if token != " "]


@pytest.mark.parametrize(
    "expected",
    [
        "Seen by Dr. Lee today.| Takes 5 mg p.o. daily.",
        "No wheeze, no DOE.|Reports cough.",
        "Meds:|\naspirin 81 mg daily|\nlisinopril 10 mg daily",
        "1. Gout.|\n2. Asthma",
        "The patient came to the clinic this morning with some chest\npain that began last night.",
        "HPI:| Cough.| PLAN:| Rest.",
        "Belly is flat.| Soft.| Seen by Ms. Peña, who gives it b.i.d. with food.| IV. Fluids ran.",
        "He does not smoke.| Fam. Hx:| Gout.",
        "He was on a statin. Stopped in May.| Stable.",
    ],
)
def test_sentences(expected):
    assert [s["text"] for s in split(expected.replace("|", ""))] == [part.strip() for part in expected.split("|")]


def test_sections_have_normalised_names_and_subheadings_keep_them():
    note = "Seen today.\nPMH: gout\n\nPhysical Exam:\nLungs: clear\nFamily Hx: stroke"
    sections = [(s["text"], s["section"]) for s in split(note) if not s.get("heading")]
    assert sections == [
        ("Seen today.", None),
        ("gout", "past_medical_history"),
        ("clear", "physical_examination"),
        ("stroke", "family_history"),
    ]


def test_a_long_line_without_punctuation_gives_output_in_proportion(sh):
    note = "left chest pain and cough " * 8000
    output = sh("conch-tokenize", note).stdout
    assert max(len(json.loads(line)["text"]) for line in output.splitlines()) <= 1000
    assert len(output) < 6 * len(note)


def test_plain_prints_a_sentence_a_line(sh):
    assert sh("conch-tokenize --plain", "No rash. Has gout, too.").stdout == "No rash .\nHas gout , too .\n"


def test_non_space_characters_are_counted_through_a_note_of_several_pieces():
    note = "HPI:\tFever,\xa0rash é.\r\nNo\x1cgout.  " * 3000
    sentences = split(note)
    assert len(note) > 80_000
    for sentence in sentences[::250]:
        assert sentence["nonspace_start"] == len("".join(note[: sentence["start"]].split()))
    assert [own.get("last", False) for own in sentences] == [False] * (len(sentences) - 1) + [True]


def test_a_long_rule_may_open_a_note():
    assert split("_" * 450 + "\n(1) aspirin daily")[-1]["text"].endswith("aspirin daily")
