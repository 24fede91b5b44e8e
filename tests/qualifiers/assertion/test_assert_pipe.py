"""Invented notes through the whole default pipe. A mention is marked `[term|assertion historical status]`."""

import json
import re

import pytest

PIPE = "conch-chunk notes.jsonl | conch-compose | conch-link | conch-assert"
MARK = re.compile(r"\[([^|]+)\|([^]]+)\]")
NOTES = [
    "Swab is negative for [influenza|absent].",
    "[Influenza|absent] is negative.",
    "[Rash|absent]: no\n[Cough|present]: yes\n[Edema|absent]:none",
    "Denies [nausea|absent], [rash|absent], [tremor|absent] or [syncope|absent] but has [cough|present].",
    "No change in the [pleural effusion|present].",
    "Cannot rule out [pneumonia|possible].",
    "FAMILY HISTORY:\n[Colon cancer|someone_else].",
    "Off [metformin|present stopped] since May.",
    "Allergic to [amoxicillin|present allergy].",
    "No [wheeze|absent], no [DOE|absent].Reports [cough|present].",
    "PMH: [type 2 diabetes|present historical], [asthma|present historical]\nDH: [metformin|present]",
    "PMH: [diabetes|present historical], on [metformin|present]",
    "FH: mother - [diabetes|someone_else]\nImp: [migraine|present]",
    "FAMILY HISTORY:\n[Diabetes|someone_else]: yes",
    "ALLERGIES:\n[Penicillin|present allergy].",
    "Nil [fever|absent]/[vomiting|absent].",
    "3/7 hx [diarrhoea|present].",
    "Return if [fever|hypothetical] develops.",
    "Denies:\n- [fever|absent]\n- [chills|absent]",
    "Allergen\tReaction\n[Penicillin|present allergy]\tRash",
    "Dr İnce saw no [gout|absent].\r\nHas [asthma|present].",
]


@pytest.fixture(scope="module")
def records(module_sh):
    notes = [json.dumps({"id": str(number), "text": MARK.sub(r"\1", note)}) for number, note in enumerate(NOTES)]
    module_sh.write("notes.jsonl", "\n".join(notes))
    return module_sh.records(PIPE)


@pytest.mark.parametrize("note", NOTES)
def test_the_marked_terms_get_their_assertions(records, note):
    for mark in MARK.finditer(note):
        start = len(MARK.sub(r"\1", note[: mark.start()]))
        end = start + len(mark[1])
        (span,) = [r for r in records if r["doc"] == str(NOTES.index(note)) and r["start"] <= start < end <= r["end"]]
        found = [span["assertion"], span["historical"] and "historical", span["status"]]
        assert " ".join(filter(None, found)) == mark[2], mark[1]


def test_an_unchanged_finding_is_present(sh):
    sh.write("terms.tsv", "id\tname\tlabel\nE1\teffusion\tproblem\n")
    sh("conch-index terms.tsv --out own.conch")
    pipe = "export CONCH_INDEX=own.conch; conch-chunk | conch-compose | conch-link | conch-assert"
    (span,) = sh.records(pipe, "No change in the effusion.")
    assert (span["cui"], span["assertion"]) == ("E1", "present")


def test_an_index_in_another_language_needs_its_own_rules(sh):
    sh.write("terms.tsv", "id\tname\tlabel\nK1\tkoorts\tproblem\nK2\thoest\tproblem\n")
    sh.write("dutch.tsv", "cue\teffect\ngeen\tabsent\n")
    sh("conch-index terms.tsv --language DUT --out dutch.conch")
    sh.write("note.txt", "Geen koorts. No hoest.")
    sh("export CONCH_INDEX=dutch.conch; conch-chunk note.txt | conch-compose | conch-link > linked.jsonl")
    assert "--rules" in sh.error("conch-assert linked.jsonl")
    found = {span["name"]: span["assertion"] for span in sh.records("conch-assert linked.jsonl --rules dutch.tsv")}
    assert (found["koorts"], found["hoest"]) == ("absent", "present")
