"""The bundled tables, on words alone. Each row fails when the rule in its comment is taken out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conch_tools import data
from conch_tools.linking.coding.diagnoses import diagnoses
from conch_tools.linking.coding.drugs import drugs
from conch_tools.linking.coding.labs import labs
from conch_tools.linking.coding.tables import FOLDER, NO_CODE, wordings
from conch_tools.text.words import words
from recipes.codes.usual import compile_usual


def code_of(matcher, phrase):
    (match,) = matcher.matches([tuple(phrase)])
    return match.code


def coded(matcher, phrase):
    code = code_of(matcher, words(phrase))
    return code and code.code.partition(":")[2]


@pytest.mark.parametrize(
    ("phrase", "code"),
    [
        ("hypertension", "I10"),  # the index's default
        ("aortic stenosis", "I35.0"),
        ("septic shock", "R65.21"),
        ("pain in the left knee", "M25.562"),  # any order
        ("renal calculi", "N20.0"),  # any form
        ("hyper-tension", "I10"),
        ("stenosis of the aorta", "Q25.1"),  # the form of a word settles a tie with aortic stenosis
        ("a large left pleural effusion", "J90"),  # modifiers
        ("R calf pain", "M79.661"),  # an implied site
        ("toe pain", "M79.676"),  # the narrowest site
        ("aortic valve stenosis", "I35.0"),  # a literal entry's optional word
        ("chronic left shoulder pain", "M25.512"),  # a site outweighs acuity
        ("right leg pain", "M79.604"),  # a sibling with a side
        ("skin tear of the right forearm", "S51.811A"),  # a side after `without foreign body`
        ("bilateral knee pain", "M25.569"),
        ("osteoarthritis of both knees", "M17.0"),
        ("acute osteomyelitis of the left foot", "M86.172"),  # from an unspecified site
        ("acute on chronic diastolic heart failure", "I50.33"),
        ("chronic kidney disease stage IV", "N18.4"),
        ("chronic kidney disease 3b", "N18.32"),
        ("a 2 cm sacral pressure ulcer", "L89.159"),  # a size is no stage
        ("sacral pressure ulcer stage 2", "L89.152"),
        ("left clavicle fracture", "S42.002A"),  # the seventh character
        ("open fracture of the left clavicle", "S42.002B"),
        ("concussion", "S06.0XAA"),
        ("migraine with aura", "G43.109"),
        ("migraine without aura", "G43.009"),
        ("hepatitis A", "B15.9"),
        ("adenocarcinoma of the cecum", "C18.0"),  # the neoplasm table
        ("liver metastases", "C78.7"),
        ("metastatic prostate cancer", "C61"),
        ("left adrenal adenoma", "D35.02"),
        ("bladder tumor", "D49.4"),
        ("lung cancer with brain metastases", "C34.90"),  # the head's own site
        ("heart attack", "I21.9"),  # a rewording
        ("inguinal lymphadenopathy", "R59.0"),  # any site
        ("elevated procalcitonin", "R79.89"),
        ("hacking cough", "R05.9"),  # a word left over
        ("IgA nephropathy", "N02.B9"),
        ("zorbic nephropathy", None),
        ("supracondylar fracture", None),  # of the humerus or the femur
        ("polyp", None),
        ("symptoms", None),
        ("periportal abscess", None),  # a vague head
        ("asthma bracelet", None),  # another head
        ("xylazine anaphylaxis", None),  # a chapter in which every word must fit
        ("fetal hypoglycemia", None),  # a decisive word
        ("psoriatic scleritis", None),  # a second disease
        ("left kidney", None),
    ],
)
def test_a_problem(phrase, code):
    assert coded(diagnoses(), phrase) == code


def test_a_name_is_the_title_with_the_seventh_character():
    name = code_of(diagnoses(), ["left", "ankle", "sprain"]).name
    assert name == "Sprain of unspecified ligament of left ankle, initial encounter"


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("her metformin", "metformin"),
        ("Toprol XL", "metoprolol"),
        ("losartan potassium", "losartan"),
        ("Lipitor calcium", "atorvastatin"),
        ("potassium chloride", "potassium chloride"),
        ("Eliquis", "apixaban"),  # the 2025 files lack ingredients that start with A
        ("salbutamol inhaler", "albuterol"),
        ("Percocet 5/325", "acetaminophen / oxycodone"),
        ("lisinopril-hydrochlorothiazide", "hydrochlorothiazide / lisinopril"),
        ("low-dose warfarin", "warfarin"),
        ("heparin drip", "heparin"),
        ("NPH insulin", "insulin isophane"),
        ("a flu shot", "influenza, unspecified formulation"),
        ("hepatitis A vaccination", "hep a, unspecified formulation"),
        ("DTaP-IPV", "dtap-ipv"),
        ("Shingrix", "zoster recombinant"),
        ("Claritin-D", "loratadine / pseudoephedrine"),
        ("metformin and warfarin", None),  # two drugs, which are no combination
        ("calcium channel blocker", None),
        ("anti-thrombin", None),
        ("exercise program", None),  # a brand that is an everyday word
        ("silk", None),
        ("CTAB", None),
    ],
)
def test_a_drug_or_vaccine(phrase, name):
    code = code_of(drugs(), words(phrase))
    assert (code and code.name.lower()) == name


@pytest.mark.parametrize(
    ("phrase", "code"),
    [
        ("her serum potassium level", "2823-3"),
        ("urine sodium", "2955-3"),
        ("Sodium, urinary", "2955-3"),
        ("fasting blood sugar", "1558-6"),
        ("white blood cell count", "6690-2"),
        ("AnionGap", "33037-3"),
        ("BILITOT", "1975-2"),  # a small word run on
        ("LDLCALC", "13457-7"),
        ("LABALBU", "1751-7"),
        ("pulse", "8867-4"),
        ("pulses", None),
        ("blood cultures", "600-7"),
        ("cultures", None),
        ("pleural fluid glucose", "2346-5"),  # from LOINC's own table
        ("clozapine level", "6896-5"),
        ("drain creatinine", None),  # an unknown specimen
        ("chest x-ray", None),
        ("the last repeat fasting morning serum potassium level", "2823-3"),  # any number of plain words
    ],
)
def test_a_lab_or_vital_sign(phrase, code):
    assert coded(labs(), phrase) == code


def test_the_compiled_wordings_are_those_of_the_text_tables(tmp_path):
    compile_usual(tmp_path)
    same = [made.read_bytes() == (FOLDER / made.name).read_bytes() for made in tmp_path.iterdir()]
    assert same == [True] * 3, "run python -m recipes.codes.usual"


def test_each_usual_diagnosis_is_reached_under_its_title():
    for phrase, (code, title) in wordings("usual-diagnoses.tsv"):
        found = code_of(diagnoses(), phrase)
        if code == NO_CODE:
            assert found is None, phrase
        else:
            assert found.code.startswith(f"ICD10CM:{code}"), phrase
            assert found.code != f"ICD10CM:{code}" or found.name == title


def test_each_usual_test_and_drug_is_reached():
    for phrase, (code, _) in wordings("usual-tests.tsv"):
        assert (coded(labs(), " ".join(phrase)) or NO_CODE) == code, phrase
    for phrase, (ingredients,) in wordings("drug-names.tsv"):
        assert (code_of(drugs(), phrase) is None) == (ingredients == NO_CODE), phrase


WORDS = sorted(
    {word for _, listed in data.rows("codes/words.tsv") for word in listed.split()} | {"2", "3a", "é", "ﾞ", "x2"}
)


@given(st.lists(st.sampled_from(WORDS), max_size=40))
def test_any_words_give_a_billable_code_or_none(phrase):
    for matcher in drugs(), labs():
        code_of(matcher, phrase)
    if code := code_of(diagnoses(), phrase):
        assert diagnoses().billable(code.code.partition(":")[2]).code[:15] == code.code[:15]


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=6).map(tuple), max_size=8))
def test_a_match_does_not_depend_on_the_batch(phrases):
    for matcher in diagnoses(), drugs(), labs():
        assert matcher.matches(phrases) == [match for phrase in phrases for match in matcher.matches([phrase])]


REWORDED = [" ".join(old) for old, _ in wordings("rewordings.tsv")]
RULED = ["a", "the", "of", "no", "with", "2", "cm", "stage", "non", "displaced", "fracture", "ulcer", "zorb"]


@given(st.lists(st.sampled_from(REWORDED) | st.sampled_from(RULED), max_size=3))
def test_numbering_word_by_word_skips_no_rule(parts):
    phrase, table = tuple(" ".join(parts).split()), diagnoses()
    assert [n for n in table._numbers(phrase) if n >= 0] == list(map(table._number, table.terms(phrase)))


@pytest.mark.parametrize(
    ("heading", "code"),
    [
        ("M25.56", "M25.562"),
        ("S42.009D", "S42.002A"),
        ("M25.5", "M25.50"),
        ("M25.5X9", None),
        ("ZZZ", None),
        ("", None),
    ],
)
def test_a_concepts_code_is_completed(heading, code):
    found = diagnoses().billable(heading, ("left",))
    assert (found and found.code) == (code and f"ICD10CM:{code}")
