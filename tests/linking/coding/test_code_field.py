"""`code` and `code_name`, through the commands."""

import gzip
from pathlib import Path

import pytest

from conch_tools import Extractor
from conch_tools.index.default import open_index
from conch_tools.linking.coding.coder import Coder

NOTES = {
    "She has right knee pain.": "ICD10CM:M25.561",
    "She has CKD stage 4.": "ICD10CM:N18.4",
    "Diagnosis: hip fracture, left.": "ICD10CM:S72.002A",
    "She has knee pain, left ankle swelling and fever.": "ICD10CM:M25.569",
    "He has BPH with LUTS.": "ICD10CM:N40.1",
    "She has polio.": "ICD10CM:A80.9",  # by the concept's name
    "She takes Lasix 20 mg daily.": "RXNORM:4603",
    "She takes omeprazol 20 mg daily.": "RXNORM:7646",
    "She takes venlafaxine XR 75 mg daily.": "RXNORM:39786",
    "Her potassium was 3.1.": "LNC:2823-3",
    "ASCITES WBC-250* RBC-90*": "LNC:26468-9",
    "She had an appendectomy.": None,
}


@pytest.fixture(scope="module")
def found(mentions):
    return mentions(list(NOTES))


@pytest.mark.parametrize(("note", "code"), NOTES.items())
def test_the_default_systems(found, note, code):
    assert found[note][0]["code"] == code
    assert (found[note][0]["code_name"] is None) == (code is None)


def test_a_near_name_lends_no_code_to_a_test():
    index = open_index(None)
    coder, concept = Coder(index, ()), index.named(["prealbumin"])[0].concept
    exact, near = coder.codes([("zorb",)] * 2, ["test"] * 2, [concept] * 2, [1.0, 0.95])
    assert (exact.code, near) == ("LNC:14338-8", None)


def test_other_names_do_not_make_a_problem_congenital(mentions):
    (found,) = mentions(["There are abnormalities of the esophagus."]).values()
    assert found[0]["code"] is None


def test_the_systems_are_tried_in_order(sh):
    note = "She has asthma and takes metformin. Her sodium was 130."
    spans = sh.records("conch-extract --code-systems loinc,MSH", note)
    assert [span["code"] for span in spans] == ["MSH:D001249", "MSH:D008687", "LNC:2951-2"]
    assert spans == Extractor(code_systems=["LNC", "MSH"]).extract(note, spans[0]["doc"])


def test_an_unknown_system_is_refused(examples):
    examples("conch-index META --out site.conch")
    assert "ICD11" in examples.error("conch-extract --index site.conch --code-systems ICD11", "Fever.", status=2)


def test_an_override_decides_the_code(sh):
    sh.write("overrides.tsv", "phrase\tcui\ncold\tMESH:D029424\n")
    (span,) = sh.records("conch-extract --overrides overrides.tsv", "He has a cold.")
    assert span["code"] == "ICD10CM:J44.9"


UMLS = [  # invented names and ids, but for the codes of real systems
    ("C1", "T047", "ICD10CM", "M25.56", "Glimmer joint"),
    ("C1", "T047", "SNOMEDCT_US", "111", "Glimmer joint"),
    ("C2", "T121", "RXNORM", "202991", "Zorblex"),
    ("C3", "T121", "RXNORM", "999001", "Abemaciclib"),
    ("C4", "T059", "LNC", "LP1-1", "Zorb assay"),
]


@pytest.fixture(scope="module")
def site(module_sh):
    atoms = (f"{cui}|ENG|P|L|PF|S|Y|A||||{source}|PT|{code}|{name}|0|N||\n" for cui, _, source, code, name in UMLS)
    module_sh.write("META/MRCONSO.RRF", "".join(atoms))
    module_sh.write("META/MRSTY.RRF", "".join(dict.fromkeys(f"{cui}|{kind}|A|x|AT||\n" for cui, kind, *_ in UMLS)))
    module_sh("conch-index META --out site.conch")
    return module_sh


def test_a_umls_concept_lends_its_code_where_the_tables_have_none(site):
    note = "He complains of left glimmer joint. He takes Zorblex and abemaciclib. A zorb assay was done."
    spans = site.records("conch-extract --index site.conch", note)
    assert [span["code"] for span in spans] == ["ICD10CM:M25.562", "RXNORM:4603", "RXNORM:999001", None]
    first = site.records("conch-extract --index site.conch --code-systems 'SNOMED CT,ICD10CM'", note)[0]
    assert (first["code"], first["code_name"]) == ("SNOMEDCT_US:111", "Glimmer joint")


def test_an_index_of_format_1_gives_no_code_that_it_cannot_know(sh):
    sh.write("old.conch", gzip.decompress((Path(__file__).parents[2] / "fixtures/1/names.conch.gz").read_bytes()))
    spans = sh.records("conch-extract --index old.conch", "She had a fever after an appendectomy, and takes Lasix.")
    assert [span["code"] for span in spans] == ["ICD10CM:R50.9", None, "RXNORM:4603"]
