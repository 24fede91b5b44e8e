"""The bundled vocabulary's codes and branches. The members and outsiders are model-written."""

import pytest

from conch_tools.text.words import words
from recipes.vocabulary.released import released_ids

BRANCHES = {
    "MESH:D000701": "morphine|Percocet|Norco|Dilaudid|tramadol|fentanyl patch|-naloxone|-papaverine|-dextromethorphan",
    "MESH:D000806": "lisinopril|Altace|enalapril maleate|Zestoretic|Lotrel|-losartan",
    "MESH:D000925": "warfarin|Coumadin|Lovenox|heparin|Eliquis|rivaroxaban|Pradaxa|-aspirin|-abciximab",
    "MESH:D000319": "metoprolol tartrate|Coreg|labetalol|atenolol|nebivolol|sotalol|-albuterol",
    "MESH:D019161": "Lipitor|rosuvastatin calcium|Crestor|pitavastatin|Vytorin|-nystatin|-ezetimibe",
    "MESH:D002121": "Norvasc|diltiazem|verapamil|-pregabalin|-lidocaine|-magnesium sulfate",
    "MESH:D007004": "Glucophage|Lantus|Jardiance|Ozempic|glipizide|Januvia|-chlorhexidine|-topiramate",
    "MESH:D000900": "Keflex|Zosyn|Bactrim|vancomycin|azithromycin|sulfa|-furosemide|-nystatin|-doxorubicin|-sirolimus",
    "MESH:D000894": "Motrin|naproxen sodium|Toradol|Celebrex|-acetaminophen|-Norco|-methotrexate|-mesalamine",
    "MESH:D017367": "Zoloft|Lexapro|paroxetine|-olanzapine|-trazodone",
    "MESH:D008148": "Mevacor|-simvastatin",
    "MESH:D006973": "essential hypertension|hypertensive urgency|-glaucoma|-pulmonary hypertension",
    "MESH:D003920": "type 2 diabetes|gestational diabetes|diabetic ketoacidosis|-prediabetes|-diabetes insipidus",
    "MESH:D020521": "ischemic stroke|lacunar stroke|cerebral infarction|-transient ischemic attack",
    "MESH:D003704": "Alzheimer disease|vascular dementia|Lewy body dementia|-Tay-Sachs disease",
    "MESH:D003324": "myocardial infarction|unstable angina|three-vessel disease|-cardiogenic shock",
    "MESH:D029424": "emphysema|chronic bronchitis|-bronchiectasis|-subcutaneous emphysema",
    "MESH:D014552": "pyelonephritis|cystitis|recurrent urinary tract infections|-interstitial cystitis|-bacteriuria",
    "MESH:D015212": "Crohn disease|ulcerative colitis|-ischemic colitis",
    "CONCH:knee-surgery": "knee replacement|meniscectomy|-hip replacement",
}


def labelled(index, name):
    concepts = {own.concept.number: own.concept for own in index.named(words(name)) if own.concept.label}
    assert concepts, name
    return list(concepts.values())


@pytest.mark.parametrize("root", BRANCHES)
def test_a_branch_has_its_members_and_no_outsider(bundled, root):
    branch, names = bundled.branches([root], "test"), BRANCHES[root].split("|")
    kept = [name for name in names if any(own.number in branch for own in labelled(bundled, name.lstrip("-")))]
    assert kept == [name for name in names if not name.startswith("-")]


@pytest.mark.parametrize(
    ("name", "system", "codes"),
    [
        ("hypertension", "ICD10CM", ["I10"]),
        ("aortic stenosis", "ICD10CM", ["I35.0"]),
        ("septic shock", "ICD10CM", ["R65.21"]),
        ("polyp", "ICD10CM", []),
        ("urinary tract infection", "UMLS", ["C0042029"]),
        ("urinary tract infection", "HPO", []),
        ("Glucophage", "RXNORM", ["6809"]),
        ("aspirin", "RXNORM", ["1191"]),
        ("Percocet", "RXNORM", ["214183"]),
        ("Boostrix", "CVX", ["115"]),
    ],
)
def test_a_concept_has_only_its_own_codes(bundled, name, system, codes):
    (concept,) = labelled(bundled, name)
    assert [code.partition(":")[2] for code in concept.codes if code.startswith(f"{system}:")] == codes


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("scarring", ["MESH:D002921", "HP:0100699"]),
        ("systolic murmur", ["MESH:D054160", "HP:0031664"]),
    ],
)
def test_an_hpo_term_and_its_equal_in_other_words_are_one_concept(bundled, name, ids):
    (concept,) = labelled(bundled, name)
    assert [bundled.with_id_or_code(own) for own in ids] == [[concept]] * 2


def test_every_released_id_leads_to_one_concept(bundled):
    ids = {bundled.concept(number).id for number in range(len(bundled))}
    joined = sorted(set(released_ids()) - ids - {"CONCH:complaint"})  # an everyday word, so it was in no index
    assert {old: len(bundled.with_id_or_code(old)) for old in joined if len(bundled.with_id_or_code(old)) != 1} == {}


def test_substance_use_is_social_and_its_disorders_are_problems(bundled):
    names = "smokes|former smoker|never smoker|vaping|drinks|EtOH|cannabis|cocaine|illicit drug use|alcohol abuse"
    assert [labelled(bundled, name)[0].label for name in names.split("|")] == ["social"] * 9 + ["problem"]
