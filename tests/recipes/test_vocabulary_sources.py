import bz2
import pickle

import pytest

from conch_tools.index.sources.obo import Synonym, Term
from recipes.vocabulary import mesh, ontologies
from recipes.vocabulary.concept import Code
from recipes.vocabulary.drugs import Entry, add_drugs
from recipes.vocabulary.names import in_natural_order, is_chemical_notation, is_usable
from recipes.vocabulary.wheels import unpickle

RULES = {"C": "T047", "C04": "T191", "D": "T109", "D27.505": "T121", "E": "T061", "E01": "T060", "E01.5": "T032"}


@pytest.mark.parametrize(
    ("names", "natural"),
    [
        (["Pain, Chest", "Chest Pain"], ["Chest Pain"]),
        (["Anemia, Hemolytic, Autoimmune"], ["Autoimmune Hemolytic Anemia"]),
        (["Hand, Foot and Mouth Disease"], ["Hand, Foot and Mouth Disease"]),
        (["Injuries, Acute, Lung", "Acute Lung Injuries"], ["Acute Lung Injuries"]),
    ],
)
def test_names_are_put_in_natural_order(names, natural):
    assert in_natural_order(names) == natural


def test_junk_names():
    assert is_usable("Ménière disease")
    assert not any(map(is_usable, ["лихорадка", "a|b", "123", "word " * 11]))
    assert all(map(is_chemical_notation, ["2,4-dinitrophenol", "BMS-201038"]))
    assert not any(map(is_chemical_notation, ["Vitamin B 12", "5-Fluorouracil"]))


@pytest.mark.parametrize(
    ("places", "tui"),
    [(["C04.1"], "T191"), (["C01.1", "C04.1"], "T191"), (["E01.5.1"], "T032"), (["E01.5", "E04"], "T061")],
)
def test_the_deepest_rule_wins_and_then_a_labelled_type(places, tui):
    assert mesh.semantic_type(places, RULES) == tui


def test_a_rule_by_heading_covers_all_its_tree_numbers(tmp_path):
    descriptors = [mesh.Record("D1", ["Biopsy"], ["E01.1", "E04.2"])]
    path = tmp_path / "rules.tsv"
    path.write_text("T061\tE\nT060\tBiopsy\n")
    assert mesh.read_type_rules(path, descriptors) == {"E": "T061", "E01.1": "T060", "E04.2": "T060"}
    path.write_text("T060\tBiopsies\n")
    with pytest.raises(ValueError, match="Biopsies"):
        mesh.read_type_rules(path, descriptors)


def test_only_phenotypic_abnormalities_are_problems():
    terms = [
        Term("HP:1", "Fever", [Synonym("Pyrexia", "EXACT"), Synonym("Hot", "BROAD")], is_a=["HP:0000118"]),
        Term("HP:2", "Mild", is_a=["HP:0012823"]),
        Term("HP:3", "Recessive", is_a=["HP:0000005"]),
        Term("HP:4", "Old", is_a=["HP:0000118"], obsolete=True),
    ]
    found = [(list(concept.names), concept.label) for concept in ontologies.hpo_concepts(terms)]
    assert found == [(["Fever", "Pyrexia"], "problem"), (["Mild"], None)]


def test_rare_diseases_lose_short_acronyms_and_only_one_to_one_codes_are_kept():
    synonyms = [Synonym(name, "RELATED") for name in ("SOB", "Soft", "Blue toe disease")]
    xrefs = ["Orphanet:1", "UMLS:C1", "OMIM:1", "OMIM:2", "ICD10CM:A00-A09"]
    (concept,) = ontologies.mondo_concepts([Term("MONDO:1", "blue toe", synonyms, xrefs=xrefs, is_a=["MONDO:0000001"])])
    assert list(concept.names) == ["blue toe", "Blue toe disease"]
    assert concept.codes == {Code("MONDO", "MONDO:1"), Code("UMLS", "C1")}


def test_drugs_join_by_name_and_combinations_go_under_their_ingredients():
    descriptors = [
        mesh.Record("D1", ["Diuretics"], ["D27.505.954.1"]),
        mesh.Record("D2", ["Furosemide"], ["D02.1"]),
        mesh.Record("D3", ["Creatinine"], ["D03.1"]),
    ]
    entries = [
        Entry("Furosemide", ["lasix", "furosemidum", "water"], "DB1", action="D1"),
        Entry("Creatinine", drugbank="DB2", action="D3"),
        Entry("Newpril", drugbank="DB3"),
        Entry("Mung bean", drugbank="DB4"),
        Entry("Furosemide and Newpril", ["furopril"], has_leaflet=True),
    ]
    vocabulary = mesh.concepts(descriptors, RULES)
    add_drugs(vocabulary, entries, {record.code: record for record in descriptors}, [], {"water"})
    assert {each.id: (each.type, list(each.names), each.parents) for each in vocabulary.values()} == {
        "MESH:D1": ("T121", ["Diuretics"], set()),
        "MESH:D2": ("T121", ["Furosemide", "lasix"], set()),
        "MESH:D3": ("T109", ["Creatinine"], set()),
        "DRUGBANK:DB3": ("T121", ["Newpril"], set()),
        "CONCH:furosemide-and-newpril": ("T121", ["Furosemide and Newpril", "furopril"], {"MESH:D2", "DRUGBANK:DB3"}),
    }


def test_a_pickle_may_hold_only_plain_data():
    assert unpickle(bz2.compress(pickle.dumps({"a": [1]}))) == {"a": [1]}
    with pytest.raises(pickle.UnpicklingError, match="only plain data"):
        unpickle(bz2.compress(pickle.dumps(Code("a", "b"))))
