from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.mentions.decoding import BEGIN, CAUTION, END, INSIDE, OUTSIDE, SINGLE, TAGS, decode, encode


def layouts(allowed, parted, first=0):
    """Every way to place mentions, as lists of first token, stop and role."""
    if first == len(allowed):
        yield []
        return
    yield from layouts(allowed, parted, first + 1)
    for stop, role in product(range(first + 1, len(allowed) + 1), range(4)):
        if allowed[first:stop].all() and not parted[first + 1 : stop].any():
            yield from ([(first, stop, role), *rest] for rest in layouts(allowed, parted, stop))


@given(st.integers(0, 4), st.integers(0, 10_000))
def test_the_best_legal_mentions_are_those_that_enumeration_finds(length, seed):
    random = np.random.default_rng(seed)
    scores = random.uniform(0, 2.9, (TAGS, length)).astype(np.float32)  # so no token is clearly outside
    allowed, parted = random.random(length) < 0.85, random.random(length) < 0.2

    def total(mentions):
        tags = encode(length, *np.array(mentions, int).reshape(-1, 3).T)
        return scores[tags, np.arange(length)].sum() - CAUTION * len(mentions)

    found = decode(scores, allowed, parted)
    assert list(zip(*found[:3], strict=True)) == max(layouts(allowed, parted), key=total)


def test_confidence_is_the_probability_of_the_least_sure_tag():
    chances = np.full((TAGS, 6), 1e-9, np.float32)
    tags, sure = [BEGIN, INSIDE, END, OUTSIDE, SINGLE + 2, OUTSIDE], np.array([0.9, 0.7, 0.8, 0.6, 0.95, 0.99])
    chances[SINGLE + 3] = 1 - sure
    chances[tags, range(6)] = sure
    found = decode(np.log(chances), np.ones(6, bool), np.zeros(6, bool))
    assert [own.tolist() for own in found[:3]] == [[0, 4], [3, 5], [0, 2]]
    assert found.confidence == pytest.approx([0.7, 0.95])
