"""Which of a sentence's cues reach a mention. Positions count in the pieces of a batch."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile

from conch_tools.qualifiers.assertion.cues import CLOSE, COLON, OPEN, STOP
from conch_tools.qualifiers.assertion.passage import (
    MAX_LINKED,
    Extent,
    Found,
    Passage,
    Pieces,
    after_separator,
    without_brackets,
)
from conch_tools.qualifiers.assertion.pieces import WORDS
from conch_tools.qualifiers.assertion.rules import LabelRules, Meaning
from conch_tools.qualifiers.assertion.table import ALL_EFFECTS, BITS, EVERY_CUE
from conch_tools.text.layout import layout_words

MAX_LEAD_WORDS = 4  # between a cue and its colon, if its effect has no fillers
MAX_DURATION = 8  # pieces after a mention, as in `for the last 3 days, no`

JOINS = frozenset([",", *WORDS["conjunctions"]]) - WORDS["alternatives"]
_ABSENT, _SOMEONE_ELSE = BITS["absent"], BITS["someone_else"]

Step = tuple[int, int, int]  # the event, scope and is_open of walk.Steps


class Scopes(Passage):
    """One sentence, as the rules for one label read it."""

    __slots__ = ("events",)

    def __init__(self, pieces: Pieces, rules: LabelRules, bounds: Sequence[int], is_signed: bool = False) -> None:
        """`bounds` has the first and the end of its pieces, and of its events."""
        self.pieces, self.rules, self.is_signed = pieces, rules, is_signed
        self.first, self.stop, self.events = bounds[0], bounds[1], (bounds[2], bounds[3])

    def reaching(self, phrase: Extent, term: Extent, before: Iterable[Step], after: Sequence[int], led: Found) -> Found:
        """For each effect, the nearest cue that gives it; one in front is preferred.

        `before` and `after` are what the walk came to, and `led` has the lead-in's effects that it left open.
        """
        found: Found = {}
        self._from_before(found, phrase, term, before, led)
        if (
            _ABSENT in found
            and self.pieces.keys[phrase[0] - 1] in JOINS
            and self._begins_statement(phrase, found[_ABSENT])
        ):
            del found[_ABSENT]
        if after:
            self._from_after(found, phrase, after)
        return found

    def exempt(self, phrase: Extent) -> int:
        """The effects of a section that the mention is free from: by words before it, or a label of its own cell."""
        _, keys, _, _, cells, _, firsts, stops, cues, _, _ = self.pieces
        effects, outside = 0, []
        for event in range(self.events[0], bisect_right(stops, phrase[1], *self.events)):
            first, cue = firsts[event], cues[event]
            if first > phrase[0]:
                continue
            if cue == OPEN:
                outside.append(effects)
            elif cue == CLOSE and outside:
                effects = outside.pop()
            elif (
                cue == COLON and 0 < cells[first] == cells[min(phrase[0], self.stop - 1)] > cells[self._after_marker()]
            ):
                effects |= 0 if keys[first - 1] in layout_words("allergies") else BITS["allergy"]
            effects |= self.rules[cue].exempt
        return effects

    def as_lead_in(self) -> tuple[Found, int]:
        """What this lead-in gives its items, and the effects of outer lead-ins that it ends."""
        found: Found = {}
        has_colon = self.stop > self.first and self.pieces.keys[self.stop - 1] == ":"
        self._lead(found, self.events[1], self.stop, has_colon, ALL_EFFECTS)
        if not has_colon:
            keys = self.pieces.keys
            found = {own: cue for own, cue in found.items() if " ".join(keys[slice(*cue)]) not in WORDS["needs_colon"]}
        ended = 0
        for event in range(*self.events):
            ended |= self.rules[self.pieces.cues[event]].end
        return found, ended

    def between_outer_cues(self, start: int, end: int) -> Extent:
        """The term of a phrase that names none: `possible flu` and `pain-free` have cues at their edges."""
        stops = self.pieces.stops
        for event in range(bisect_right(stops, start, *self.events), bisect_right(stops, end, *self.events)):
            first, stop = self.pieces.firsts[event], stops[event]
            if start < stop <= end and ((meaning := self.rules[self.pieces.cues[event]]).ahead or meaning.behind):
                if first == start and self.pieces.keys[first] in WORDS["of_finding"]:
                    continue  # `not eating` and `absent reflexes` are themselves what was found
                if first <= start and stop < end:
                    start = stop
                elif stop == end and first > start:
                    end = first
        return start, end

    def _from_before(self, found: Found, phrase: Extent, term: Extent, steps: Iterable[Step], led: Found) -> None:
        pieces = self.pieces
        for event, scope, is_open in steps:
            first, stop, cue = pieces.firsts[event], pieces.stops[event], pieces.cues[event]
            meaning = self.rules[cue]
            if stop > term[0]:
                if meaning.inside:
                    self._give(found, meaning.inside, first, stop)
                elif first == phrase[0] and self._is_sign(first, stop):  # the phrase `Øfever`
                    self._give(found, meaning.sign, first, stop)
            elif cue <= STOP:  # where the walk halted
                if cue != STOP:
                    self._lead(found, event, first, cue == COLON, is_open)
                if led and any(key[0].isalpha() for key in pieces.keys[self._after_marker() : first]):
                    return
            else:
                if meaning.split and self._has_particle(stop, phrase[0]):
                    scope |= meaning.split & is_open
                self._give(found, scope | self._beside(meaning, first, stop, phrase, term), first, stop)
        for effect, extent in led.items():
            found.setdefault(effect, extent)

    def _beside(self, meaning: Meaning, first: int, stop: int, phrase: Extent, term: Extent) -> int:
        """The effects of a cue that must stand next to its mention."""
        pieces, effects = self.pieces, meaning.inside if first >= phrase[0] else 0
        if meaning.next and phrase[0] - stop <= MAX_LINKED:
            between = without_brackets(pieces.keys[stop : phrase[0]], "/")
            effects |= self._linked(meaning.next, between, "," not in between or self._closes_list(phrase[1], between))
        if meaning.prefix and (stop, stop + 1) in (term, (term[0] - 1, term[1] - 1)):
            effects |= meaning.prefix if stop == term[0] or pieces.keys[stop] == "-" else 0
        if meaning.sign and (stop == term[0] or self._is_slashed(stop, phrase[0])) and self._is_sign(first, stop):
            effects |= meaning.sign
        return effects

    def _lead(self, found: Found, before: int, colon: int, is_colon: bool, is_open: int) -> None:
        """Give the effects of the cues that lead up to a colon, dash or gap: `Denies any of the following:`."""
        _, keys, _, _, _, _, firsts, stops, cues, _, _ = self.pieces
        fillers, position = self.rules.words["filler"], colon
        anything = fillers.get(EVERY_CUE, 0) if is_colon else 0
        for event in range(before - 1, self.events[0] - 1, -1):
            first, stop, meaning = firsts[event], stops[event], self.rules[cues[event]]
            if colon - stop > MAX_LINKED or (cues[event] == STOP and keys[first] == "." and stop < colon):
                return
            effects = meaning.forward | meaning.clause | meaning.next | meaning.lead
            if not effects:
                is_open &= ~(meaning.end & anything)
                continue
            words = [key for key in without_brackets(keys[stop:position], "") if key[0].isalpha()]
            reached = ALL_EFFECTS
            for word in takewhile(lambda word: word not in WORDS["aside"], words):
                reached &= fillers.get(word, 0)
            reached |= anything & (meaning.forward | meaning.lead)
            if is_colon and len(words) <= MAX_LEAD_WORDS:
                reached |= ~self.rules.has_fillers & (meaning.forward | meaning.clause)
            if (
                first > self.first
                and keys[first - 1][0].isalnum()
                and self.pieces.cells[first - 1] == self.pieces.cells[first]
            ):
                reached &= ~meaning.previous | fillers.get(keys[first - 1], 0) | meaning.forward  # `Lasix stopped:`
            if not (meaning.answer & _ABSENT and self.pieces.is_answer[event] and first > self._after_marker()):
                self._give(found, effects & reached & is_open, first, stop)

    def _begins_statement(self, phrase: Extent, cue: Extent) -> bool:
        """Whether the mention is the subject of a clause of its own: `No fever, cough is improving`."""
        _, keys, _, _, _, _, firsts, stops, cues, _, _ = self.pieces
        if not cue[1] < phrase[0] > self.first:
            return False
        if keys[phrase[1]] in WORDS["verbs"] and keys[phrase[0] - 1] == "," and phrase[1] < self.stop:
            if cue[0] > self.first and keys[cue[0] - 1].isalpha():  # unlike `No edema, cyanosis is noted`
                return True
        if self._is_between_denials(phrase, cue):
            return True
        after = bisect_right(stops, phrase[1], *self.events)
        events = range(after, min(after + 8, self.events[1]))
        return any(firsts[event] == phrase[1] and self.rules[cues[event]].predicate for event in events)

    def _is_between_denials(self, phrase: Extent, cue: Extent) -> bool:
        """`No fever, worsening cough, no rash` denies each thing singly, unlike `No fever, chills, no rash`."""
        keys, (start, end) = self.pieces.keys, phrase
        if keys[start] not in WORDS["course"] and keys[end] not in WORDS["duration"]:
            return False
        after = keys[end : min(end + MAX_DURATION, self.stop)]
        following = next((key for before, key in pairwise(after) if before == ","), None)
        return following in WORDS["denials"] and keys[start - 1] == "," and "," not in keys[cue[1] : start - 1]

    def _from_after(self, found: Found, phrase: Extent, events: Iterable[int]) -> None:
        _, keys, _, _, _, _, firsts, stops, cues, _, _ = self.pieces
        end = phrase[1]
        for event in events:
            first, stop, meaning = firsts[event], stops[event], self.rules[cues[event]]
            has_object = not self._has_no_object(stop)
            is_passive = (first <= end and keys[first] not in WORDS["before_clause"]) or keys[first - 1] in WORDS[
                "auxiliaries"
            ]
            taken = meaning.next if has_object and not is_passive else 0  # `on aspirin and stopped Plavix`
            taken |= meaning.clause if has_object else 0  # `The rash is likely viral`
            if meaning.previous & _SOMEONE_ELSE and WORDS["in_relative"].isdisjoint(keys[max(end, first - 4) : first]):
                taken |= 0 if self.pieces.is_answer[event] and keys[first - 1] not in ("and", ",") else _SOMEONE_ELSE
            effects = meaning.backward and meaning.backward & ~taken & self._open_between(end, event)
            if meaning.previous & ~taken and first - end <= MAX_LINKED:
                between = without_brackets(keys[end:first], ":")[::-1]
                if not has_object:
                    between = after_separator(between, self.rules.words["link"])
                elif first > end and self.pieces.cells[first] != self.pieces.cells[end - 1]:
                    between = [":"]
                listed = "," in between and not WORDS["conjunctions"].isdisjoint(between[: between.index(",")])
                effects |= self._linked(meaning.previous & ~taken, between, listed)
            if meaning.answer and first - end <= MAX_LINKED and self._answers(event) and self._asks(phrase, first):
                effects |= meaning.answer
            if meaning.entry and not has_object and self._is_entry(phrase[0], first):
                effects |= meaning.entry
            if effects:
                self._give(found, effects, first, stop)

    def _open_between(self, end: int, cue: int) -> int:
        """The effects that a `backward` cue carries to a mention that ends at `end`."""
        pieces, is_open, paused, depth = self.pieces, ALL_EFFECTS, 0, 0
        for event in range(bisect_right(pieces.stops, end, *self.events), cue):
            kind, meaning = pieces.cues[event], self.rules[pieces.cues[event]]
            if kind <= CLOSE:
                depth = max(depth + (1 if kind == OPEN else -1), 0)
            elif not depth and end <= pieces.firsts[event] and pieces.stops[event] <= pieces.firsts[cue]:
                is_open &= ~meaning.end if kind > STOP else 0
                paused = (paused | meaning.pause) & ~meaning.resume
        return 0 if depth else is_open & ~paused
