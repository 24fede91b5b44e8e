"""The bundled shorthand and the cues to its senses, through the default pipe. All notes here are invented."""

import pytest

EXPANSIONS = {
    "Takes metformin ER 500 mg daily.": ["metformin extended release"],
    "Takes Adderall XR 20 mg daily.": ["Adderall XR"],
    "Knee XR showed nothing.": ["Knee x-ray"],
    "Chest PT twice daily.": ["Chest physical therapy"],
    "Has hep B.": ["hepatitis B"],
    "Continue HEP.": ["home exercise program"],
    "Denies cp/ha.": ["chest pain", "headache"],
    "Lungs: CTAB.": [],
    "CTAB": [],
    "NKDA.": ["no known drug allergies"],
    "It was a stroke of luck.": [],
    "It felt like an electric shock down his arm.": [],
    "He is in septic shock.": [None],
}


@pytest.fixture(scope="module")
def found(mentions):
    return mentions(list(EXPANSIONS))


@pytest.mark.parametrize("note", EXPANSIONS)
def test_shorthand_is_read_by_its_sentence(found, note):
    assert [span.get("expansion") for span in found[note]] == EXPANSIONS[note]
