"""What the words beside a cue say about it: whether it is an answer, a sign, cancelled, or linked to a mention."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from conch_tools.qualifiers.assertion import cues
from conch_tools.qualifiers.assertion.pieces import WORDS, is_number
from conch_tools.qualifiers.assertion.rules import LabelRules
from conch_tools.qualifiers.assertion.table import ALL_EFFECTS, BITS
from conch_tools.schema import PROBLEM, SOCIAL, TEST
from conch_tools.text.units import unit_words

MAX_LINKED = 40  # pieces between a `next`, `previous`, `answer` or `lead` cue and a mention
MAX_ITEM_WORDS = 3  # of a list item that such a cue reaches past
MAX_SPLIT = 7  # pieces between the two parts of a `split` cue
MAX_CANCEL = 8  # pieces between a cue and a word that cancels it

Extent = tuple[int, int]
Found = dict[int, Extent]  # for the bit of each effect, the cue that gives it

_DOSE = WORDS["dose"] | unit_words("dose", "count", "time")
_WITHOUT_DOSE = PROBLEM, TEST
_SEPARATORS = frozenset(cues.SEPARATORS)
_TRANSPARENT = frozenset(["-", "'s", "'", '"', "*", "“", "”", ">"])
_LISTED_WITH_COMMAS = ALL_EFFECTS & ~(BITS["absent"] | BITS["historical"] | BITS["conditional"])


class Pieces(NamedTuple):
    """A batch's pieces and events, as sequences that are quick to index."""

    text: str
    keys: Sequence[str]
    starts: Sequence[int]
    ends: Sequence[int]
    cells: Sequence[int]
    begins: Sequence[int]  # a passage
    firsts: Sequence[int]  # these five are of the events
    stops: Sequence[int]
    cues: Sequence[int]
    is_trigger: Sequence[int]
    is_answer: Sequence[int]


class Passage:
    """The pieces of one sentence or lead-in, from `first` to `stop`, and the rules for one label."""

    __slots__ = ("first", "is_signed", "pieces", "rules", "stop")
    pieces: Pieces
    rules: LabelRules
    first: int
    stop: int
    is_signed: bool  # in its section, `-cough` is denied

    def _key(self, piece: int) -> str:
        """The key of a piece that may lie outside the passage, and then is empty."""
        return self.pieces.keys[piece] if self.first <= piece < self.stop else ""

    def _after_marker(self) -> int:
        at = self.first
        while at < self.stop and self.pieces.cells[at] < 0:
            at += 1
        return at

    def _has_particle(self, stop: int, start: int) -> bool:
        """Whether `for` completes a cue such as `watch`: `watch closely for`, unlike `return in a week for`."""
        for key in self.pieces.keys[stop : min(start, stop + MAX_SPLIT)]:
            if key in WORDS["particles"] or key in WORDS["not_split"] or key in ",;":
                return key in WORDS["particles"]
        return False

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

    def _is_slashed(self, first: int, start: int) -> bool:
        """Whether only words and slashes, with no space, lead up to a mention: the sign of `-n/v/d` is for all."""
        between = self.pieces.text[self.pieces.starts[first] : self.pieces.starts[start]]
        return first == start or (between.endswith("/") and between.replace("/", "").isalpha())

    def _closes_list(self, end: int, between: Sequence[str]) -> bool:
        """Whether a mention after a comma is an item: `Stop A, B and C`, unlike `Stop A, B as before`."""
        after = without_brackets(self.pieces.keys[end : min(end + MAX_LINKED, self.stop)], "")
        following = next((key for key in after if not is_dose(key)), ",")
        is_last = between[-1] in WORDS["conjunctions"] or not after or after[0] in ".;"
        return (
            is_last
            or (following == "," and after[0] == ",")
            or following in WORDS["conjunctions"]
            or following in WORDS["after_list"]
        )

    def _linked(self, effects: int, between: Sequence[str], commas: bool) -> int:
        """The effects for which the words from a cue to a mention are only links, or short items and then links."""
        if not between:
            return effects
        links, reached, has_dose = self.rules.words["link"], 0, self.rules.label not in _WITHOUT_DOSE
        while effects:
            effect, item_words = effects & -effects, 0
            effects ^= effect
            for before, key in pairwise(["", *between]):
                if links.get(key, 0) & effect or key in _TRANSPARENT:
                    continue
                if key == "," and not (commas and effect & _LISTED_WITH_COMMAS):
                    break
                if key == "/" and has_dose and not item_words:
                    continue
                if self.rules.limit(key).resume & effect:
                    if not item_words and not (before == "," != key and between.count(",") > 1):
                        break  # but not at the `, and` of a list
                    item_words = 0
                elif not (has_dose and is_dose(key)):
                    item_words += 1
                    if item_words > MAX_ITEM_WORDS or not key[0].isalnum() or self.rules.limit(key).end & effect:
                        break
            else:
                reached |= 0 if item_words else effect
        return reached

    def _has_no_object(self, stop: int) -> bool:
        keys, cells = self.pieces.keys, self.pieces.cells
        if stop == self.stop or cells[stop] != cells[stop - 1] or self._breaks_line(stop):
            return True
        return not keys[stop][0].isalpha() or keys[stop] in WORDS["after_cue"]

    def _breaks_line(self, piece: int) -> bool:
        return "\n" in self.pieces.text[self.pieces.ends[piece - 1] : self.pieces.starts[piece]]

    def _answers(self, event: int) -> bool:
        """Whether a cue is an answer, as it is with words after it in `Tobacco: denies any use`."""
        keys, first = self.pieces.keys, self.pieces.firsts[event]
        if self.pieces.is_answer[event]:
            return True
        is_habit = self.rules.label == SOCIAL and keys[first].isalpha()
        return is_habit and first > self.first and (keys[first - 1] in _SEPARATORS or self._breaks_line(first))

    def _asks(self, phrase: Extent, answer: int) -> bool:
        """Whether the mention is what an answer is about."""
        keys, cells, (start, end) = self.pieces.keys, self.pieces.cells, phrase
        at = answer
        while at > end and (
            keys[at - 1] in WORDS["before_answer"] or keys[at - 1] in _SEPARATORS or keys[at - 1] == "("
        ):
            at -= 1
        if at == answer and cells[at] == cells[at - 1] and not self._breaks_line(at):
            return at <= end
        runs_on = at < answer and all(map(str.isalpha, keys[at:answer])) and cells[at - 1] == cells[answer]
        if runs_on or cells[at - 1] != cells[end - 1]:
            return False
        between = [key for key in without_brackets(keys[end:at], "") if key not in WORDS["after_question"]]
        if "?" in keys[at:answer] or (self._key(self._after_marker()) in WORDS["questions"] and ":" in keys[at:answer]):
            return _SEPARATORS.isdisjoint(key for key in between if key != "-")
        if self._key(start - 1) in WORDS["not_asked"] and self._key(start - 2) not in WORDS["asked"]:
            return False
        return not between or (
            between[0] in WORDS["alternatives"] and len(between) <= 2 * MAX_ITEM_WORDS and ":" not in between
        )

    def _is_entry(self, start: int, first: int) -> bool:
        """Whether the cue is the status of the entry that the mention heads: `Lasix 20 mg for edema - held`."""
        keys, cells = self.pieces.keys, self.pieces.cells
        head = min(self._after_marker(), self.stop - 1)
        heads = (start - head <= 3 and (start == head or cells[start] == cells[head])) or self._key(start - 1) == "("
        if cells[first] != cells[first - 1] and cells[head] != cells[first - 1]:
            return heads
        set_apart = cells[first] != cells[first - 1] or keys[first - 1] in "-([:,." or is_dose(keys[first - 1])
        return (
            heads
            and (set_apart or (keys[first] == "?" and first - start <= MAX_ITEM_WORDS))
            and {";", ","}.isdisjoint(keys[head : first - 1][-12:])
        )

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
        if rules.words["cancel"].keys().isdisjoint(keys[max(first - MAX_CANCEL, self.first) : first]):
            return False
        for at in range(first - 1, max(first - MAX_CANCEL, self.first) - 1, -1):
            key = keys[at]
            if rules.words["cancel"].get(key, 0) & effect:
                return True
            passes = (
                rules.words["link"].get(key, 0) | rules.limit(key).resume * (key != ",") | rules.trigger(key).forward
            )
            if not passes & effect and key not in _TRANSPARENT and key != ":":
                break
        return False


def passing(rules: LabelRules, key: str) -> int:
    """The effects for which this piece may stand beside a mention, between it and a `next` or `previous` cue."""
    if not key.isalpha() or (rules.label not in _WITHOUT_DOSE and is_dose(key)):
        return ALL_EFFECTS
    effects: int = rules.words["link"].get(key, 0) | rules.limit(key).resume
    return effects


def is_dose(key: str) -> bool:
    return key in _DOSE or is_number(key)


def after_separator(between: list[str], links: dict[str, int]) -> list[str]:
    """The words from a cue back to a mention, without the comma or dash of `Plavix, now stopped`."""
    at = next((n for n, key in enumerate(between) if key not in links), len(between))
    return between[:at] + between[at + 1 :] if between[at : at + 1] in ([","], [":"], [";"], ["|"]) else between


def without_brackets(keys: Sequence[str], for_open: str) -> list[str]:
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
