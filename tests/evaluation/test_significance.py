"""conch-score --against. All notes here are invented."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from conch_tools.evaluation.significance import wilcoxon


def write_bio(sh, name, tags, sentences_a_note=1):
    """A sentence for each tag."""
    starts = ["-DOCSTART-\n\n" * (n % sentences_a_note == 0) for n in range(len(tags))]
    sh.write(name, "".join(f"{start}Has O\ngout {tag}\n. O\n\n" for start, tag in zip(starts, tags, strict=True)))


def against(sh, ours, other, sentences_a_note=1):
    """Each system is given as whether it finds each sentence's mention."""
    for name, hits in ("gold", [True] * len(ours)), ("ours", ours), ("other", other):
        write_bio(sh, name, ["B-problem" if hit else "O" for hit in hits], sentences_a_note)
    result = json.loads(sh("conch-score gold ours --against other --json").stdout)
    return result["exact"]["micro"]["f1"], result["against"]


@given(st.lists(st.integers(-6, 6), min_size=10, max_size=60).filter(any))
def test_wilcoxon_agrees_with_scipy(differences):
    wanted = stats.wilcoxon(differences, method="approx").pvalue
    assert wilcoxon(np.array(differences, float)) == pytest.approx(wanted)


def test_the_interval_agrees_with_scipys_paired_bootstrap(sh):
    ours, other = np.arange(200) >= 20, (np.arange(200) >= 60) | (np.arange(200) < 10)
    f, found = against(sh, ours, other)

    def gain(first, second, axis):
        recalls = first.mean(axis), second.mean(axis)
        return np.subtract(*(2 * recall / (1 + recall) for recall in recalls))

    wanted = stats.bootstrap((ours, other), gain, paired=True, method="percentile", random_state=0)
    assert found["interval"] == pytest.approx(wanted.confidence_interval, abs=0.004)
    assert (f, found["other_f1"], found["difference"]) == pytest.approx((18 / 19, 6 / 7, 18 / 19 - 6 / 7))
    assert found["bootstrap_p"] < 0.001
    assert found["wilcoxon_p"] < 0.001


def test_a_system_does_not_differ_from_itself(sh):
    _, found = against(sh, [True, False] * 10, [True, False] * 10)
    assert (found["interval"], found["bootstrap_p"], found["wilcoxon_p"]) == ([0, 0], 1, 1)


def test_a_gain_in_one_note_is_no_proof(sh):
    _, found = against(sh, [True] * 200, [False] * 10 + [True] * 190, sentences_a_note=10)
    assert (found["resampled"], found["interval"][0]) == ("notes", 0)
    assert found["bootstrap_p"] > 0.5


def test_with_few_notes_sentences_are_resampled(sh):
    _, found = against(sh, [False] * 30 + [True] * 30, [True] * 60, sentences_a_note=60)
    assert found["resampled"] == "sentences"
    assert found["interval"][0] < found["difference"] < found["interval"][1] < 0
    table = sh("cat other | conch-score gold ours --against -").stdout
    assert "against the other's exact micro F of 1.0000: -0.3333" in table


def test_stdin_is_read_once(sh):
    assert "only one of" in sh.error("conch-score gold --against -", status=2)
