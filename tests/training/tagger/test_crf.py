"""The CRF against the enumeration of every valid sequence of tags."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from conch_tools.training.tagger.crf import Crf, Segment, allowed_transitions, segments_of, tags_of

LABELS = 2
TAGS = 4 * LABELS + 1


def segmentations(length, start=0):
    """Every set of segments that do not overlap. It knows nothing of BIOES."""
    if start == length:
        yield []
        return
    yield from segmentations(length, start + 1)
    for end, label in product(range(start + 1, length + 1), range(LABELS)):
        yield from ([Segment(start, end, label), *rest] for rest in segmentations(length, end))


def path_scores(scores, transitions, candidates):
    tags = torch.tensor(np.array([tags_of(segments, len(scores)) for segments in candidates]))
    path = torch.nn.functional.pad(tags, (1, 1), value=TAGS)
    return scores[torch.arange(len(scores)), tags].sum(dim=1) + transitions[path[:, :-1], path[:, 1:]].sum(dim=1)


def random_crf(seed, lengths, spread):
    torch.manual_seed(seed)
    crf = Crf(LABELS).double()
    crf.transitions.data.normal_()
    return crf, (spread * torch.randn(max(lengths), len(lengths), TAGS, dtype=torch.float64)).requires_grad_()


batches = given(st.integers(0, 999), st.lists(st.integers(1, 4), min_size=1, max_size=4), st.sampled_from([0.1, 3, 25]))


def test_the_allowed_paths_are_just_the_segmentations():
    allowed = allowed_transitions(LABELS)
    paths = {
        tags for tags in product(range(TAGS), repeat=4) if all(allowed[move] for move in pairwise([TAGS, *tags, TAGS]))
    }
    assert paths == {tuple(tags_of(segments, 4)) for segments in segmentations(4)}
    assert all(segments_of(tags_of(segments, 4)) == segments for segments in segmentations(4))


@settings(max_examples=40)
@batches
def test_the_loss_and_its_gradients(seed, lengths, spread):
    crf, scores = random_crf(seed, lengths, spread)
    gold, wanted = [], 0
    for column, length in enumerate(lengths):
        candidates = list(segmentations(length))
        chosen = (seed + column) % len(candidates)
        gold.append(tags_of(candidates[chosen], length))
        wanted -= path_scores(scores[:length, column], crf.transitions, candidates).log_softmax(dim=0)[chosen]
    loss = crf.loss(scores, gold)
    torch.testing.assert_close(loss, wanted)
    inputs = scores, crf.transitions
    torch.testing.assert_close(torch.autograd.grad(3 * loss, inputs), torch.autograd.grad(3 * wanted, inputs))


@settings(max_examples=40)
@batches
def test_the_best_segments_and_their_probabilities(seed, lengths, spread):
    crf, scores = random_crf(seed, lengths, spread)
    for column, found in enumerate(crf.decode(scores, np.array(lengths))):
        candidates = list(segmentations(lengths[column]))
        chances = path_scores(scores[: lengths[column], column], crf.transitions, candidates).softmax(dim=0).detach()
        best = candidates[chances.argmax()]
        assert list(found) == best
        assert found == pytest.approx({own: float(chances[[own in c for c in candidates]].sum()) for own in best})


def test_a_long_sentence_with_extreme_scores_stays_finite():
    crf, scores = random_crf(0, [1000, 3], spread=500)
    loss = crf.loss(scores, [np.zeros(1000, int), np.zeros(3, int)])
    loss.backward()
    assert all(tensor.isfinite().all() for tensor in (loss, scores.grad, crf.transitions.grad))
    assert all(0 <= chance <= 1 + 1e-9 for chance in crf.decode(scores, np.array([1000, 3]))[0].values())
