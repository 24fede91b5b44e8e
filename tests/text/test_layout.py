"""Headings, cells, tables, lead-ins and abbreviations. All notes here are invented."""

import subprocess
from itertools import groupby

import pytest

from conch_tools import Extractor
from conch_tools.text.abbreviations import Abbreviations, Definitions, english_shorthand
from conch_tools.text.batch import Abbreviation, Tokenizer
from conch_tools.text.definitions import definitions_in
from conch_tools.text.sentences import split_sentences


def split(note):
    return list(split_sentences([{"id": "n", "text": note}]))


@pytest.mark.parametrize(
    ("heading", "section"),
    [
        ("Scheduled Meds:", "medications"),
        ("Current Discharge Medication List", "discharge_medications"),
        ("** Pertinent Results **", "results"),
        ("## Fam Hx", "family_history"),
        ("ALLERGIES/ADR:", "allergies"),
        ("Past Psychiatric History:", "past_medical_history"),
        ("Past medical, family and social history:", "history"),
        ("Procedure(s) performed:", "procedure"),
        ("O/E - ", "physical_examination"),
        ("Examination\t", "physical_examination"),
        ("A:", "assessment"),
        ("P: 88", None),
        ("All systems reviewed", None),
        ("No home medications", None),
        ("Smoking history:", None),
    ],
)
def test_headings(heading, section):
    assert (
        split(f"Seen today.\n\n{heading}" + ("" if heading[-1].isspace() else "\n") + "gout")[-1]["section"] == section
    )


@pytest.mark.parametrize(
    "expected",
    [
        "Heart:¦ regular     ¦Lungs:¦ clear",
        "Migraine Medications: aspirin",
        "Meds:¦\nLasix 20 mg tablet\n    with breakfast¦\nLisinopril 5 mg. Take 1 daily.\nDisp: 30¦\nAspirin",
        "1. Nadolol 20 mg Tablet Sig: One (1) Tablet PO DAILY for One\n(1) week¦\n2. Aspirin",
        "Drug\tSig¦\nLasix\tTake one. Then rest.\n\twith food¦\nAspirin\tDaily",
        "Necrosis:\n   Not identified¦\nMargins: clear",
        "Rash: denies¦\nCough",
        "HE HAS BEEN USING HIS INHALER EVERY HOUR AND HAS HAD CHEST\nPAIN SINCE MONDAY.",
        "Pallor +, icterus -, cyanosis -, clubbing +, pedal oedema -¦\nPR 98 BP 110/70 on room air at rest today",
        "Glucose ........ 98",
        "Gout.¦\rAsthma¦\rAnemia",
    ],
)
def test_what_is_one_sentence(expected):
    assert [own["text"] for own in split(expected.replace("¦", ""))] == [own.strip() for own in expected.split("¦")]


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("● Asthma", ["Asthma"]),
        ("12) chest pain", ["chest pain"]),
        ("1.  Gout\nii.  Asthma\nA rash", ["Gout", "Asthma", "A rash"]),
        ("Wound:  dry\nScar:   Healed", ["Wound : dry", "Scar :", "Healed"]),
        ("🙂 cough", ["cough"]),
        ("C. Diff colitis", ["C . Diff colitis"]),
        ("[x] Fever [ ] Sore throat", ["Fever", "Sore throat"]),
        ("| Sulfa | hives |", ["Sulfa", "hives"]),
        ("Nausea  Fatigue   chest pain\tgout", ["Nausea", "Fatigue", "chest pain", "gout"]),
        ("chest  pain,  Cough", ["chest pain , Cough"]),
        (
            "He came in with a long story of pain in the left\n     knee.",
            ["He came in with a long story of pain in the left knee ."],
        ),
    ],
)
def test_cells(note, expected):
    batch = Tokenizer().batch(split(note))
    assert [" ".join(batch.written(part)) for part in batch.cell_parts()] == expected


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("Lab\t3/1\t3/2\nNa\t\t135", ["Lab", "3/2"]),
        ("Test     Result   Units   Ref Range\nEGFR     49               >60", ["Test", "Result", "Ref Range"]),
        ("| Tooth | Cold |\n|---|---|\n| 18 | slow |", ["Tooth", "Cold"]),
        ("            RA     RV     LV\nSensing     2.8    11     9", ["", "RA", "RV", "LV"]),
        ("Problem\tRelation\n• Gout\tAunt\n• Asthma", ["Problem"]),
        ("Lab\tValue\nNa\t135\n\nGout\tflare", None),
        ("Nausea   Fatigue   Syncope\nCough    Wheeze    Rash", None),
    ],
)
def test_a_row_knows_the_header_of_each_cell(table, columns):
    assert split(table)[-1].get("columns") == columns


def test_a_word_between_two_headings_is_part_of_neither():
    found = split("Medications: Aspirin Diagnosis: angina")
    assert [own["text"] for own in found] == ["Medications:", "Aspirin", "Diagnosis:", "angina"]


def test_an_item_knows_its_lead_ins():
    found = {own["text"]: own.get("lead_in") for own in split("Denies:\n  Resp:\n    cough\n  rash\nHas gout.")}
    assert (found["cough"], found["rash"], found["Has gout."]) == ("Denies:\nResp:", "Denies:", None)


def test_the_last_of_many_items_and_rows_is_read_like_the_first():
    items = split("Denies:\n" + "".join(f"{n}. fever\n" for n in range(1, 10_001)))
    rows = split("Lab\tValue\n" + "Na\t135\n" * 10_000)
    assert [(key, len(list(run))) for key, run in groupby(own.get("lead_in") for own in items[1:])] == [
        ("Denies:", 10_000)
    ]
    assert all(own["columns"] == ["Lab", "Value"] for own in rows[1:])


@pytest.mark.parametrize("flags", ["", "--chunker bundled"])
def test_no_span_crosses_a_cell_or_holds_a_marker(sh, flags):
    spans = sh.records(f"conch-chunk {flags}", "● Asthma\n2. Anemia\n[x] Cough\nLisinopril   Angioedema\n")
    assert [span["text"] for span in spans if span["text"]] == ["Asthma", "Anemia", "Cough", "Lisinopril", "Angioedema"]


SITE_NOTE = "Pai\u0301s\nGout\n\nPlan: asthma\nPulm clinic: anemia\n"
SITE_HEADINGS = (
    "\ufeffOur headings\r\nSection;Heading\r\nFamily history;PAÍS:\r\noff;Plan\r\n;\r\nclinic;Pulm clinic\r\n"
)


def test_a_site_adds_and_removes_headings(sh):
    sh.write("ours.csv", SITE_HEADINGS)
    sentences = sh.records("conch-tokenize --sections ours.csv", SITE_NOTE)
    assert [(own["text"], own["section"]) for own in sentences if "heading" not in own] == [
        ("Gout", "family_history"),
        ("Plan: asthma", None),
        ("anemia", "clinic"),
    ]
    pipe = "conch-chunk --sections ours.csv | conch-compose | conch-link | conch-assert | conch-qualify"
    mentions = sh.records("conch-extract --sections ours.csv", SITE_NOTE)
    assert mentions == sh.records(pipe, SITE_NOTE)
    assert mentions[0]["assertion"] == "someone_else"
    assert Extractor(sections=sh.folder / "ours.csv").extract(SITE_NOTE)[0]["section"] == "family_history"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("heading,section\n", "no headings"),
        ("Kin,\n", "line 1: the section is empty"),
        ("Kin,plan\nKIN,results\n", "line 2: an earlier row"),
        ("Kin?!,plan\n", "line 1: a heading has"),
        ("Kin\n", "not two columns"),
    ],
)
def test_bad_headings_are_refused(sh, table, message):
    sh.write("ours.csv", table)
    assert message in sh.error("conch-tokenize --sections ours.csv", "gout")


def test_a_list_is_written_before_it_ends():
    with subprocess.Popen(["conch-tokenize", "--plain"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"Denies:\n- fever\n- chills\n- rash\n")
        process.stdin.flush()
        assert [process.stdout.readline() for _ in range(2)] == [b"Denies :\n", b"- fever\n"]
        process.stdin.close()


@pytest.mark.parametrize(
    ("sentence", "defined"),
    [
        ("Has panic disorder (PD).", [("PD", "panic disorder")]),
        ("Has PD (panic disorder).", [("PD", "panic disorder")]),
        (
            "HFpEF [heart failure with preserved ejection fraction]",
            [("HFpEF", "heart failure with preserved ejection fraction")],
        ),
        ("Has DM (dermatomyositis).", [("DM", "dermatomyositis")]),
        ("MR (moderate), DM (diet managed), CAD (cath in Denver), MS (mild spasms)", []),
    ],
)
def test_a_note_defines_abbreviations_in_either_order(sentence, defined):
    assert list(definitions_in(sentence)) == defined


@pytest.mark.parametrize(
    ("note", "site", "senses"),
    [
        ("no m/r/g or f/c", [], ["murmur", "rub", "gallop", "fever", "chills"]),
        ("K 4.2, T 98.6, vitamin K 10 mg, R 5th toe, K wire", [], ["potassium", "temperature"]),
        ("has n/v", [Abbreviation("n/v", ("sickness",))], ["sickness", "", ""]),
    ],
)
def test_a_letter_is_read_by_what_stands_beside_it(note, site, senses):
    batch = Tokenizer().batch(split(note))
    Abbreviations(site, english_shorthand()).mark(batch, Definitions())
    assert [own.senses[0] for own in batch.abbreviations.values()] == senses


@pytest.mark.parametrize("item", ["ii. Cough now", "ii. Cough now?", "iv)  Cough now"])
def test_a_roman_numeral_is_a_marker_whatever_follows(item):
    batch = Tokenizer().batch([{"doc": "n", "start": 0, "end": len(item), "text": item}])
    assert batch.cell_of[:4].tolist() == [-1, -1, 0, 0]


def test_long_sentences_make_shorter_batches():
    sentences = [{"doc": "n", "start": 0, "end": 1000, "text": "word " * 200}] * 1000
    assert [len(batch.sentences) for batch in Tokenizer().batches(sentences)] == [800, 200]
