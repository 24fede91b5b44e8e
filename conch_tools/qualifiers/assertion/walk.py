"""The walk from each mention to the cues that may reach it, for many mentions at once.

It settles what brackets, marks and limits do. What depends on the words beside a cue is left to scopes.py.
"""

from typing import NamedTuple

import numpy as np

from conch_tools.qualifiers.assertion.cues import CLOSE, COLON, OPEN, STOP, Events
from conch_tools.qualifiers.assertion.passage import MAX_LINKED, passing
from conch_tools.qualifiers.assertion.pieces import WORDS, PieceArrays
from conch_tools.qualifiers.assertion.rules import Meaning, RuleSet
from conch_tools.qualifiers.assertion.table import ALL_EFFECTS, BITS
from conch_tools.schema import SOCIAL
from conch_tools.storage.matrices import Array, ranges

MAX_SCOPE = 400  # characters between a cue and a mention
_COMMA, _HALT = ALL_EFFECTS + 1, 2 * (ALL_EFFECTS + 1)  # what a walk can have passed, besides the limit of an effect


class MentionArrays(NamedTuple):
    """Mentions, with an entry of each array for each."""

    label: Array  # the number of its LabelRules
    first: Array  # pieces
    stop: Array
    term_first: Array
    term_stop: Array
    low: Array  # the first event that may bear on it
    high: Array  # the end of its sentence's events
    is_led: Array  # by a lead-in with a cue


class Steps(NamedTuple):
    """Events that may give a mention an effect: by mention, and then the nearest first."""

    mention: Array
    event: Array
    scope: Array  # the effects that the cue gives, unless a word cancels it
    is_open: Array  # the effects that no limit between has closed
    doubtful: Array  # the further effects that the words around it may let it give


class Walk:
    def __init__(self, pieces: PieceArrays, events: Events, rules: RuleSet) -> None:
        self.pieces, self.events, self.rules, self.meanings = pieces, events, rules, rules.meanings()

    def back(self, mentions: MentionArrays) -> tuple[Steps, Array]:
        """The steps towards the sentence's start, and for each mention the effects that are still open there."""
        pieces, events = self.pieces, self.events
        # A step for each event in reach before each mention, the nearest first.
        high = np.clip(np.searchsorted(events.stop, mentions.stop, "right"), mentions.low, mentions.high)
        earliest = pieces.starts[mentions.term_first] - MAX_SCOPE
        in_scope = np.searchsorted(pieces.ends.take(events.stop - 1), earliest)
        sizes = np.maximum(high - np.maximum(mentions.low, in_scope), 0)
        mention, passed = np.repeat(np.arange(len(sizes)), sizes), ranges(np.zeros_like(sizes), sizes)
        event = high[mention] - 1 - passed
        first, stop, cue, start = (
            events.first[event],
            events.stop[event],
            events.cue[event],
            mentions.term_first[mention],
        )
        meaning = self._meaning(mentions.label[mention], cue)

        # What closes a scope: `but` in `no fever but cough`, or a colon. Nothing inside brackets on the way does.
        in_term, is_mark = stop > start, cue <= STOP
        change = ((cue == CLOSE).astype(np.intp) - (cue == OPEN)) * ~in_term
        # A cue that only runs into the term, as `, mild` does, still counts.
        counts = ~in_term | (~is_mark & (first < start) & (stop <= mentions.term_stop[mention]))
        counts &= _depths(change, mention) == 0
        halts, colons = counts & is_mark & (cue >= COLON), np.flatnonzero(cue == COLON)
        halts[colons] &= ~pieces.has_word(first[colons] - 1, WORDS["aliases"])
        settled = _union_before((meaning.pause | meaning.resume) * counts, passed)
        is_comma = (pieces.marks[first] == ord(",")) & (meaning.ahead == 0) & ~is_mark
        closes = (meaning.end | meaning.pause & ~settled | is_comma * np.int16(_COMMA)) * counts
        closed = _union_before(closes | halts * np.int16(_HALT), passed)
        is_reached, is_open = closed & _HALT == 0, ALL_EFFECTS & ~closed

        # What a lead-in such as `Denies:` can still give, when the walk has come to the sentence's start.
        at_start = np.where(in_scope > mentions.low, 0, ALL_EFFECTS)
        last = np.flatnonzero(is_reached & (halts | (passed == sizes[mention] - 1)))
        at_start[mention[last]] = (at_start[mention[last]] | halts[last] * ALL_EFFECTS) & (is_open & ~closes)[last]

        # What each cue gives. An answer, such as the `no` of `Rash: no, cough`, gives nothing to what follows it.
        leads = counts & ~in_term
        leads &= ~(events.is_answer[event] & (meaning.answer & BITS["absent"] > 0) & (first < mentions.first[mention]))
        scope = (meaning.forward | meaning.clause * (closed & _COMMA == 0)) & is_open * leads
        doubtful = (meaning.split & is_open | self._beside(mentions, mention, stop, meaning, leads)) * leads
        doubtful |= (meaning.inside | meaning.sign) * in_term
        doubtful[halts & ((cue != STOP) | mentions.is_led[mention])] = ALL_EFFECTS
        kept = np.flatnonzero(is_reached & (scope | doubtful > 0))
        return Steps(*(own[kept] for own in (mention, event, scope, is_open, doubtful))), at_start

    def forward(self, mentions: MentionArrays) -> tuple[Array, Array]:
        """Each cue that may reach back to a mention, as the mention and the event, in order."""
        pieces, events = self.pieces, self.events
        triggers = np.flatnonzero(events.is_trigger)
        low = np.searchsorted(events.first[triggers], mentions.term_stop)
        in_scope = np.searchsorted(
            pieces.starts[events.first[triggers]], pieces.ends[mentions.stop - 1] + MAX_SCOPE + 1
        )
        sizes = np.maximum(np.minimum(np.searchsorted(triggers, mentions.high), in_scope) - low, 0)
        mention, event = np.repeat(np.arange(len(sizes)), sizes), triggers[ranges(low, sizes)]
        label, first, end = mentions.label[mention], events.first[event], mentions.stop[mention]
        meaning, is_near = self._meaning(label, events.cue[event]), first - end <= MAX_LINKED
        previous = meaning.previous * is_near
        apart = np.flatnonzero((previous > 0) & (first > end) & (pieces.cells[first] == pieces.cells[end - 1]))
        previous[apart] &= self._passing(label[apart], end[apart])
        is_habit = np.array([own.label == SOCIAL for own in self.rules.labels])[label]
        answer = meaning.answer * (is_near & (events.is_answer[event] | is_habit))
        kept = meaning.backward | meaning.entry | previous | answer > 0
        return mention[kept], event[kept]

    def _meaning(self, labels: Array, cues: Array) -> Meaning:
        """A meaning whose fields are arrays."""
        _, size, fields = self.meanings.shape
        return Meaning._make(self.meanings.reshape(-1, fields).take(labels * size + cues, axis=0).T)

    def _beside(self, mentions: MentionArrays, mention: Array, stop: Array, meaning: Meaning, leads: Array) -> Array:
        """The effects of cues that must stand next to their mention, where they are near enough for that."""
        start = mentions.first[mention]
        linked = meaning.next * (leads & (start - stop <= MAX_LINKED))
        apart = np.flatnonzero((linked > 0) & (stop < start))
        linked[apart] &= self._passing(mentions.label[mention[apart]], start[apart] - 1)
        is_next = (stop >= start - 1) | (self.pieces.marks[start - 1] == ord("/"))
        effects: Array = linked | (meaning.prefix | meaning.sign | meaning.inside) * is_next
        return effects

    def _passing(self, labels: Array, at: Array) -> Array:
        rules = map(self.rules.labels.__getitem__, labels.tolist())
        return np.fromiter(map(passing, rules, self.pieces.keys(at)), np.int16, len(at))


def _depths(changes: Array, walks: Array) -> Array:
    """How many brackets each walk is in after each step. One that it never entered does not count."""
    sums = np.cumsum(changes) - walks * (len(walks) + 1)  # so that each walk begins below all before it
    depths: Array = sums - np.minimum.accumulate(np.minimum(sums, sums - changes))
    return depths


def _union_before(sets: Array, passed: Array) -> Array:
    """For each step, the union of the sets of the steps that its walk has passed. Each round doubles the reach."""
    unions = np.zeros_like(sets)
    unions[1:] = sets[:-1] * (passed[1:] > 0)
    for reach in 2 ** np.arange(int(passed.max(initial=0)).bit_length()):
        unions[reach:] |= unions[:-reach] * (passed[reach:] >= reach)
    return unions
