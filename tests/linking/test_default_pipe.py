"""The bundled models and vocabulary, on faults that users of other tools met. All notes here are invented."""

import pytest

# Each note's mentions, as their terms and a word of their concepts' names.
CASES = {
    "Seen today.\r\nHas asthma.": [("asthma", "asthma")],
    "38°C, 5 µg given; rash": [("rash", "")],
    "Dr İnce notes gout": [("gout", "gout")],
    "Stable.\n\n\nNew edema.": [("edema", "edema")],
    "meds:warfarin;digoxin 0.125mg": [("warfarin", "warfarin"), ("digoxin", "digoxin")],
    "c/o n/v, L knee swelling": [("n", "nausea"), ("v", "vomiting"), ("knee swelling", "knee")],
    "The patient came to the clinic this morning because of chest\npain that began last night.": [
        ("chest\npain", "chest pain")
    ],
    "aspirin\nlisinopril\nmetformin\n": [
        ("aspirin", "aspirin"),
        ("lisinopril", "lisinopril"),
        ("metformin", "metformin"),
    ],
    "has acute kidney injury": [("acute kidney injury", "acute kidney injury")],
    "It was all fine.": [],
    "IT WAS ALL FINE.": [],
    "Relapsed ALL.": [("ALL", "leukemia")],
    "Hx of CHF and MI.": [("CHF", "heart failure"), ("MI", "myocardial infarction")],
    "Left bundle branch block (LBBB). LBBB is old.": [
        ("Left bundle branch block", "left bundle"),
        *[("LBBB", "left bundle")] * 2,
    ],
    "known Parkisnon disease": [("Parkisnon disease", "parkinson disease")],
    "Discharge to home.": [],
    "Purulent discharge.": [("Purulent discharge", "")],
    "He has shortness of breath.": [("shortness of breath", "dyspnea")],
    "She is obese.": [("obese", "obesity")],
    "No nausea/vomiting/diarrhea.": [("nausea", "nausea"), ("vomiting", "vomiting"), ("diarrhea", "diarrhea")],
    "He has nausea and vomiting.": [("nausea", "nausea"), ("vomiting", "vomiting")],
    "He is asthmatic and high cholesterol.": [("asthmatic", "asthma"), ("high cholesterol", "cholesterol")],
    "Asthma & gout.": [("Asthma", "asthma"), ("gout", "gout")],
    "PROCEDURE #1:\n- Medical Treatment: aspirin\n• Patient Education and Counseling:": [("aspirin", "aspirin")],
    "ALLERGIES:\nMEDICATIONS:\nPHYSICAL EXAMINATION:\n": [],
}
PAIRS = [("hypotension", "hypertension"), ("type 1 diabetes", "type 2 diabetes"), ("hepatitis B", "hepatitis C")]


@pytest.fixture(scope="module")
def found(mentions):
    return mentions(list(CASES))


@pytest.mark.parametrize("note", CASES)
def test_terms_and_concepts(found, note):
    spans = found[note]
    assert [note[span["term_start"] : span["term_end"]] for span in spans] == [term for term, _ in CASES[note]]
    for span, (_, name) in zip(spans, CASES[note], strict=True):
        assert note[span["start"] : span["end"]] == span["text"]
        assert name in span["name"].lower()


def test_how_a_link_was_made(found):
    assert found["known Parkisnon disease"][0]["match"] == "vector"
    assert found["Hx of CHF and MI."][0]["match"] == "abbreviation"
    assert found["has acute kidney injury"][0]["match"] == "exact"


def test_offsets_count_cr_in_a_file_and_on_stdin(sh):
    sh.write("n.txt", "Seen today.\r\nHas asthma.")
    for start in ("conch-chunk n.txt", "conch-chunk < n.txt"):
        (span,) = sh.records(f"{start} | conch-compose | conch-link")
        assert (span["start"], span["end"]) == (17, 23)


def test_letter_case_does_not_change_the_concept(mentions):
    assert len({span["cui"] for (span,) in mentions(["Back pain.", "back pain.", "BACK PAIN."]).values()}) == 1


def test_near_opposites_are_never_taken_for_each_other(mentions):
    found = mentions([f"He has {term}." for pair in PAIRS for term in pair])
    assert len({span["cui"] for (span,) in found.values()} - {None}) == 6


def test_context_settles_the_label(mentions):
    found = mentions(["Potassium 3.1.", "Started potassium 20 mEq."])
    assert [span["label"] for (span,) in found.values()] == ["test", "treatment"]


def test_context_settles_the_sense_of_an_abbreviation(mentions):
    found = mentions(
        ["Her MS relapsed, with optic neuritis and demyelination.", "Echo: rheumatic valve with severe MS."]
    )
    names = [span["name"].lower() for spans in found.values() for span in spans if span["text"].endswith("MS")]
    assert "multiple sclerosis" in names[0]
    assert "mitral" in names[1]


def test_a_definition_does_not_reach_into_the_sentence_before(mentions):
    ((*_, short),) = mentions(["Pain persists. Embolism (PE) excluded."]).values()
    assert short["text"] == "PE"
    assert "persists" not in short.get("expansion", "")


def test_a_sites_abbreviations_override_the_bundled_ones(module_sh, mentions):
    module_sh.write("site.csv", "MI,mitral insufficiency\nCHF,\n")
    (spans,) = mentions(["Hx of CHF and MI."], chunk="--abbreviations site.csv").values()
    assert "mitral" in spans[-1]["name"].lower()
    assert all("expansion" not in span for span in spans[:-1])


def test_the_term_boundary_narrows_the_span(mentions):
    note = "We saw a small left pleural effusion."
    assert mentions([note])[note][0]["text"] == "a small left pleural effusion"
    (span,) = mentions([note], link="--boundary term")[note]
    assert (span["text"], span["start"], span["nonspace_start"]) == ("pleural effusion", 20, 15)


def test_a_body_part_is_attached_and_a_drug_is_only_its_name(mentions):
    (spans,) = mentions(["He has a rash on the left forearm and takes his oral prednisone in the morning."]).values()
    assert [span["text"] for span in spans] == ["a rash on the left forearm", "prednisone"]


def test_under_finds_every_kind(mentions):
    (spans,) = mentions(["Has T2DM, gout and takes Janumet."], link="--under MESH:D003920,MESH:D008687").values()
    assert [span["text"] for span in spans] == ["T2DM", "Janumet"]


@pytest.mark.parametrize("chunker", ["", "--chunker bundled"])
def test_taking_out_a_candidate_leaves_the_mention_beside_it_as_it_was(sh, chunker):
    pipe = f"""conch-chunk {chunker} | grep -v '"text":"the evening"' | conch-compose | conch-link"""
    (span,) = sh.records(pipe, "Takes warfarin in the evening.")
    assert (span["text"], "joint" in span) == ("warfarin", False)


def test_a_span_that_was_taken_out_stays_out_with_an_ontology(sh):
    sh.write("own.obo", "format-version: 1.2\n\n[Term]\nid: X:1\nname: fever\n\n[Term]\nid: X:2\nname: cough\n")
    sh("conch-index own.obo --out own.conch")
    pipe = """conch-chunk | grep -v '"text":"fever"' | conch-compose | conch-link"""
    (span,) = sh.records(f"export CONCH_INDEX=own.conch; {pipe}", "She denies cough or fever.")
    assert (span["text"], "_gaps" in span) == ("cough", False)
