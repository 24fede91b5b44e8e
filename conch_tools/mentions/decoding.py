"""From the network's scores for each token's tag to mentions, by Viterbi over the legal sequences of tags.

Tags are BIOES: a token is outside every mention, or it begins one, is inside it, ends it, or is a single-token one.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from conch_tools.schema import ROLES
from conch_tools.storage.matrices import Array, Floats, ranges

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = range(1, 4 * len(ROLES) + 1, len(ROLES))  # add a role's number to get a tag
TAGS = SINGLE + len(ROLES)
CAUTION = 1.5  # log odds against each mention, since a wrong row is worse than none
_CLEARLY_OUTSIDE = 3.0  # a lead in log odds. Such tokens are not searched, which leaves short runs to decode
_TAGS_OF = {place: slice(place, place + len(ROLES)) for place in (BEGIN, INSIDE, END, SINGLE)}
# Between two tokens, the state is 0 if no mention is open, and else one more than the open mention's role.
_STATE_BEFORE = np.array([(tag - 1) % len(ROLES) + 1 if INSIDE <= tag < SINGLE else 0 for tag in range(TAGS)])
_CLOSING_TAGS = np.array([OUTSIDE, *range(END, TAGS)])  # which lead to state 0


class Decoded(NamedTuple):
    first: Array
    stop: Array
    role: Array  # positions in ROLES
    confidence: Array  # the probability of the mention's least sure tag

    def where(self, chosen: Array) -> "Decoded":
        return Decoded._make(own[chosen] for own in self)


def decode(scores: Floats, allowed: Array, parted: Array) -> Decoded:
    """`scores` has a row for each tag and a column for each token. A mention holds only `allowed` tokens, and never
    goes on into a token that is `parted` from the one before."""
    tokens = np.flatnonzero(allowed & (scores[1:].max(axis=0) + _CLEARLY_OUTSIDE > scores[OUTSIDE]))
    run_starts = np.flatnonzero((np.diff(tokens, prepend=-2) > 1) | parted[tokens])
    scores = scores.take(tokens, axis=1)  # few enough to stay in the processor's cache
    inside, tags = _viterbi(scores, run_starts, np.diff(run_starts, append=len(tokens)))
    tokens, own = tokens[inside], scores.take(inside, axis=1)
    odds = np.exp(own - own.max(axis=0))
    chances = odds[tags, np.arange(len(tags))] / sum(odds)
    first, last = np.flatnonzero(_STATE_BEFORE[tags] == 0), np.flatnonzero(tags >= END)
    return Decoded(tokens[first], tokens[last] + 1, (tags[first] - 1) % len(ROLES), np.minimum.reduceat(chances, first))


def _viterbi(scores: Floats, starts: Array, sizes: Array) -> tuple[Array, Array]:
    """The tokens that lie in mentions, with their tags, by the best legal path through each run of tokens.

    All runs take each step together. With the longest first, those that reach a step are a slice.
    """
    starts = starts[np.argsort(-sizes)]
    counts = len(sizes) - np.cumsum(np.bincount(sizes))[:-1]  # of the runs that reach each step
    steps = list(pairwise([0, *np.cumsum(counts).tolist()]))
    tokens = starts[ranges(np.zeros_like(counts), counts)] + np.repeat(np.arange(len(counts)), counts)
    totals = scores.take(tokens, axis=1)  # these become the score of the best path that ends in each tag
    for place in BEGIN, SINGLE:
        totals[_TAGS_OF[place]] -= CAUTION
    best = np.full((1 + len(ROLES), len(starts)), -np.inf, np.float32)  # for each state
    best[0] = 0
    for first, stop in steps:
        own, best = totals[:, first:stop], best[:, : stop - first]
        own += best[_STATE_BEFORE]
        np.maximum(own[OUTSIDE], own[END:].max(axis=0), out=best[0])
        np.maximum(own[_TAGS_OF[BEGIN]], own[_TAGS_OF[INSIDE]], out=best[1:])

    closing = _best_tags(totals, _CLOSING_TAGS)
    continues = totals[_TAGS_OF[INSIDE]] > totals[_TAGS_OF[BEGIN]]
    tags, states = np.zeros(len(tokens), np.intp), np.zeros(len(starts), np.intp)
    for first, stop in reversed(steps):
        role = states[: stop - first] - 1
        opening = np.where(continues[role, np.arange(first, stop)], INSIDE, BEGIN) + role
        tags[first:stop] = np.where(role < 0, closing[first:stop], opening)
        states[: stop - first] = _STATE_BEFORE[tags[first:stop]]
    by_token = np.zeros(scores.shape[1], np.int8)
    by_token[tokens] = tags
    inside = np.flatnonzero(by_token != OUTSIDE)
    return inside, by_token[inside].astype(np.intp)


def _best_tags(scores: Floats, tags: Array) -> Array:
    """Which of some ascending tags scores most in each column. An argmax down the columns takes four times as long."""
    own = scores[tags]
    from_end = (TAGS - tags).astype(np.uint8)[:, None]
    best: Array = TAGS - ((own == own.max(axis=0)) * from_end).max(axis=0)
    return best


def encode(length: int, first: Array, stop: Array, role: Array) -> Array:
    """The tags of `length` tokens, among which these mentions lie apart."""
    tags = np.full(length, OUTSIDE, np.int8)
    for begin, end, own in zip(first.tolist(), stop.tolist(), role.tolist(), strict=True):
        tags[begin:end] = INSIDE + own
        tags[begin], tags[end - 1] = (BEGIN + own, END + own) if end - begin > 1 else (SINGLE + own,) * 2
    return tags
