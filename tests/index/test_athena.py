"""Athena's download as a source. Every row here is invented."""

import zipfile

import pytest

from conch_tools.errors import InputError
from conch_tools.index.inspection import descendants, find_concepts

HEADER = "concept_id;concept_name;domain_id;vocabulary_id;concept_class_id;standard_concept;concept_code;invalid_reason"
TABLES = {
    "CONCEPT": [
        HEADER,
        "1;Diabetes;Condition;SNOMED;Disorder;S;101;",
        "2;Chronic diabetes;Condition;SNOMED;Disorder;S;102;",
        '3;"Brittle" diabetes;Condition;SNOMED;Disorder;S;103;',
        "4;Diabetes (chronic), unspecified;Condition;ICD10CM;3-char nonbill code;;E1;",
        "5;Chronic diabetes, unspecified;Condition;ICD10CM;4-char billing code;;E1.9;",
        "6;Chronic diabetes with gout;Condition;ICD10CM;4-char billing code;;E1.1;",
        "7;Old gout;Condition;SNOMED;Disorder;;107;U",
        "8;metformin;Drug;RxNorm;Ingredient;S;108;",
        "9;Sugarex;Drug;RxNorm;Brand Name;;109;",
        "10;Biguanides;Drug;ATC;ATC 4th;C;A1;",
        "11;Oral Paste;Drug;RxNorm;Dose Form;S;111;",
        "12;Sugar level;Measurement;LOINC;Lab Test;S;1-2;",
    ],
    "CONCEPT_SYNONYM": [
        "concept_id;concept_synonym_name;language_concept_id",
        "1;Sugar disease (disorder);4180186",
        "1;Suikerziekte;4182503",
    ],
    "CONCEPT_RELATIONSHIP": [
        "concept_id_1;concept_id_2;relationship_id;invalid_reason",
        "4;1;Maps to;",
        "5;2;Maps to;",
        "6;2;Maps to;",
        "2;1;Is a;",
        "3;2;Is a;D",
        "9;8;Brand name of;",
    ],
    "CONCEPT_ANCESTOR": [
        "ancestor_concept_id;descendant_concept_id;min_levels_of_separation;max_levels_of_separation",
        "1;1;0;0",
        "1;2;1;1",
        "2;3;1;1",
        "1;3;2;2",
        "10;8;1;1",
    ],
}


def download(sh, tables=TABLES):
    for table, rows in tables.items():
        sh.write(f"athena/{table}.csv", "".join(row.replace(";", "\t") + "\n" for row in rows))


def test_concepts_with_their_synonyms_codes_labels_and_ancestors(sh, site):
    download(sh)
    site.build("athena/CONCEPT.csv")
    concept = site.find("sugar disease")
    assert (concept["cui"], concept["label"], concept["codes"]) == (
        "OMOP:1",
        "problem",
        ["ICD10CM:E1", "SNOMEDCT_US:101"],
    )
    assert site.linked("Has chronic diabetes. Takes Sugarex and metformin.", "--under ATC:A1") == ["OMOP:9", "OMOP:8"]

    index = site.index("athena")
    assert [own["cui"] for own in descendants(index, ["OMOP:1"], frozenset())] == ["OMOP:1", "OMOP:2", "OMOP:3"]
    assert find_concepts(index, "OMOP:2")[0]["codes"] == ["ICD10CM:E1.9", "SNOMEDCT_US:102"]  # E1.1 says more
    assert [find_concepts(index, name)[0]["label"] for name in ("oral paste", "LOINC:1-2")] == [None, "test"]
    assert not find_concepts(index, "old gout") + find_concepts(index, "suikerziekte")


def test_the_zip_is_read_and_is_a_stands_in_for_the_ancestors(sh, site):
    download(sh, {table: rows for table, rows in TABLES.items() if table != "CONCEPT_ANCESTOR"})
    with zipfile.ZipFile(sh.folder / "download.zip", "w") as archive:
        for path in (sh.folder / "athena").iterdir():
            archive.write(path, path.name)
    index = site.index("download.zip")
    assert [own["cui"] for own in descendants(index, ["OMOP:1"], frozenset())] == ["OMOP:1", "OMOP:2"]


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_databases_export_of_the_table(sh, site, separator):
    rows = [HEADER.upper(), "1;Gout, acute;CONDITION ;SNOMED;Disorder;S;101;"]
    lines = (separator.join(f'"{cell}"' for cell in row.split(";")) + "\r\n\r\n" for row in rows)
    sh.write("concept.csv", "\ufeff" + "".join(lines))
    (concept,) = find_concepts(site.index("concept.csv"), "OMOP:1")
    assert (concept["name"], concept["types"]) == ("Gout, acute", ["T047"])


def test_a_sites_own_table_may_have_that_name(sh, site):
    sh.write("concept.csv", "id,name,type\nS1,Gout,T047\n")
    assert site.index("concept.csv").site_names() == ["Gout"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([HEADER, "1;Gout;Condition"], "CONCEPT.csv, line 2: not a row of 8 cells"),
        (["concept_id;name"], "needs a header"),
    ],
)
def test_a_damaged_table_is_refused(sh, site, rows, message):
    download(sh, {"CONCEPT": rows})
    with pytest.raises(InputError, match=message):
        site.index("athena")
