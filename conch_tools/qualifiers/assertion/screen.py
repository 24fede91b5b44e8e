"""Short cuts over arrays, which change no result: mostly no cue reaches a mention, or just one plainly does."""

from typing import NamedTuple

import numpy as np

from conch_tools.qualifiers.assertion.cues import STOP, Events
from conch_tools.qualifiers.assertion.rules import LabelRules
from conch_tools.storage.matrices import Array


class Screened(NamedTuple):
    is_near: Array  # a cue lies on the side of the mention that it reaches from
    cue: Array  # the event that alone has an effect, with nothing in its way, as in `No fever or chills`; or -1


def screen(events: Events, rules: LabelRules, phrases: Array, bounds: Array) -> Screened:
    """For mentions with the first and the end of their pieces, and of their sentences' events."""
    ahead, forward, limits, behind, answer, predicate = rules.table(events.cue).T
    behind = behind | answer * events.is_answer
    start, end = np.clip(np.searchsorted(events.stop, phrases.T, "right"), *bounds.T)
    before, after = _union(ahead, bounds[:, 0], end), _union(behind, start, bounds[:, 1])
    cues, some = np.full(len(phrases), -1), np.flatnonzero((before != 0) & (after == 0))
    effect, start, end, last = before[some], start[some], end[some], bounds[some, 1]
    leading = np.flatnonzero(ahead)
    cue = leading[np.searchsorted(leading, end) - 1]
    is_open = _union(np.where(events.cue > STOP, limits, -1), cue + 1, end) & effect == 0
    is_plain = (forward[cue] == effect) & (cue < start) & ~events.is_answer[cue] & (_union(predicate, end, last) == 0)
    cues[some] = np.where(is_open & is_plain, cue, -1)
    return Screened(before | after != 0, cues)


def _union(effects: Array, first: Array, stop: Array) -> Array:
    """The union of each range of sets."""
    unions = np.bitwise_or.reduceat(np.append(effects, 0), np.column_stack([first, stop]).ravel())
    return np.where(first < stop, unions[::2], 0)
