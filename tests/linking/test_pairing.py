"""The kernel that pairs off words, against a plain statement of what it does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.linking.pairing import MAX_COMPARED, QUALIFIER, STEPS, pair_off
from conch_tools.linking.tables import Tables

KNOWN = "left mild kidney renal cyst cysts pain fever of high low".split()
TEXTS = st.lists(st.sampled_from(KNOWN), min_size=1, max_size=MAX_COMPARED + 2).map(" ".join)


@pytest.fixture(scope="module")
def tables(small_index):
    return Tables(small_index("kidney:T023, gout:T047").index)


def paired(tables, phrase, name, head=0):
    texts, _ = tables.texts(*tables.rows([phrase, name]))
    (pair,) = pair_off(tables.words, texts.words[:1], texts.words[1:], np.array([head]))
    return pair, *(rows[rows > 0] for rows in texts.words)


@given(TEXTS, TEXTS)
def test_each_word_without_a_twin_loses_what_its_likest_lacks(tables, phrase, name):
    pair, ours, theirs = paired(tables, phrase, name)
    words = tables.words
    cosines = words.directions[ours].astype(float) @ words.directions[theirs].T / STEPS**2
    twins = words.keys[ours, None] == words.keys[theirs]
    likeness = cosines.clip(0, 1) * ~twins.any(axis=1, keepdims=True) * ~twins.any(axis=0) + twins
    assert pair["product"] == pytest.approx(words.weights[ours] @ cosines @ words.weights[theirs], rel=1e-4, abs=1e-4)
    for rest, rows, axis in (pair["dropped"], ours, 1), (pair["added"], theirs, 0):
        losses, is_meant = 1 - likeness.max(axis=axis).clip(0, 1), words.flags[rows] & QUALIFIER == 0
        assert rest["count"] == (~twins.any(axis=axis)).sum()
        found = [rest[field] for field in ("total", "most", "weighted", "meant_total")]
        assert found == pytest.approx(
            [losses.sum(), losses.max(), losses @ words.weights[rows], losses @ is_meant], abs=1e-4
        )


@pytest.mark.parametrize(("head", "loss"), [(0, 0), (1, 1)])
def test_the_head_is_reported_apart(tables, head, loss):
    assert paired(tables, "kidney pain", "kidney", head)[0]["dropped"]["of_head"] == loss


def test_letters_tell_a_typo_from_a_look_alike(tables):
    typo, alike = (
        paired(tables, *own)[0] for own in (("furosemdie", "furosemide"), ("pancreatozzomitis", "pancreatitis"))
    )
    assert (typo["has_typo"], typo["has_look_alike"], typo["dropped"]["most"]) == (1, 0, pytest.approx(0.05))
    assert (alike["has_typo"], alike["has_look_alike"], alike["dropped"]["most"] > 0.5) == (0, 1, True)
