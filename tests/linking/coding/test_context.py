import pytest

from conch_tools.linking.coding.context import words_beside


def beside(marked, role, **fields):
    before, text, after = marked.replace("]", "[").split("[")
    place = {"start": 10 + len(before), "end": 10 + len(before + text), "sentence_start": 10}
    return " ".join(words_beside({"text": text, "sentence": before + text + after, **place, **fields}, role))


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("[CKD] stage 3b was stable", "stage 3b"),
        ("Has stage IV [CKD] too", "stage iv"),
        ("[CKD] 4, on lisinopril", "4"),
        ("[CKD 3]a", "3a"),
        ("[Major depression], recurrent, moderate", "recurrent moderate"),
        ("[Hip fracture] (left) with pain", "left"),
        ("[BPH] with LUTS", "with luts"),
        ("[BPH] with fever", ""),
        ("[knee pain], left ankle swelling", ""),
        ("[diabetes] 1 year ago", ""),
        ("[fever] 2.5 days", ""),
    ],
)
def test_a_problem_takes_its_qualifiers(marked, words):
    assert beside(marked, "problem") == words


@pytest.mark.parametrize(
    ("marked", "specimen"),
    [
        ("UA: pH 6, [glucose] 100", "urine"),
        ("Urinalysis showed large blood and 20 [WBC]", "urine"),
        ("UA negative for nitrite, [WBC] 3", "urine"),
        ("UA negative, [WBC] 12", ""),
        ("UA: no blood; [glucose] 140", ""),
        ("UA: no blood, CBC with [WBC] 12", ""),
        ("UA: no blood, [creatinine] 1.2", ""),
        ("[Protein], urine  30", "urine"),
        ("Na 140, [glucose], urine sodium and urea", ""),
        ("[Protein]  2+", "urine"),
        ("[RBC]  20 /HPF", "urine"),
        ("CSF showed [protein] 90", "csf"),
        ("ABG 7.31, [pCO2] 55", "arterial"),
        ("ABG 7.31, [glucose] 55", ""),
        ("ASCITES [WBC] 250", "peritoneal"),
        ("2150-01-02 03:10PM ASCITES WBC-250* RBC-90* [Polys]-12", "peritoneal"),
        ("PLEURAL TotProt-2.1 [Creat]-1.0", "pleural"),
        ("Pleural: RBC 900, [lymphocytes] 70%", "pleural"),
        ("CSF [WBC count] 3", "csf"),
        ("URINE Osmolal-300 [Na]-20", "urine"),
        ("OTHER BODY FLUID [WBC]-40", "fluid"),
        ("BLOOD [WBC]-7.1", ""),
        ("PLEURAL EFFUSION: smaller, [WBC] 12", ""),
        ("Ascites: improving, [WBC] 12", ""),
        ("Urine output 300, [Cr]-1.2", ""),
    ],
)
def test_a_test_takes_its_specimen(marked, specimen):
    assert beside(marked, "test") == specimen


def test_a_heading_gives_the_specimen():
    assert beside("[WBC] 20", "test", lead_in="Results\nURINALYSIS") == "urine"
