import gzip

import pytest

from recipes.vocabulary.concept import Code, Concept, Link
from recipes.vocabulary.hierarchy import prune
from recipes.vocabulary.merge import drop_foreign_codes, merge, settle_shared_names
from recipes.vocabulary.rrf import write_rrf
from recipes.vocabulary.supplement import apply_supplement


def concept(concept_id, names, tui="T047", codes=(), parents=()):
    prefix, value = concept_id.split(":")
    made = Concept(
        concept_id, tui, codes={Code(*code) for code in codes}, links={Link(parent, "MSH") for parent in parents}
    )
    made.add_names(filter(None, names.split("|")), Code({"MESH": "MSH", "HP": "HPO"}.get(prefix, prefix), value))
    return made


def vocabulary_of(*concepts):
    return {each.id: each for each in concepts}


def names_of(vocabulary):
    return {each.id: "|".join(each.names) for each in vocabulary.values()}


def supplemented(vocabulary, tmp_path, *rows):
    path = tmp_path / "extra.tsv"
    path.write_text("# a comment\n" + "\n".join(row.replace(";", "\t") for row in rows))
    apply_supplement(vocabulary, [path])
    return vocabulary


def test_merging_by_name_and_by_code_redirects_parents():
    vocabulary = vocabulary_of(concept("MESH:1", "Cysts"), concept("MESH:2", "Stroke"))
    merge(
        vocabulary,
        [
            concept("MONDO:1", "cyst"),
            concept("MONDO:2", "brain attack", codes=[("MSH", "2")]),
            concept("MONDO:3", "renal cyst", parents=["MONDO:1"]),
        ],
        {},
    )
    assert names_of(vocabulary) == {"MESH:1": "Cysts|cyst", "MESH:2": "Stroke|brain attack", "MONDO:3": "renal cyst"}
    assert vocabulary["MONDO:3"].parents == {"MESH:1"}


def test_two_terms_of_one_source_never_merge():
    vocabulary = vocabulary_of(concept("MESH:1", "Diabetes"))
    merge(vocabulary, [concept("MONDO:1", "type 1 diabetes", codes=[("MSH", "1")]), concept("MONDO:2", "diabetes")], {})
    drop_foreign_codes(vocabulary)
    assert vocabulary["MESH:1"].codes == {Code("MSH", "1"), Code("MONDO", "2")}
    assert vocabulary["MONDO:1"].codes == {Code("MONDO", "1")}


def test_a_problem_does_not_merge_with_another_kind():
    vocabulary = vocabulary_of(concept("MESH:1", "Chlamydia", "T007"))
    merge(vocabulary, [concept("MONDO:1", "chlamydia")], {})
    assert len(vocabulary) == 2


def test_a_shared_name_goes_to_the_best_claim():
    vocabulary = vocabulary_of(
        concept("MESH:1", "Lung", "T023"), concept("HP:1", "Cough"), concept("MONDO:1", "pertussis|cough|lung")
    )
    settle_shared_names(vocabulary)
    assert names_of(vocabulary) == {"MESH:1": "Lung", "HP:1": "Cough", "MONDO:1": "pertussis"}


def test_the_supplement_adds_removes_retypes_and_creates(tmp_path):
    vocabulary = supplemented(
        vocabulary_of(concept("MESH:1", "Potassium|Kalium", "T196")),
        tmp_path,
        ";T059;=Lab test;Serum potassium|potassium",
        "=potassium;T121;;KCl|-kalium",
        ";T059;;Lab test",
    )
    assert names_of(vocabulary) == {
        "MESH:1": "Potassium|KCl",
        "CONCH:serum-potassium": "Serum potassium|potassium",
        "CONCH:lab-test": "Lab test",
    }
    assert vocabulary["MESH:1"].type == "T121"
    assert vocabulary["MESH:1"].names["KCl"].source == "CONCH"
    assert vocabulary["CONCH:serum-potassium"].parents == {"CONCH:lab-test"}


def test_the_supplement_reports_every_error_at_once(tmp_path):
    vocabulary = vocabulary_of(concept("MESH:1", "Nevus|mole"), concept("MESH:2", "Talpa|mole"))
    rows = ["=mole;;;x", "=Absent;;;x", ";T059;;CBC", ";T059;;cbc", ";;;x", "MESH:1;T999", "MESH:1;;=No;-y", "no tabs"]
    with pytest.raises(ValueError, match="ambiguous") as raised:
        supplemented(vocabulary, tmp_path, *rows)
    assert sorted(int(line.split(":")[1]) for line in str(raised.value).split("\n")) == [2, 3, 5, 6, 7, 8, 8, 9]


def test_pruning_bridges_nameless_concepts_and_drops_loops():
    vocabulary = vocabulary_of(
        concept("MESH:1", "a", parents=["MESH:2", "MESH:9"]),
        concept("MESH:2", "", parents=["MESH:3"]),
        concept("MESH:3", "c", parents=["MESH:1", "MESH:3"]),
    )
    prune(vocabulary)
    assert {each.id: each.parents for each in vocabulary.values()} == {"MESH:1": {"MESH:3"}, "MESH:3": {"MESH:1"}}


def test_rrf_rows(tmp_path):
    fever = concept("MESH:2", "Fever|Pyrexia", "T184", [("UMLS", "C1")], ["MESH:1"])
    write_rrf(vocabulary_of(fever, concept("MESH:1", "Sign")), tmp_path)
    atoms, types, links = (
        [line.split("|") for line in gzip.decompress((tmp_path / f"{name}.RRF.gz").read_bytes()).decode().splitlines()]
        for name in ("MRCONSO", "MRSTY", "MRREL")
    )
    assert [{len(row) - 1 for row in rows} for rows in (atoms, types, links)] == [{18}, {6}, {16}]
    assert [(row[0], row[2], row[6], row[11], row[13], row[14]) for row in atoms] == [
        ("MESH:1", "P", "Y", "MSH", "1", "Sign"),
        ("MESH:2", "P", "Y", "MSH", "2", "Fever"),
        ("MESH:2", "S", "Y", "MSH", "2", "Pyrexia"),
        ("MESH:2", "P", "N", "UMLS", "C1", "Fever"),
    ]
    assert [(row[0], row[3], row[4], row[7], row[14]) for row in links] == [("MESH:1", "CHD", "MESH:2", "isa", "N")]
    assert (tmp_path / "MRSTY.RRF.gz").read_bytes()[4:8] == bytes(4)
