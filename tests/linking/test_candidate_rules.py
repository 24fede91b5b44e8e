"""Each rule that chooses among candidates, alone on an index of a few names. All sentences are invented."""

import pytest

from conch_tools.index.semantic_types import DEFAULT_LABELS
from conch_tools.linking.spelling import contradicts

LABELLED = ("text", "label")


@pytest.mark.parametrize(
    ("name", "harmless", "contradicting"),
    [
        ("acute renal failure", "sudden renal failure", "chronic renal failure"),
        ("type 1 renal failure", "type i renal failure", "type 2 renal failure"),
        ("failure with edema", "failure plus edema", "failure without edema"),
    ],
)
def test_a_near_name_that_says_something_else_is_no_link(small_index, name, harmless, contradicting):
    alike = "acute sudden chronic, 1 2 i, with plus without"
    linked = small_index(f"{name}:T047, gout:T047", alike)
    assert linked(f"[{harmless}]", fields=["name"]) == [(name,)]
    assert linked(f"[{contradicting}]", fields=["name"]) != [(name,)]


def test_a_negating_prefix_contradicts():
    assert contradicts(["irregular", "rhythm"], ["regular", "rhythm"])
    assert not contradicts(["steady", "rhythm"], ["regular", "rhythm"])


def test_each_word_of_a_near_name_needs_its_like_in_the_phrase(small_index):
    linked = small_index("big old dry renal cyst:T047", "renal kidney, hepatic, bony, oral, nasal, optic")
    assert linked("[big old dry kidney cyst]") == [("big old dry kidney cyst", "big old dry renal cyst")]
    for other in ("hepatic", "bony", "oral", "nasal", "optic"):
        assert linked(f"[big old dry {other} cyst]") == []


def test_words_that_only_look_alike_are_two_words(small_index):
    linked = small_index("ileum ulcer:T047", "ileum ilium gut")
    assert linked("[gut ulcer]") == [("gut ulcer", "ileum ulcer")]
    assert small_index("perineal ulcer:T047", "perineal periapical")("[periapical ulcer]") == []


def test_an_acronym_is_never_a_near_name(small_index):
    assert small_index("Flu:T047", "flu grippe")("[grippe]") == [("grippe", "Flu")]
    assert small_index("FLU:T047", "flu grippe")("[grippe]") == []


@pytest.fixture(scope="module")
def linked(small_index):
    names = "pain:T184, chest:T029, neck:T029, back:T029, fear of water:T048, fear:T184, furosemide:T121, troponin:T059"
    names += ", nausea:T184, vomiting:T184, nausea and vomiting:T184, obese:T047, CAP:T191, glasses:T074, glass:T167"
    return small_index(names + ", discharge:T184, date of discharge:T079, back pain:T184")


def test_a_misspelling_matches_by_its_letters(linked):
    assert linked("[furosemdie]", fields=["name", "match"]) == [("furosemide", "vector")]


def test_a_join_stays_whole_for_a_name_or_a_body_part(linked):
    assert linked("[fear] of [water]", "[fear of water]") == [("fear of water", "fear of water")]
    assert linked("[pain] in [the chest]", "[pain in the chest]") == [("pain in the chest", "pain")]
    assert linked("[pain] in [the morning]", "[pain in the morning]") == [("pain", "pain")]
    assert linked("[pain] with [chest]", "[pain with chest]") == [("pain", "pain")]


def test_a_name_may_have_an_article_after_its_preposition(linked):
    assert linked("[fear] of [the water]", "[fear of the water]") == [("fear of the water", "fear of water")]


def test_two_problems_stay_two_though_a_name_pairs_them(linked):
    assert len(linked("[nausea] and [vomiting]", "[nausea and vomiting]")) == 2


def test_two_sites_share_their_head(linked):
    assert linked("[neck] and [back pain]", "[neck and back pain]") == [("neck and back pain", "back pain")]


def test_a_problem_before_and_is_no_modifier(linked):
    assert linked("[obese and severe pain]", fields=["text"]) == [("severe pain",)]


def test_a_longer_name_without_a_label_hides_the_name_inside_it(linked):
    assert linked("[date] of [discharge]") == [("discharge", "discharge")]
    assert linked("[date] of [discharge]", "[date of discharge]") == []


def test_a_drug_is_only_its_name_and_a_problem_the_whole_phrase(linked):
    assert linked("[his oral furosemide] for [his bad pain]", fields=["text"]) == [("furosemide",), ("his bad pain",)]


def test_an_abnormal_test_is_a_problem(linked):
    assert linked("[a troponin], [an elevated troponin]", fields=["label"]) == [("test",), ("problem",)]


def test_a_drugs_level_is_a_test(linked):
    assert linked("[a furosemide trough]", fields=["label", "name"]) == [("test", "furosemide")]


def test_a_name_in_an_institution_is_no_mention(linked):
    assert linked("[the furosemide clinic]") == []
    assert linked("[the furosemide dose]", fields=["name"]) == [("furosemide",)]


def test_an_acronym_needs_its_capitals(linked):
    assert linked("[CAP], [cap]") == [("CAP", "CAP")]


def test_the_same_spelling_outranks_a_plural(linked):
    assert linked("[glasses], [glass]") == [("glasses", "glasses")]


@pytest.mark.parametrize(("after", "label"), [("500 mg", "treatment"), ("500 milligrams", "treatment"), ("9", "test")])
def test_a_dose_in_any_spelling_is_no_result(small_index, after, label):
    linked = small_index("calcium:T121, calcium:T059", alike="")
    assert linked(f"[calcium] {after}", fields=["label"]) == [(label,)]


def test_renaming_the_labels_changes_nothing_else(small_index):
    names = "troponin:T059, digoxin:T121, nausea:T184, vomiting:T184, nausea and vomiting:T184"
    renamed = small_index(names, label_map={kind: label.upper() + "S" for kind, label in DEFAULT_LABELS.items()})
    note = "[an elevated troponin], [a digoxin level], [nausea] and [vomiting], [a rash|problem]"
    versions = note, "an elevated troponin, a digoxin level, [nausea and vomiting], a rash"
    usual = small_index(names)(*versions, fields=LABELLED)
    assert len(usual) == 5
    assert renamed(*versions, fields=["text", "role"]) == usual
    assert renamed(*versions, fields=LABELLED) == [(text, label.upper() + "S") for text, label in usual]
