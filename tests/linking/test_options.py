"""conch-link with a small index of its own. All notes and ids here are invented."""

import json

import pytest

TERMS = """id,name,type,codes,parents
P1,back pain,T184,ALPHA:1,P0
P0,pain,T184
R1,pain relief,T061
P2,acute kidney injury,T047,BETA:2
P3,injury,T037
A1,kidney,T023
P4,ALL,T191
S3,shared name,T047
S1,shared name,T047
S2,shared name,T047,BETA:9
B1,sparrow,T047
P5,hypertension,T047
P6,type 1 diabetes,T047
P7,hepatitis B,T047
P8,Parkinson disease,T047
"""


@pytest.fixture(scope="module")
def link(module_sh):
    module_sh.write("terms.csv", TERMS)
    module_sh("conch-index terms.csv --out small.conch")
    module_sh.environment["CONCH_INDEX"] = "small.conch"
    return lambda note, flags="": module_sh.records(f"conch-chunk | conch-compose | conch-link {flags}", note)


def cuis(spans):
    return [span["cui"] for span in spans if span["cui"]]


def test_the_longest_name_wins_and_mentions_never_overlap(link):
    assert cuis(link("has acute kidney injury")) == ["P2"]
    assert cuis(link("Needs back pain relief.")) == ["R1"]


def test_an_acronym_needs_its_capitals(link):
    assert cuis(link("It was all fine. IT WAS ALL FINE. Relapsed ALL.")) == ["P4"]


def test_a_near_miss_is_no_link(link):
    assert cuis(link("Given sparrolimab. Has hypotension. Has type 2 diabetes. Has hepatitis C.")) == []


def test_concepts_that_share_a_name_give_the_same_bytes_whatever_the_hash_seed(module_sh, link):
    module_sh("conch-chunk | conch-compose > composed", "Has a shared name. Has back pain.")
    (output,) = {module_sh(f"PYTHONHASHSEED={seed} conch-link --top 3 composed").stdout for seed in range(5)}
    assert [candidate["cui"] for candidate in json.loads(output.splitlines()[0])["candidates"]] == ["S1", "S2", "S3"]


def test_min_score_nulls_weaker_links(link):
    note = "Has back pain. Has Parkisnon disease."
    sure, doubtful = link(note)
    assert sure["score"] > doubtful["score"]
    spans = link(note, f"--min-score {doubtful['score'] + 0.001} --top 3")
    assert [span["cui"] for span in spans] == ["P1", None]
    assert [spans[1][field] for field in ("name", "score", "match", "matched_name", "candidates")] == [*[None] * 4, []]


def test_top_lists_no_more_concepts_than_the_filters_leave(link):
    (span,) = link("Has acute kidney injury.", "--top 5 --sources BETA")
    assert [candidate["cui"] for candidate in span["candidates"]] == ["P2", "S2"]
    assert link("Has acute kidney injury.", "--top 5 --types T200") == []


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--labels treatment", ["R1"]),
        ("--types DISO", ["P1", "S1"]),
        ("--sources beta", ["S2"]),
        ("--under P0", ["P1"]),
        ("--under ALPHA:1,R1", ["P1", "R1"]),
        ("--exhaustive", ["P1", "R1", "S1"]),
    ],
)
def test_filters(link, flags, expected):
    assert [span["cui"] for span in link("Has back pain. Needs pain relief. Has a shared name.", flags)] == expected


def test_overrides_apply_before_overlaps_are_resolved(module_sh, link):
    module_sh.write("site.csv", "Phrase;CUI\r\nback pain;none\r\nache in the morning;P0\r\n")
    (span,) = link("Has back pain. Has an ache in the morning.", "--overrides site.csv")
    assert (span["text"], span["cui"], span["match"]) == ("an ache in the morning", "P0", "override")
    module_sh.write("wrong.csv", "phrase,cui\nache,P99\n")
    assert "wrong.csv, line 2: no concept" in module_sh.error("conch-link --overrides wrong.csv")


def test_all_keeps_every_span_with_its_nearest_concept(module_sh, link):
    note, chunk = "The table has a renal injury of the kidney.", "conch-chunk --chunker bundled"
    linked = module_sh.records(f"{chunk} | conch-compose | conch-link --all", note)
    assert len(cuis(linked)) == len(module_sh.records(chunk, note)) > 3


def test_vectors_from_another_space_are_refused(module_sh, link):
    record = {"doc": "n", "start": 0, "end": 4, "text": "pain", "vector": "AAAA", "space": "other/focus"}
    assert "another space" in module_sh.error("conch-link", json.dumps(record))


@pytest.mark.parametrize("definition", ["", "A delay in the left side of the heart's conduction."])
def test_a_defined_abbreviation_gets_its_long_forms_concept(sh, definition):
    sh.write("terms.csv", f"id,name,type,definition\nL1,left bundle branch block,T047,{definition}\n")
    sh("conch-index terms.csv --out own.conch")
    spans = sh.records("conch-extract --index own.conch", "Left bundle branch block (LBBB). LBBB is old.")
    assert cuis(spans) == ["L1"] * 3
