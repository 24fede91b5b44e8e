"""From the network's scores for each token's tag to mentions, by Viterbi over the legal sequences of tags.

Tags are BIOES: a token is outside every mention, or it begins one, is inside it, ends it, or is a single-token one.
"""

from typing import NamedTuple

import numpy as np

from conch_tools.schema import ROLES
from conch_tools.storage.matrices import Array, Floats

OUTSIDE = 0
BEGIN, INSIDE, END, SINGLE = range(1, 4 * len(ROLES) + 1, len(ROLES))  # add a role's number to get a tag
TAGS = SINGLE + len(ROLES)
CAUTION = 1.5  # log odds against each mention, since a wrong row is worse than none
_CLEARLY_OUTSIDE = 3.0  # a lead in log odds. Such tokens are not searched, which leaves short runs to decode
_TAGS_OF = {place: slice(place, place + len(ROLES)) for place in (BEGIN, INSIDE, END, SINGLE)}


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
    scores = scores.take(tokens, axis=1)
    run_starts = np.flatnonzero((np.diff(tokens, prepend=-2) > 1) | parted[tokens])
    odds = np.exp(scores - scores.max(axis=0))
    for place in BEGIN, SINGLE:
        scores[_TAGS_OF[place]] -= CAUTION
    tags = _viterbi(scores, run_starts, np.diff(run_starts, append=len(tokens)))
    chances = np.where(tags == OUTSIDE, 1, odds[tags, np.arange(len(tags))] / sum(odds))
    first = np.flatnonzero(((tags >= BEGIN) & (tags < INSIDE)) | (tags >= SINGLE))
    last = np.flatnonzero(tags >= END)
    return Decoded(tokens[first], tokens[last] + 1, (tags[first] - 1) % len(ROLES), np.minimum.reduceat(chances, first))


def _viterbi(scores: Floats, starts: Array, sizes: Array) -> Array:
    """The best legal tags for all runs of tokens at once. After a token, a mention of one role is open, or none is."""
    order = np.argsort(-sizes, kind="stable")
    starts, sizes = starts[order], sizes[order]
    closed = np.zeros(len(starts), np.float32)
    opened = np.full((len(ROLES), len(starts)), -np.inf, np.float32)
    steps = []
    for step in range(int(sizes.max(initial=0))):
        count = np.count_nonzero(sizes > step)
        own, was_closed, was_open = scores.take(starts[:count] + step, axis=1), closed[:count], opened[:, :count]
        begun, continued = was_closed + own[_TAGS_OF[BEGIN]], was_open + own[_TAGS_OF[INSIDE]]
        closing = np.vstack([was_closed + own[OUTSIDE], was_open + own[_TAGS_OF[END]], was_closed + own[SINGLE:]])
        steps.append((closing.argmax(axis=0), continued > begun))
        closed[:count], opened[:, :count] = closing.max(axis=0), np.maximum(begun, continued)

    tags = np.zeros(scores.shape[1], np.intp)
    open_role = np.full(len(starts), -1)
    for step, (closer, continues) in reversed(list(enumerate(steps))):
        role, runs = open_role[: len(closer)], np.arange(len(closer))
        closing_tag = np.where(closer > 0, closer - 1 + END, OUTSIDE)
        tag = np.where(role < 0, closing_tag, np.where(continues[role, runs], INSIDE, BEGIN) + role)
        tags[starts[runs] + step] = tag
        open_role[runs] = np.where((tag >= INSIDE) & (tag < SINGLE), (tag - 1) % len(ROLES), -1)
    return tags


def encode(length: int, first: Array, stop: Array, role: Array) -> Array:
    """The tags of `length` tokens, among which these mentions lie apart."""
    tags = np.full(length, OUTSIDE, np.int8)
    for begin, end, own in zip(first.tolist(), stop.tolist(), role.tolist(), strict=True):
        tags[begin:end] = INSIDE + own
        tags[begin], tags[end - 1] = (BEGIN + own, END + own) if end - begin > 1 else (SINGLE + own,) * 2
    return tags
