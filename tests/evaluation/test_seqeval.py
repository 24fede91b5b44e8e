import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import precision_recall_fscore_support

from conch_tools.evaluation.comparison import compare
from conch_tools.evaluation.rules import Rules
from conch_tools.evaluation.scores import score_comparison
from conch_tools.formats.alignment import GoldPlacer
from conch_tools.formats.bio import read_bio

TAGS = st.sampled_from(["O", *(f"{prefix}-{label}" for prefix in "BIES" for label in ("test", "lab-test"))])
SENTENCES = st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=4)


def notes(sentences):
    return list(read_bio([line for tags in sentences for line in [*(f"word {tag}" for tag in tags), ""]], "tags"))


@pytest.mark.filterwarnings("ignore")
@given(SENTENCES)
def test_exact_scores_agree_with_seqeval(sentences):
    wanted, found = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    gold = notes(wanted)
    exact = score_comparison(compare(gold, GoldPlacer(gold).spans(notes(found)), Rules())).exact
    for average in ("micro", "macro") if exact.labels else ("micro",):
        ours = getattr(exact, average)
        theirs = precision_recall_fscore_support(wanted, found, average=average, zero_division=0)
        assert (ours.precision, ours.recall, ours.f1) == pytest.approx(theirs[:3])
