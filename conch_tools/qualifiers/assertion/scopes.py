"""Which of a sentence's cues reach a mention. Positions count in the pieces of a batch."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from conch_tools.qualifiers.assertion.cues import CLOSE, COLON, OPEN, STOP, WORDS, is_number
from conch_tools.qualifiers.assertion.rules import ALL_EFFECTS, BITS, EVERY_CUE, LabelRules, Meaning
from conch_tools.text.layout import layout_words
from conch_tools.text.units import unit_words

MAX_SCOPE = 400  # characters between a cue and a mention
MAX_LINKED = 40  # pieces between a `next`, `previous`, `answer` or `lead` cue and a mention
MAX_ITEM_WORDS = 3  # of a list item that such a cue reaches past
MAX_LEAD_WORDS = 4  # between a cue and its colon, if its effect has no fillers

Extent = tuple[int, int]
Found = dict[int, Extent]  # for the bit of each effect, the cue that gives it

_ABSENT, _SOMEONE_ELSE = BITS["absent"], BITS["someone_else"]
_DOSE = WORDS["dose"] | unit_words("dose", "count", "time")
_SEPARATORS = frozenset(":?=-|.>")
_TRANSPARENT = frozenset(["-", "'s", "'", '"', "*", "“", "”", ">"])
_CLAUSE_ENDS = frozenset(".,;)]|/")
_LISTED_WITH_COMMAS = ALL_EFFECTS & ~(BITS["absent"] | BITS["historical"] | BITS["conditional"])


class Pieces(NamedTuple):
    """A batch's pieces and events, as sequences that are quick to index."""

    text: str
    keys: Sequence[str]
    starts: Sequence[int]
    ends: Sequence[int]
    cells: Sequence[int]
    firsts: Sequence[int]  # these three are of the events
    stops: Sequence[int]
    cues: Sequence[int]
    triggers: Sequence[int]  # the events that are triggers


class Scopes:
    """One sentence, as the rules for one label read it."""

    __slots__ = ("ahead", "behind", "events", "first", "is_signed", "pieces", "rules", "stop", "triggers")

    def __init__(self, pieces: Pieces, rules: LabelRules, bounds: Sequence[int], is_signed: bool = False) -> None:
        """`bounds` has the first and the end of its pieces, of its events, and of its triggers."""
        self.pieces, self.rules, self.is_signed = pieces, rules, is_signed
        self.first, self.stop, self.events = bounds[0], bounds[1], (bounds[2], bounds[3])
        self.triggers = pieces.triggers[bounds[4] : bounds[5]]
        self.ahead, self.behind = 0, []
        for event in self.triggers:
            meaning = rules[pieces.cues[event]]
            self.ahead |= meaning.ahead
            if meaning.backward or meaning.previous or meaning.entry or (meaning.answer and self._is_answer(event)):
                self.behind.append(event)

    def reaching(self, phrase: Extent, term: Extent | None, led: Found) -> Found:
        """For each effect, the nearest cue that gives it; one in front is preferred. `led` has the lead-in's."""
        found: Found = {}
        if self.triggers:
            term = term or self._between_outer_cues(*phrase)
        if self.ahead or led:
            self._from_before(found, phrase, term or phrase, led)
            if _ABSENT in found and self._begins_statement(phrase, found[_ABSENT]):
                del found[_ABSENT]
        if self.behind:
            self._from_after(found, phrase, term or phrase)
        return found

    def exempt(self, phrase: Extent) -> int:
        """The effects of a section that the mention is free from: by words before it, or a label of its own cell."""
        _, keys, _, _, cells, firsts, stops, cues, _ = self.pieces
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
        if (
            not has_colon
            and _ABSENT in found
            and " ".join(self.pieces.keys[slice(*found[_ABSENT])]) in WORDS["needs_colon"]
        ):
            del found[_ABSENT]
        ended = 0
        for event in range(*self.events):
            ended |= self.rules[self.pieces.cues[event]].end
        return found, ended

    def _between_outer_cues(self, start: int, end: int) -> Extent:
        """The term of a phrase that names none: `possible flu` and `pain-free` have cues at their edges."""
        for event in self.triggers:
            first, stop = self.pieces.firsts[event], self.pieces.stops[event]
            if start < stop <= end and ((meaning := self.rules[self.pieces.cues[event]]).ahead or meaning.behind):
                if first <= start and stop < end:
                    start = stop
                elif stop == end and first > start:
                    end = first
        return start, end

    def _from_before(self, found: Found, phrase: Extent, term: Extent, led: Found) -> None:
        """Walk from the mention to the sentence's start, closing each effect at the first of its limits."""
        _, keys, starts, ends, _, firsts, stops, cues, _ = self.pieces
        rules, (low, high), start = self.rules, self.events, term[0]
        is_open, settled, depth, in_clause = ALL_EFFECTS, 0, 0, ALL_EFFECTS
        earliest = starts[min(start, self.stop - 1)] - MAX_SCOPE
        for event in range(bisect_right(stops, phrase[1], low, high) - 1, (low if led else self.triggers[0]) - 1, -1):
            first, stop, cue = firsts[event], stops[event], cues[event]
            if stop > start:  # inside the term, though a limit such as `, mild` may run on into it
                if rules[cue].inside and first >= phrase[0] - 1:
                    self._give(found, rules[cue].inside, first, stop)
                if first >= start or stop > term[1] or cue <= STOP:
                    continue
            elif ends[stop - 1] < earliest:
                return
            if cue <= STOP:
                depth += (cue == CLOSE) - (cue == OPEN and depth > 0)
                if cue >= COLON and not depth and not (cue == COLON and keys[first - 1] in WORDS["aliases"]):
                    if cue != STOP:
                        self._lead(found, event, first, cue == COLON, is_open)
                    if any(key[0].isalpha() for key in keys[self._after_marker() : first]):
                        return
                    break
                continue
            if depth:
                continue
            meaning = rules[cue]
            if meaning.ahead:
                if stop <= start:
                    scope = (meaning.forward | meaning.clause & in_clause) & is_open
                    near = self._beside(meaning, first, stop, phrase, term) if meaning.ahead & ~scope else 0
                    if (scope or near) and not (
                        meaning.answer & _ABSENT and first < phrase[0] and self._is_answer(event)
                    ):
                        self._give(found, scope | near, first, stop)
            else:
                is_open &= ~(meaning.end | meaning.pause & ~settled)
                settled |= meaning.pause | meaning.resume
                if keys[first] == ",":
                    in_clause = 0
        for effect, extent in led.items():
            if effect & is_open:
                found.setdefault(effect, extent)

    def _after_marker(self) -> int:
        at = self.first
        while at < self.stop and self.pieces.cells[at] < 0:
            at += 1
        return at

    def _beside(self, meaning: Meaning, first: int, stop: int, phrase: Extent, term: Extent) -> int:
        """The effects of a cue that must stand next to its mention."""
        pieces, effects = self.pieces, meaning.inside if first >= phrase[0] else 0
        if meaning.next and phrase[0] - stop <= MAX_LINKED:
            between = _without_brackets(pieces.keys[stop : phrase[0]], "/")
            effects |= self._linked(meaning.next, between, "," not in between or self._closes_list(phrase[1], between))
        if meaning.prefix and (stop, stop + 1) in (term, (term[0] - 1, term[1] - 1)):
            effects |= meaning.prefix if stop == term[0] or pieces.keys[stop] == "-" else 0
        if meaning.sign and stop in (phrase[0], term[0]) and self._is_sign(first, stop):
            effects |= meaning.sign
        return effects

    def _is_sign(self, first: int, stop: int) -> bool:
        """Whether a mark is a minus, as in `soft, -guarding`, and no hyphen, bullet or degree."""
        _, keys, starts, ends, *_ = self.pieces
        if first == self.first:
            others = (n for n in range(stop + 1, self.stop - 1) if keys[n] in "+-" and starts[n] > ends[n - 1])
            is_signed = any(keys[n - 1] in ",;" or (keys[n + 1].isalpha() and ends[n] == starts[n + 1]) for n in others)
            return keys[first] != "-" or is_signed or (self.is_signed and ends[first] == starts[stop])
        if keys[first - 1] in ",;/(":
            return True
        is_joined = keys[first] != "-" or ends[first] == starts[stop]
        return is_joined and starts[first] > ends[first - 1] and not keys[first - 1][0].isdigit()

    def _closes_list(self, end: int, between: Sequence[str]) -> bool:
        """Whether a mention after a comma is an item: `Stop A, B and C`, unlike `Stop A, B as before`."""
        after = _without_brackets(self.pieces.keys[end : min(end + MAX_LINKED, self.stop)], "")
        following = next((key for key in after if not is_dose(key)), ",")
        is_last = between[-1] in WORDS["conjunctions"] or not after or after[0] in ".;"
        return is_last or (following == "," and after[0] == ",") or following in WORDS["conjunctions"]

    def _linked(self, effects: int, between: Sequence[str], commas: bool) -> int:
        """The effects for which the words from a cue to a mention are only links, or short items and then links."""
        if not between:
            return effects
        links, reached, has_dose = self.rules.words["link"], 0, self.rules.label not in ("problem", "test")
        while effects:
            effect, item_words = effects & -effects, 0
            effects ^= effect
            for key in between:
                if links.get(key, 0) & effect or key in _TRANSPARENT:
                    continue
                if key == "," and not (commas and effect & _LISTED_WITH_COMMAS):
                    break
                if key == "/" and has_dose and not item_words:
                    continue
                if self.rules.limit(key).resume & effect:
                    if not item_words:
                        break
                    item_words = 0
                elif not (has_dose and is_dose(key)):
                    item_words += 1
                    if item_words > MAX_ITEM_WORDS or not key[0].isalnum() or self.rules.limit(key).end & effect:
                        break
            else:
                reached |= 0 if item_words else effect
        return reached

    def _lead(self, found: Found, before: int, colon: int, is_colon: bool, is_open: int) -> None:
        """Give the effects of the cues that lead up to a colon, dash or gap: `Denies any of the following:`."""
        _, keys, _, _, _, firsts, stops, cues, _ = self.pieces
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
            words = [key for key in _without_brackets(keys[stop:position], "") if key[0].isalpha()]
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
                reached &= ~meaning.behind | fillers.get(keys[first - 1], 0) | meaning.forward  # `Lasix stopped:`
            if not (meaning.answer & _ABSENT and self._is_answer(event) and first > self._after_marker()):
                self._give(found, effects & reached & is_open, first, stop)

    def _begins_statement(self, phrase: Extent, cue: Extent) -> bool:
        """Whether the mention is the subject of a clause of its own: `No fever, cough is improving`."""
        _, keys, _, _, _, firsts, stops, cues, _ = self.pieces
        if not cue[1] < phrase[0] > self.first or keys[phrase[0] - 1] not in (",", "and"):
            return False
        after = bisect_right(stops, phrase[1], *self.events)
        events = range(after, min(after + 8, self.events[1]))
        return any(firsts[event] == phrase[1] and self.rules[cues[event]].predicate for event in events)

    def _from_after(self, found: Found, phrase: Extent, term: Extent) -> None:
        _, keys, starts, ends, _, firsts, stops, cues, _ = self.pieces
        end = phrase[1]
        for event in self.behind:
            first, stop = firsts[event], stops[event]
            if first < term[1]:
                continue
            if starts[first] > ends[end - 1] + MAX_SCOPE:
                return
            meaning = self.rules[cues[event]]
            has_object = not self._has_no_object(stop)
            is_passive = first <= end or keys[first - 1] in WORDS["auxiliaries"]
            taken = meaning.next if has_object and not is_passive else 0  # `on aspirin and stopped Plavix`
            if meaning.previous & _SOMEONE_ELSE and WORDS["in_relative"].isdisjoint(keys[max(end, first - 4) : first]):
                taken |= 0 if self._is_answer(event) and keys[first - 1] not in ("and", ",") else _SOMEONE_ELSE
            effects = meaning.backward and meaning.backward & ~taken & self._open_between(end, event)
            if meaning.previous & ~taken and first - end <= MAX_LINKED:
                between = _without_brackets(keys[end:first], ":")[::-1]
                if not has_object:
                    between = _after_separator(between, self.rules.words["link"])
                elif first > end and self.pieces.cells[first] != self.pieces.cells[end - 1]:
                    between = [":"]
                listed = "," in between and not WORDS["conjunctions"].isdisjoint(between[: between.index(",")])
                effects |= self._linked(meaning.previous & ~taken, between, listed)
            if meaning.answer and first - end <= MAX_LINKED and self._is_answer(event) and self._asks(phrase, first):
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

    def _has_no_object(self, stop: int) -> bool:
        keys, cells = self.pieces.keys, self.pieces.cells
        if stop == self.stop or cells[stop] != cells[stop - 1] or self._breaks_line(stop):
            return True
        return not keys[stop][0].isalpha() or keys[stop] in WORDS["after_cue"]

    def _breaks_line(self, piece: int) -> bool:
        return "\n" in self.pieces.text[self.pieces.ends[piece - 1] : self.pieces.starts[piece]]

    def _is_answer(self, event: int) -> bool:
        """The `no` of `Rash: no, cough: yes` and the sign of `Rash (-), cough` say nothing about what follows them."""
        _, keys, _, _, cells, firsts, stops, _, _ = self.pieces
        first, stop = firsts[event], stops[event]
        if first == self.first:
            return False
        is_sign = not keys[first][0].isalnum()
        if stop == self.stop or (keys[stop] in _CLAUSE_ENDS and not (is_sign and keys[stop] == "/")):
            return True
        is_asked = keys[first - 1] in _SEPARATORS or cells[first] != cells[first - 1]
        if is_sign:  # a dash is mostly just a dash
            return cells[stop] != cells[stop - 1] and (stop > first + 1 or cells[first] != cells[first - 1])
        is_labelled = ":" in keys[stop + 1 : min(stop + 2, self.stop)]
        return is_asked and (cells[stop] != cells[stop - 1] or keys[stop] in "(-" or is_labelled)

    def _asks(self, phrase: Extent, answer: int) -> bool:
        """Whether the mention is what an answer is about."""
        keys, cells, (start, end) = self.pieces.keys, self.pieces.cells, phrase
        at = answer
        while at > end and (
            keys[at - 1] in WORDS["before_answer"] or keys[at - 1] in _SEPARATORS or keys[at - 1] == "("
        ):
            at -= 1
        if at == answer and cells[at] == cells[at - 1]:
            return at <= end
        if (all(key.isalpha() for key in keys[at:answer]) and cells[at - 1] == cells[answer]) or cells[at - 1] != cells[
            end - 1
        ]:
            return False
        between = [key for key in _without_brackets(keys[end:at], "") if key not in WORDS["after_question"]]
        if "?" in keys[at:answer]:
            return _SEPARATORS.isdisjoint(key for key in between if key != "-")
        if start > self.first and keys[start - 1] in WORDS["not_asked"] and keys[start - 2] not in WORDS["asked"]:
            return False
        return not between or (between[0] in ("or", "/") and len(between) <= 2 * MAX_ITEM_WORDS and ":" not in between)

    def _is_entry(self, start: int, first: int) -> bool:
        """Whether the cue is the status of the entry that the mention heads: `Lasix 20 mg for edema - held`."""
        keys, cells = self.pieces.keys, self.pieces.cells
        head = self._after_marker()
        heads = (start - head <= 3 and (start == head or cells[start] == cells[head])) or keys[start - 1] == "("
        set_apart = cells[first] != cells[first - 1] or keys[first - 1] in "-([:," or is_dose(keys[first - 1])
        return heads and set_apart and {";", ","}.isdisjoint(keys[head : first - 1][-12:])

    def _give(self, found: Found, effects: int, first: int, stop: int) -> None:
        """Record the cue for each effect that has none yet, unless a word before it cancels it."""
        while effects:
            effect = effects & -effects
            effects ^= effect
            if effect not in found and not self._is_cancelled(effect, first):
                found[effect] = first, stop

    def _is_cancelled(self, effect: int, first: int) -> bool:
        """`with` cancels both relatives of `lives with his wife and son`."""
        rules, keys = self.rules, self.pieces.keys
        for at in range(first - 1, max(first - 9, self.first - 1), -1):
            key = keys[at]
            if rules.words["cancel"].get(key, 0) & effect:
                return True
            passes = (
                rules.words["link"].get(key, 0) | rules.limit(key).resume * (key != ",") | rules.trigger(key).forward
            )
            if not passes & effect and key not in _TRANSPARENT and key != ":":
                break
        return False


def is_dose(key: str) -> bool:
    return key in _DOSE or is_number(key)


def _after_separator(between: list[str], links: dict[str, int]) -> list[str]:
    """The words from a cue back to a mention, without the comma or dash of `Plavix, now stopped`."""
    at = next((n for n, key in enumerate(between) if key not in links), len(between))
    return between[:at] + between[at + 1 :] if between[at : at + 1] in ([","], [":"], ["|"]) else between


def _without_brackets(keys: Sequence[str], for_open: str) -> list[str]:
    """Leave out what is in brackets. A bracket that stays open becomes `for_open`, unless that is empty."""
    kept: list[str] = []
    opened: list[int] = []
    for key in keys:
        if key in "([":
            opened.append(len(kept))
            kept += [for_open] if for_open else []
        elif key not in ")]":
            kept.append(key)
        elif opened:
            del kept[opened.pop() :]
    return kept
