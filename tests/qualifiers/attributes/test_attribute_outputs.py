"""Attributes in tables, brat, OMOP, conch-view and conch-score. All notes here are invented."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

NOTE = "Started metformin 500 mg p.o. b.i.d. today.\nCreatinine fell from 2.1 to 1.4 mg/dL.\nUrinalysis was negative.\n"
FIXED = (
    "doc start end text label cui name assertion historical status cue section score match matched_name types codes "
    "term_start term_end expansion confidence candidates sentence sentence_start nonspace_start index language"
).split()


@pytest.fixture(scope="module")
def sh(module_sh):
    module_sh.write("notes.jsonl", json.dumps({"id": "7", "text": NOTE, "code": "K1", "Result": "K2", "end": "K3"}))
    module_sh("conch-extract notes.jsonl --keep code,Result,end > found.jsonl")
    return module_sh


def table(sh, command, stdin=""):
    return list(csv.DictReader(io.StringIO(sh(command, stdin).stdout, newline="")))


def test_csv_has_plain_columns_after_the_fixed_ones_and_kept_columns_keep_their_names(sh):
    drug, creatinine, urinalysis = table(sh, "conch-convert found.jsonl --to csv")
    assert list(drug)[:31] == ["doc", "code", "Result", "meta_end", *FIXED[1:], "conch_code"]
    assert (drug["code"], drug["Result"]) == ("K1", "K2")
    wanted = ["strength", "strength_value", "strength_unit", "route", "frequency_value"]
    assert [drug[name] for name in wanted] == ["500 mg", "500", "mg", "oral", "2"]
    assert (creatinine["conch_result"], creatinine["result_value"]) == ("1.4 mg/dL", "1.4")
    assert [own["value"] for own in json.loads(creatinine["attributes"])] == [2.1, 1.4]
    assert urinalysis["result_value"] == "negative"


def test_parquet_has_a_typed_list_after_the_kept_columns(sh):
    sh("conch-convert found.jsonl --to parquet --out found.parquet")
    read = pq.read_table(sh.folder / "found.parquet")
    assert read.column_names[:33] == [*FIXED, "code", "Result", "meta_end", "conch_code", "code_name", "attributes"]
    assert read.schema.field("attributes").type.value_type.field("value").type == pa.float64()
    strength, route = read["attributes"].to_pylist()[0][:2]
    assert (strength["value"], strength["value_text"], strength["unit"]) == (500, None, "mg")
    assert (route["value"], route["value_text"]) == (None, "oral")


def test_a_field_that_only_passes_between_stages_is_no_cause_for_a_warning(sh):
    span = {"doc": "1", "start": 0, "end": 4, "text": "gout", "neighbours": [[0, 4, "problem"]]}
    assert sh("conch-convert --to csv", json.dumps(span)).stderr == ""


def test_omop_has_them_as_modifiers_and_never_cuts_one(sh):
    drug, creatinine, _ = (row["term_modifiers"] for row in table(sh, "conch-convert found.jsonl --to omop"))
    assert ";strength=500 mg;strength_value=500;strength_unit=mg;route=oral;frequency=b.i.d.;" in drug
    assert ";result_value=2.1;result_earlier=true;result=1.4 mg/dL;" in creatinine
    result = {"kind": "result", "start": 2, "end": 7, "text": "12345", "value": 12345}
    span = {"doc": "1", "start": 0, "end": 1, "text": "K", "attributes": [result] * 99}
    done = sh("conch-convert --to omop", json.dumps(span))
    assert done.stdout.rstrip().endswith(";result_value=12345")
    assert "no room for every attribute: 1 of 1" in done.stderr


def test_brat_has_entities_and_relations_that_read_back(sh):
    sh("conch-convert found.jsonl --to brat --notes notes.jsonl --out brat")
    lines = (sh.folder / "brat/7.ann").read_text().splitlines()
    assert {"T4\tstrength 18 24\t500 mg", "R1\thasAttr Arg1:T1 Arg2:T4"} <= set(lines)
    assert "hasAttr\tArg1:test|treatment, Arg2:frequency|" in (sh.folder / "brat/annotation.conf").read_text()

    def places(command):
        return [[list(own.values())[:4] for own in span["attributes"]] for span in sh.records(command)]

    assert places("conch-convert brat --to jsonl") == places("cat found.jsonl")


def test_the_views_show_them(sh):
    assert (
        "treatment; strength 500 mg; route p.o. = oral; frequency b.i.d. = 2 /d" in sh("conch-view found.jsonl").stdout
    )
    assert "\nresult 2.1\nresult 1.4 mg/dL" in sh("conch-view found.jsonl --html").stdout


def test_an_attribute_scores_only_on_its_own_mention(sh):
    sh.write("gold/n.txt", "Na 134, K 4.1 mmol/L, left knee pain")
    entities = "test 0 2", "labvalue 3 6", "test 8 9", "labvalue 10 13", "problem 22 36", "bodyloc 27 31"
    lines = [f"T{n}\t{entity}" for n, entity in enumerate(entities)]
    sh.write("gold/n.ann", "\n".join(lines + [f"R{n}\thasAttr Arg1:T{n} Arg2:T{n + 1}" for n in (0, 2, 4)]))
    given = {
        (0, 2): [],
        (8, 9): [("result", 3, 6), ("result", 10, 20)],
        (27, 36): [("side", 22, 26), ("site", 27, 31)],
    }
    spans = "".join(
        json.dumps({"doc": "n", "start": start, "end": end, "attributes": [
            {"kind": kind, "start": low, "end": high, "text": ""} for kind, low, high in own
        ]}) + "\n"
        for (start, end), own in given.items()
    )  # fmt: skip
    (scores,) = sh.records("conch-score gold --by attribute --json", spans)
    counts = {
        (rule, kind): (own["gold"], own["found"], own["right"])
        for rule in ("exact", "overlap")
        for kind, own in scores[rule]["labels"].items()
    }
    assert counts == {
        ("exact", "result"): (2, 2, 0),
        ("overlap", "result"): (2, 2, 1),
        ("exact", "site"): (1, 1, 1),
        ("overlap", "site"): (1, 1, 1),
    }
    assert scores["left_out"]["attributes_of_kinds_that_the_gold_lacks"] == 1
    assert (
        "wrong kinds or mentions\n    1  134 (result)" in sh("conch-score gold --by attribute --errors", spans).stdout
    )
    assert "conch-qualify" in sh.error("conch-score gold --by attribute", '{"doc": "n", "start": 0, "end": 2}')


def test_attributes_move_with_their_spans_when_notes_were_run_together(sh):
    sh.write("two/a.txt", "Has gout.\n")
    sh.write("two/b.txt", "Sodium 134.\n")
    sh.write("two/a.ann", "T1\tproblem 4 8\n")
    sh.write("two/b.ann", "T1\ttest 0 6\nT2\tresult 7 10\nR1\thasAttr Arg1:T1 Arg2:T2\n")
    (scores,) = sh.records("cat two/*.txt | conch-extract | conch-score two --by attribute --json")
    assert scores["exact"]["micro"]["f1"] == 1
    sh.write("plain.bio", "gout B-problem\n")
    assert "hasAttr" in sh.error("conch-score plain.bio plain.bio --by attribute")
