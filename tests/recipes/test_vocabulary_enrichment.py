"""The steps that add names, codes and links to the merged vocabulary. Every row here is invented."""

import pytest

from recipes.vocabulary import hierarchy, icd, released, rxnorm, synonyms, vaccines
from recipes.vocabulary.concept import Code, Concept, Link, own_code
from recipes.vocabulary.merge import join_duplicates, join_rewordings, merge


def concept(concept_id, names, tui="T047", codes=(), links=()):
    made = Concept(concept_id, tui, codes={Code(*code.split(":")) for code in codes})
    made.links = {Link(*link.split("@")) for link in links}
    made.add_names(names.split("|"), own_code(concept_id))
    return made


def drug(concept_id, names, codes=(), links=()):
    return concept(concept_id, names, "T121", [f"DRUGBANK:{concept_id[-1]}", *codes], links)


def vocabulary_of(*concepts):
    return {each.id: each for each in concepts}


def table(header, *rows):
    return [dict(zip(header.split(), row.split(";"), strict=True)) for row in rows]


def written(tmp_path, *rows):
    path = tmp_path / "own.tsv"
    path.write_text("\n".join(row.replace(";", "\t") for row in rows))
    return path


def test_a_narrower_term_stays_apart_and_a_stale_reference_stays_behind():
    vocabulary = vocabulary_of(
        concept("MESH:1", "Cystitis"), concept("MESH:2", "Stuffy nose"), concept("MESH:3", "Gout")
    )
    terms = [
        concept("HP:1", "Recurrent cystitis|Cystitis"),
        concept("HP:2", "Nasal congestion|Stuffy nose", codes=["UMLS:C2"]),
        concept("HP:3", "Gout", codes=["UMLS:C3"]),
    ]
    merge(vocabulary, terms, {})
    assert {each.id: each.code_in("UMLS") for each in vocabulary.values()} == {
        "MESH:1": None,
        "MESH:2": None,
        "MESH:3": "C3",
        "HP:1": None,
    }


def test_a_decision_overrules_the_evidence():
    vocabulary = vocabulary_of(concept("MESH:1", "Shock"), concept("MESH:2", "Collapse"))
    merge(vocabulary, [concept("MONDO:1", "shock"), concept("MONDO:2", "faint")], {"MONDO:1": "", "MONDO:2": "MESH:2"})
    assert {each.id: list(each.names) for each in vocabulary.values() if each.id != "MESH:1"} == {
        "MESH:2": ["Collapse", "faint"],
        "MONDO:1": ["shock"],
    }


def test_a_joined_id_lives_on_as_a_code(tmp_path, monkeypatch):
    vocabulary = vocabulary_of(
        concept("HP:1", "Cervical spondylosis"),
        concept("MONDO:1", "spondylosis, cervical"),
        concept("MONDO:2", "rare spondylosis", links=["MONDO:1@MONDO"]),
        concept("HP:2", "Left-to-right shunt"),
        concept("MESH:2", "Right-to-left shunt"),
        concept("CONCH:stiff-neck", "Stiff neck"),
    )
    monkeypatch.setattr(released, "released_ids", lambda ids=list(vocabulary): ids)
    join_rewordings(vocabulary)
    join_duplicates(vocabulary, written(tmp_path, "HP:1;Stiff neck"))
    assert list(vocabulary) == ["HP:1", "MONDO:2", "HP:2", "MESH:2"]
    assert vocabulary["MONDO:2"].links == {Link("HP:1", "MONDO")}
    released.check_released_ids(vocabulary)
    del vocabulary["HP:2"]
    with pytest.raises(ValueError, match="one concept: HP:2"):
        released.check_released_ids(vocabulary)


def test_drugs_get_their_salts_codes_brands_and_combinations():
    vocabulary = vocabulary_of(
        drug("MESH:1", "Foostatin"),
        concept("MESH:2", "Foostatin Calcium", "T109"),
        drug("MESH:3", "Abarmin|duomix"),
        drug("MESH:4", "Potassium"),
        drug("MESH:5", "Potassium Chloride"),
    )
    sources = rxnorm.Sources(
        current=table("rxcui tty name", "1;IN;foostatin", "7;IN;newtinib", "8;IN;birch pollen extract", "9;BN;Duomix"),
        older=table("rxcui tty name", "3;IN;Abarmin", "13;MIN;Abarmin / foostatin", "14;BN;Abarex"),
        brands=table(
            "brand ingredient lacks_an_A_ingredient",
            "Foocor;foostatin;0",
            "Choice;foostatin;0",
            "Newtix;newtinib;0",
            "Sneezo;birch pollen extract;0",
            "Duomix;foostatin;1",
        ),
        drugcentral=[],
        substances=table(
            "name type display_name",
            "ABAREX;bn;ABARMIN HYDROCHLORIDE",
            "DUOMIX COMPONENT ABARMIN;cn;ABARMIN",
            "DUOMIX COMPONENT FOOSTATIN;cn;FOOSTATIN CALCIUM",
        ),
    )
    rxnorm.join_salts(vocabulary, sources)
    rxnorm.add_rxnorm(vocabulary, synonyms.Names(vocabulary, {"choice"}), sources)
    assert {each.id: (each.code_in("RXNORM"), list(each.names)[:3]) for each in vocabulary.values()} == {
        "MESH:1": ("1", ["Foostatin", "Foostatin Calcium", "Foocor"]),
        "MESH:3": ("3", ["Abarmin", "Abarex"]),
        "MESH:4": (None, ["Potassium"]),
        "MESH:5": (None, ["Potassium Chloride"]),
        "RXNORM:7": ("7", ["Newtinib", "Newtix"]),
        "RXNORM:13": ("13", ["Abarmin/foostatin", "Duomix", "foostatin/abarmin"]),
    }
    assert vocabulary["RXNORM:13"].parents == {"MESH:1", "MESH:3"}


def test_a_vaccines_code_comes_from_the_cdcs_table(tmp_path):
    vocabulary, cvx = vocabulary_of(drug("MESH:1", "Pox Vaccine")), table("cvx short", "07;pox")
    vaccines.add_vaccine_codes(vocabulary, written(tmp_path, "Pox Vaccine;pox"), cvx)
    assert vocabulary["MESH:1"].code_in("CVX") == "07"
    with pytest.raises(ValueError, match="no vaccine called flu"):
        vaccines.add_vaccine_codes(vocabulary, written(tmp_path, "Pox Vaccine;flu"), cvx)


def test_an_icd_code_must_say_what_the_concept_says():
    vocabulary = vocabulary_of(
        concept("MONDO:1", "gout"),
        concept("MONDO:2", "polyp"),
        concept("MESH:3", "Valve Stenosis"),
        concept("MESH:4", "Ache"),
    )
    terms = table(
        "code parent kind term",
        "A01;A;title;Gout",
        "A01.9;A01;title;Gout (articular), unspecified",
        "B02;B;title;Polyp of female genital tract",
        "C03;C;title;Nonrheumatic valve stenosis",
        "D04;D;title;Other symptoms",
    )
    index = table("path code", "Stenosis, stenotic > valve;C03", "Ache;D04")
    sources = icd.Sources(terms, index, table("mondo code", "MONDO:2;ICD10CM:B02"))
    icd.add_icd(vocabulary, synonyms.Names(vocabulary, set()), sources)
    assert [each.code_in("ICD10CM") for each in vocabulary.values()] == ["A01.9", None, "C03", None]


def test_a_later_source_adds_only_names_that_are_free():
    vocabulary = vocabulary_of(concept("MESH:1", "Stroke"), concept("HP:1", "Lacunar stroke"))
    vocabulary["MESH:1"].refused.add("apoplexy")
    names = ["Stroke, Acute", "Lacunar Strokes", "Apoplexy", "CVA", "Attack"]
    rows = table("DescriptorUI TermName IsPermutedTermYN", *(f"1;{name};N" for name in names))
    synonyms.add_entry_terms(vocabulary, synonyms.Names(vocabulary, {"attack"}), rows)
    assert list(vocabulary["MESH:1"].names) == ["Stroke", "Acute Stroke"]


def test_a_laboratory_test_is_added_beside_its_substance():
    vocabulary = vocabulary_of(concept("MESH:1", "Fooglobin", "T116"))
    terms = table(
        "code codelist value synonyms nci_preferred",
        "C1;Laboratory Test Name;Fooglobin;Fooprotein;Fooglobin Measurement",
        "C2;Laboratory Test Name;Fooglobin/Creatinine;;Fooglobin to Creatinine Ratio Measurement",
    )
    synonyms.add_laboratory_tests(vocabulary, synonyms.Names(vocabulary, set()), terms)
    assert [list(each.names) for each in vocabulary.values()][1:] == [
        ["Fooglobin Measurement", "Fooglobin level", "Fooprotein"]
    ]


def test_a_drug_is_under_its_classes_and_not_under_what_it_is_made_from():
    vocabulary = vocabulary_of(
        concept("MESH:D1", "Naphthalenes", "T109"),
        drug("MESH:D2", "Foostatin", ["RXNORM:2"], ["MESH:D1@MSH"]),
        drug("MESH:D3", "Barstatin", ["RXNORM:3"], ["MESH:D2@MSH"]),
        drug("CONCH:foostatin-patch", "Foostatin Patch"),
    )
    hierarchy.separate_derivatives(vocabulary)
    hierarchy.link_products(vocabulary)
    actions = table("DescriptorUI PharmActionUI", "D2;D8", "D2;D9")
    hierarchy.add_drug_classes(vocabulary, actions, table("name type class_id", "barstatin;PA;D8", "foostatin;PA;D7"))
    assert [sorted(each.parents) for each in vocabulary.values()][1:] == [
        ["MESH:D1", "MESH:D8", "MESH:D9"],
        ["MESH:D1", "MESH:D8"],
        ["MESH:D2"],
    ]


def test_a_concept_of_ours_goes_under_its_head():
    names = {"MESH:1": "Colic", "CONCH:a": "Biliary colic", "CONCH:b": "Crying without colic"}
    vocabulary = vocabulary_of(*(concept(*row) for row in names.items()))
    hierarchy.link_by_head(vocabulary)
    assert [each.parents for each in vocabulary.values()] == [set(), {"MESH:1"}, set()]


def test_a_branch_takes_members_in_and_out(tmp_path):
    vocabulary = vocabulary_of(
        concept("MESH:1", "Metabolic disease"),
        concept("MESH:2", "Diabetes", links=["MESH:1@MSH"]),
        concept("MESH:3", "Prediabetes", links=["MESH:2@MSH"]),
        drug("MESH:4", "Statins"),
        drug("MESH:5", "Foostatin"),
    )
    hierarchy.apply_branches(vocabulary, written(tmp_path, "Diabetes;-Prediabetes", "Statins;*statin"), [])
    assert (vocabulary["MESH:3"].links, vocabulary["MESH:3"].suppressed) == (
        {Link("MESH:1", "MSH")},
        {Link("MESH:2", "MSH")},
    )
    assert vocabulary["MESH:5"].links == {Link("MESH:4", "CONCH")}
    with pytest.raises(ValueError, match=r"(?s)\*pril has no member.*Gout is unknown"):
        hierarchy.apply_branches(vocabulary, written(tmp_path, "Statins;*pril", "Diabetes;Gout"), [])
