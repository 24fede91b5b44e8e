"""CSV, Parquet and OMOP. All notes, codes and concept ids here are invented."""

import csv
import io
import json
import sqlite3

import pyarrow.parquet as pq
import pytest

# NOTE_NLP of CDM 5.4: each column, its type, and whether it is required.
NOTE_NLP = [
    ("note_nlp_id", "integer", True),
    ("note_id", "integer", True),
    ("section_concept_id", "integer", False),
    ("snippet", 250, False),
    ("offset", 50, False),
    ("lexical_variant", 250, True),
    ("note_nlp_concept_id", "integer", False),
    ("note_nlp_source_concept_id", "integer", False),
    ("nlp_system", 250, False),
    ("nlp_date", "date", True),
    ("nlp_datetime", "datetime", False),
    ("term_exists", 1, False),
    ("term_temporal", 50, False),
    ("term_modifiers", 2000, False),
]


def spans(*rows):
    whole = ({"doc": "1", "start": 0, "end": len(row.get("text", "gout")), "text": "gout"} | row for row in rows)
    return "".join(json.dumps(span) + "\n" for span in whole)


def loaded(output):
    """The rows, from a database table that refuses a wrong type, length or date."""
    columns = []
    for name, kind, required in NOTE_NLP:
        check = f'length("{name}") <= {kind}' if isinstance(kind, int) else f'"{name}" IS {kind}("{name}")'
        columns.append(
            f'"{name}" {"INTEGER" if kind == "integer" else f"TEXT CHECK ({check})"}' + " NOT NULL" * required
        )
    header, *rows = csv.reader(io.StringIO(output, newline=""))
    assert header == [name for name, _, _ in NOTE_NLP]
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE note_nlp ({', '.join(columns)}, PRIMARY KEY (note_nlp_id)) STRICT")
    database.executemany(f"INSERT INTO note_nlp VALUES ({','.join('?' * 14)})", [[c or None for c in r] for r in rows])
    return [dict(zip(header, row, strict=True)) for row in database.execute("SELECT * FROM note_nlp")]


@pytest.mark.parametrize("text", ["=1+1", "+x", "-ve", "@SUM(A1)", " =1", "\t1", "\r1"])
def test_no_cell_can_become_a_formula(sh, text):
    given = spans({"doc": text, "text": text, "codes": [text], "meta": {text: text}})
    header, row = csv.reader(io.StringIO(sh("conch-convert --to csv", given).stdout, newline=""))
    assert [cell for cell in header + row if text in cell] == [f"'{text}"] * 5


def test_csv_and_parquet_have_the_records_fields_and_the_kept_columns(examples):
    found = examples.records("conch-extract notes.csv --keep patient_id --top 2 | tee found.jsonl")
    rows = list(csv.DictReader(io.StringIO(examples("conch-convert found.jsonl --to csv").stdout, newline="")))
    assert [(row["doc"], row["patient_id"], row["text"], row["codes"]) for row in rows] == [
        (span["doc"], span["meta"]["patient_id"], span["text"], "|".join(span["codes"])) for span in found
    ]
    examples("conch-convert found.jsonl --to parquet > found.parquet")
    table = pq.read_table(examples.folder / "found.parquet")
    assert [len(own) for own in table["attributes"].to_pylist()] == [len(span.pop("attributes")) for span in found]
    table = table.drop_columns("attributes")
    assert table.to_pylist() == [dict.fromkeys(table.column_names) | span.pop("meta") | span for span in found]


def test_a_field_without_a_column_is_named(sh):
    assert "no column: ward" in sh("conch-convert --to csv", spans({"ward": 1})).stderr


def test_the_pipes_mentions_load_into_note_nlp(examples):
    rows = loaded(
        examples("conch-extract notes.csv | conch-convert --to omop --first-id 50 --nlp-date 2026-01-31").stdout
    )
    assert [row["note_nlp_id"] for row in rows] == list(range(50, 50 + len(rows)))
    (row,) = [row for row in rows if row["lexical_variant"] == "chest pain"]
    assert (row["note_id"], row["offset"], row["snippet"]) == (104, "48", "No chest pain.")
    assert (row["term_exists"], row["nlp_date"]) == ("N", "2026-01-31")


def test_assertions_become_term_exists_and_long_text_is_cut(sh):
    kinds = ["present", "conditional", "absent", "possible", "hypothetical", "someone_else"]
    given = [{"assertion": kind} for kind in kinds] + [
        {"assertion": "present", "status": own} for own in ("allergy", "avoid")
    ]
    long = {"start": 600, "end": 900, "text": "é" * 300, "sentence": "x" * 600 + "é" * 300, "sentence_start": 0}
    done = sh("conch-convert --to omop", spans(*given, long))
    rows = loaded(done.stdout)
    assert [row["term_exists"] for row in rows] == [*"YYNNNNNN", None]
    assert rows[-1]["snippet"] == rows[-1]["lexical_variant"] == "é" * 250
    assert "lexical_variant was cut: 1 of 9" in done.stderr
    assert "note_id is a whole number" in sh.error("conch-convert --to omop", spans({"doc": "n1"}))


def test_athena_gives_source_and_standard_concepts(sh):
    concepts = [
        (10, "SNOMED", "S", "90"),
        (11, "SNOMED", "S", "91"),
        (20, "ICD10CM", "", "M10"),
        (30, "MeSH", "", "D1"),
    ]
    sh.write(
        "athena/CONCEPT.csv",
        "concept_id\tconcept_name\tvocabulary_id\tstandard_concept\tconcept_code\tinvalid_reason\n"
        + "".join(
            f'{number}\t"open quote\t{system}\t{standard}\t{code}\t\n' for number, system, standard, code in concepts
        ),
    )
    links = [
        "20\t10\tMaps to\t",
        "20\t11\tMaps to\t",
        "20\t12\tMaps to value\t",
        "30\t10\tMaps to\tD",
        "30\t11\tIs a\t",
    ]
    header = "concept_id_1\tconcept_id_2\trelationship_id\tinvalid_reason"
    sh.write("athena/CONCEPT_RELATIONSHIP.csv", "\n".join([header, *links]))
    codes = [["ICD10CM:M10", "SNOMEDCT_US:90"], ["ICD10CM:M10"], ["MSH:D1"], ["RXNORM:90"]]
    done = sh(
        "conch-convert --to omop --athena athena", spans(*({"codes": own, "assertion": "present"} for own in codes))
    )
    ids = [(row["note_nlp_source_concept_id"], row["note_nlp_concept_id"]) for row in loaded(done.stdout)]
    assert ids == [(10, 10), (20, 10), (20, 11), (30, 0), (0, 0)]
    assert "without a standard concept, which have the id 0: 2 of 5" in done.stderr


def test_a_drug_maps_by_rxnorm_a_mention_by_its_own_code_and_icd9_has_procedures(sh):
    concepts = ["1\tSNOMED\tS\t70", "2\tRxNorm\tS\t80", "3\tICD9Proc\tS\t47.01", "4\tLOINC\tS\t9-1"]
    sh.write("athena/CONCEPT.csv", "\n".join(["concept_id\tvocabulary_id\tstandard_concept\tconcept_code", *concepts]))
    sh.write("athena/CONCEPT_RELATIONSHIP.csv", "concept_id_1\tconcept_id_2\trelationship_id\tinvalid_reason")
    both = ["SNOMEDCT_US:70", "RXNORM:80"]
    given = spans(
        {"label": "treatment", "codes": both},
        {"label": "test", "codes": both},
        {"label": "treatment", "codes": ["ICD9CM:47.01"]},
        {"label": "test", "codes": both, "code": "LNC:9-1"},
        {"label": "test", "codes": both, "code": "LNC:0-0"},
    )
    rows = loaded(sh("conch-convert --to omop --athena athena", given).stdout)
    assert [row["note_nlp_concept_id"] for row in rows] == [2, 1, 3, 4, 1]


def test_an_id_that_omop_cannot_take_is_not_quoted(sh):
    error = sh.error("conch-convert --to omop", spans({}, {"doc": "secret"}))
    assert "record 2: " in error
    assert "secret" not in error


def test_a_sentence_without_a_mention_gets_no_row(sh):
    sh("conch-chunk > spans.jsonl", "She went home. No fever.")
    assert [span["text"] for span in sh.records("conch-convert spans.jsonl --to jsonl")] == ["", "fever"]
    rows = sh("conch-convert spans.jsonl --to csv").stdout.splitlines()[1:]
    assert [row.split(",")[3] for row in rows] == ["fever"]
