"""With --all, a name for the phrase in plainer words. The names and phrases are invented."""

import pytest

from conch_tools.linking.rank import REWORDED

PROBLEMS = (
    "asthma|leukopenia|nephrotic syndrome|K syndrome|kidney disease|liver disease|drug induced liver disease"
    "|hereditary disease|hearing disorder"
)


@pytest.fixture(scope="module")
def linked(small_index):
    """No two words are alike, so the ranker is sure only of a name that is inside the phrase."""
    return small_index(", ".join(f"{name}:T047" for name in PROBLEMS.split("|")) + ", aspirin:T121", "x1 x2")


def reworded(linked, phrase, **settings):
    found = linked(f"[{phrase}]", fields=["name", "score"], **{"keep_all": True} | settings)
    return next((name for name, score in found if score == REWORDED), None)


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("asthmatic", "asthma"),
        ("leukopenic", "leukopenia"),
        ("nephrotic", "nephrotic syndrome"),
        ("K", None),
        ("renal damage", "kidney disease"),
        ("severe renal damage", "kidney disease"),
        ("damage to the kidneys", "kidney disease"),
        ("ototoxic", "hearing disorder"),
        ("hepatotoxicity", "drug induced liver disease"),
        ("hepatic dysfunction", "liver disease"),
        ("an autosomal dominant condition", "hereditary disease"),
        ("renal hepatic damage", None),
        ("renal biopsy", None),
    ],
)
@pytest.mark.parametrize("label", ["", "|problem"])
def test_all_links_to_a_name_in_plainer_words(linked, phrase, name, label):
    assert reworded(linked, phrase + label) == name


def test_a_rewording_needs_all_and_keeps_to_the_label_and_the_filters(linked):
    assert reworded(linked, "renal damage|problem", keep_all=False) is None
    assert reworded(linked, "renal damage|test") is None
    assert reworded(linked, "renal damage|problem", types=["T121"]) is None


def test_a_sure_link_stands(small_index):
    linked = small_index("kidney disease:T047, renal damage:T047, gout:T047")
    assert linked("[severe renal damage]", fields=["name"], keep_all=True) == [("renal damage",)]


def test_top_lists_a_reworded_concept_once(linked):
    ((candidates,),) = linked("[renal damage|problem]", fields=["candidates"], keep_all=True, top=12)
    names = [own["name"] for own in candidates]
    assert (names[0], names.count("kidney disease")) == ("kidney disease", 1)
