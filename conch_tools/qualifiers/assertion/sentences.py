"""A batch's mentions among the cues of their sentences and lead-ins."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from struct import Struct
from typing import Any

import numpy as np

from conch_tools.qualifiers.assertion.forms import UNTICKED, Answer, answers
from conch_tools.qualifiers.assertion.passage import Extent, Found, Pieces
from conch_tools.qualifiers.assertion.pieces import WORDS, PieceArrays
from conch_tools.qualifiers.assertion.plain import decide_plain
from conch_tools.qualifiers.assertion.rules import LabelRules, RuleSet
from conch_tools.qualifiers.assertion.scopes import Scopes, Step
from conch_tools.qualifiers.assertion.table import BITS
from conch_tools.qualifiers.assertion.walk import MentionArrays, Walk
from conch_tools.schema import PROBLEM, SOCIAL, TEST, TREATMENT, Sentence, Span
from conch_tools.storage.matrices import Array, Numbering
from conch_tools.storage.tables import column_name
from conch_tools.text.batch import Batch
from conch_tools.text.layout import cells
from conch_tools.text.records import Mentions

MAX_WALKED = 2048  # mentions at once, since each can have hundreds of steps
_OPTIONS = sum(BITS[effect] for effect in ("present", "absent", "possible", "current", "former"))
_ROW = Struct("6q")
_NOWHERE = -(2**62)  # before every piece
NO_WORDS = (-1, -1)  # the cue of a section's or column's effect, at the empty piece that ends a batch


def add_effects(found: Found, effects: int, cue: Extent) -> None:
    while effects:
        found.setdefault(effects & -effects, cue)
        effects &= effects - 1


# A mention that the arrays could not decide: its record, label, rules and passage, whether it may be in a form, the
# first four arguments of Scopes.reaching, and the effects that its lead-in can still give.
Undecided = tuple[Span, str | None, LabelRules, int, bool, Extent, Extent, list[Step], list[int], int]


class CuedSentences:
    """The sentences of some of a batch's mentions and the lines of their lead-ins, as pieces, with their cues."""

    def __init__(self, mentions: Mentions, numbers: Array, placed: Sequence[int], rules: RuleSet) -> None:
        """`numbers` says which of the mentions, in order, and `placed` which of those have more than a sentence."""
        batch, labels = mentions.batch, mentions.spans.labels or [None] * len(mentions.records)
        self._rules, self._labels = rules, np.array(labels, object)[numbers]
        self._numbers, self._records = numbers, mentions.records
        own = mentions.spans.sentence[numbers]
        is_used = np.bincount(own) > 0
        sentences, self._passage = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[own]
        self._origins = batch.shifts[own] + batch.offsets[own]  # of each passage in its note
        self._has_columns, self._in_section, self._is_led = np.zeros((3, len(numbers)), np.bool_)
        led, extra = self._read_places(placed, len(sentences))
        others = Batch([_sentence(*key) for key in extra], batch.lexicon)
        self._arrays = pieces = PieceArrays(batch, sentences, others)
        is_own = self._passage < len(sentences)  # in any other passage, the mention may lie anywhere
        self._starts = np.where(is_own, mentions.spans.start[numbers], pieces.offsets[self._passage])
        self._ends = np.where(is_own, mentions.spans.end[numbers], pieces.limits[self._passage])
        self._events = events = rules.trie.find(pieces)
        arrays = pieces.starts, pieces.ends, pieces.cells, pieces.begins, *events
        self._keys = [""] * len(pieces.words)  # filled in for the few passages that are read word by word
        self._pieces = Pieces._make([pieces.text, self._keys, *(own.data for own in arrays)])
        bounds = np.searchsorted(events.stop, pieces.bounds, "right")
        self._bounds = np.column_stack([pieces.bounds[:-1], pieces.bounds[1:], bounds[:-1], bounds[1:]])
        self._triggers = np.append(np.flatnonzero(events.is_trigger), len(events.cue))
        self._first_triggers = self._triggers[np.searchsorted(self._triggers, bounds[:-1])]
        self._has_trigger = self._first_triggers < bounds[1:]  # by passage
        for lead_in, lines in self._lead_ins.items():
            if any(map(self._has_trigger.item, lines)):
                self._is_led[led[lead_in]] = True
        self._led: dict[tuple[str, int], Found] = {}
        self._answers: dict[int, list[Answer]] = {}

    def _read_places(self, placed: Sequence[int], known: int) -> tuple[dict[str, list[int]], list[tuple[str, ...]]]:
        """Return the mentions under each lead-in, and the passages after the `known` ones, with their columns."""
        led: dict[str, list[int]] = {}
        extra = Numbering()
        for n, number in zip(np.searchsorted(self._numbers, placed).tolist(), placed, strict=True):
            span = self._records[number]
            if "lead_in" in span:
                led.setdefault(span["lead_in"], []).append(n)
            if "columns" in span:
                self._has_columns[n] = True
            if span.get("section") in self._rules.sections:
                self._in_section[n] = True
            if "preceding" in span or "sentence" not in span:
                before = f"{span['preceding']} " if span.get("preceding") else ""
                self._passage[n] = known + extra[before + span.get("sentence", span["text"]), *span.get("columns", ())]
                self._origins[n] = (span["sentence_start"] if "sentence" in span else span["start"]) - len(before)
        lines, known = Numbering(), known + len(extra)  # a lead-in's cue is told by lying after every sentence
        self._lead_ins = {lead_in: [known + lines[line,] for line in lead_in.split("\n")] for lead_in in led}
        return led, [*extra, *lines]

    def undecided(self) -> Iterator[Undecided]:
        """Decide the plain cases, and give each other mention that anything may bear on."""
        pieces, passage = self._arrays, self._passage
        boxes = np.flatnonzero(pieces.cells < 0)
        boxes = boxes[pieces.is_among(boxes, "[(_") | (pieces.marks[boxes] > 127)]
        is_form = (np.diff(np.searchsorted(boxes, pieces.bounds)) > 0)[passage] | self._has_columns
        is_special = is_form | self._in_section | self._is_led | (self._labels == SOCIAL)
        chosen = np.flatnonzero(is_special | self._faces_cue())
        for start in range(0, len(chosen), MAX_WALKED):
            some = chosen[start : start + MAX_WALKED]
            yield from self._walk(some, is_special[some], is_form[some])

    def _faces_cue(self) -> Array:
        """Whether a cue of each mention's passage points its way. The others' records need not be fetched."""
        pieces, events, triggers = self._arrays, self._events, self._triggers[:-1]
        ahead, behind, answers = self._rules.reaches()[events.cue[triggers]].T
        ahead, behind = triggers[ahead], triggers[behind | answers & events.is_answer[triggers]]
        starts = np.append(pieces.starts[events.first[ahead]], len(pieces.text))
        ends = np.append(0, pieces.ends[events.stop[behind] - 1])
        earliest = starts[np.searchsorted(starts, pieces.offsets[:-1])]  # by passage; a later one's, if it has none
        latest = ends[np.searchsorted(ends, pieces.limits, "right") - 1]
        found: Array = (earliest[self._passage] < self._ends) | (latest[self._passage] > self._starts)
        return found

    def _walk(self, chosen: Array, is_special: Array, is_form: Array) -> Iterator[Undecided]:
        spans = list(map(self._records.__getitem__, self._numbers[chosen].tolist()))
        places, rules = self._places(chosen, spans), self._rules
        walk = Walk(self._arrays, self._events, rules)
        (steps, at_start), (followed, after) = walk.back(places), walk.forward(places)
        edges = np.arange(len(chosen) + 1)
        before_at, after_at = np.searchsorted(steps.mention, edges), np.searchsorted(followed, edges)
        is_left = (is_special | (np.diff(after_at) > 0)) & (places.first < places.stop)
        has_steps = (np.diff(before_at) > 0) & (places.first < places.stop)
        is_left |= has_steps & ~decide_plain(walk, spans, self._labels[chosen], places, steps, has_steps & ~is_left)
        left = np.flatnonzero(is_left)

        def column(values: Array) -> list[Any]:
            own: list[Any] = values[left].tolist()
            return own

        def parts(values: list[Any], bounds: Array) -> Iterator[list[Any]]:
            return map(values.__getitem__, map(slice, column(bounds), column(bounds[1:])))

        before = list(zip(steps.event.tolist(), steps.scope.tolist(), steps.is_open.tolist(), strict=True))
        return zip(
            map(spans.__getitem__, left.tolist()),
            column(self._labels[chosen]),
            map(rules.labels.__getitem__, column(places.label)),
            column(self._passage[chosen]),
            column(is_form),
            zip(column(places.first), column(places.stop), strict=True),
            zip(column(places.term_first), column(places.term_stop), strict=True),
            parts(before, before_at),
            parts(after.tolist(), after_at),
            column(at_start * places.is_led),
            strict=True,
        )

    def _places(self, chosen: Array, spans: Sequence[Span]) -> MentionArrays:
        labels, passage, is_led = self._labels[chosen].tolist(), self._passage[chosen], self._is_led[chosen]
        first, stop, term_first, term_stop, is_unlinked, is_drug = self._read(chosen, labels, spans)
        rules = list(map(self._rules.for_label, labels, is_drug.tolist()))
        bare, ends = np.flatnonzero(term_first == term_stop), self._events.stop[self._triggers[:-1]]
        # No concept names a part of an unlinked phrase, so it keeps the `not` of `not gaining weight`.
        is_whole = (term_first == term_stop) | is_unlinked
        term_first, term_stop = np.where(is_whole, first, term_first), np.where(is_whole, stop, term_stop)
        has_cue = np.searchsorted(ends, first[bare], "right") < np.searchsorted(ends, stop[bare], "right")
        for n in bare[has_cue].tolist():
            term_first[n], term_stop[n] = self.scopes(passage[n], rules[n]).between_outer_cues(first[n], stop[n])
        low, high = self._bounds[passage, 2:].T
        low = np.where(is_led, low, np.minimum(self._first_triggers[passage], high))
        numbers = np.fromiter(map(attrgetter("number"), rules), np.intp)
        return MentionArrays(numbers, first, stop, term_first, term_stop, low, high, is_led)

    def _read(self, chosen: Array, labels: Sequence[str | None], spans: Sequence[Span]) -> tuple[Array, ...]:
        """The first and the end of each span's pieces and of its term's; whether it has no concept, and is a drug."""
        rows = [  # in one pass, since fetching a record from memory costs more than reading it
            _ROW.pack(
                span["start"],
                span.get("term_start", _NOWHERE),
                span["end"],
                span.get("term_end", _NOWHERE),
                span.get("cui", "") is None and "confidence" in span,
                label == TREATMENT and str(span.get("code")).startswith("RXNORM:"),
            )
            for label, span in zip(labels, spans, strict=True)
        ]
        table, pieces = np.frombuffer(b"".join(rows), np.int64).reshape(-1, 6).T, self._arrays
        offsets = table[:4] + pieces.offsets[self._passage[chosen]] - self._origins[chosen]
        firsts = np.searchsorted(pieces.ends[:-2], offsets[:2], "right")  # not past the padding
        stops = np.maximum(np.searchsorted(pieces.starts[:-2], offsets[2:]), firsts)
        return firsts[0], stops[0], firsts[1], stops[1], table[4] > 0, table[5] > 0

    def scopes(self, passage: int, rules: LabelRules, is_signed: bool = False) -> Scopes:
        first, stop, *_ = bounds = self._bounds[passage].tolist()
        if not self._keys[first]:
            self._keys[first:stop] = self._arrays.keys(slice(first, stop))
        return Scopes(self._pieces, rules, bounds, is_signed)

    def led(self, lead_in: str, rules: LabelRules) -> Found:
        """The effects that a lead-in gives its items."""
        if (lead_in, rules.number) not in self._led:
            found: Found = {}
            for line in self._lead_ins[lead_in]:
                own, ended = self.scopes(line, rules).as_lead_in()
                found = {effect: cue for effect, cue in found.items() if not effect & ended} | own
            self._led[lead_in, rules.number] = found
        return self._led[lead_in, rules.number]

    def from_form(self, found: Found, passage: int, span: Span, phrase: Extent, rules: LabelRules) -> str | None:
        """Add the effects of the mention's box, or of its row's columns. Return the box or mark that decided."""
        origin, end = self._arrays.offsets.item(passage), self._arrays.limits.item(passage)
        text, columns = self._pieces.text[origin:end], span.get("columns", ())
        for column, cell in zip(columns, cells(text, in_table=True) if columns else (), strict=False):
            if text[slice(*cell)].strip("-–—"):
                add_effects(found, rules.words["column"].get(column_name(column), 0), NO_WORDS)
        if passage not in self._answers:
            self._answers[passage] = answers(text, columns)
        at = self._pieces.starts[phrase[0]] - origin
        is_ordered = span.get("section") in WORDS["ordering_sections"]
        own = [answer for answer in self._answers[passage] if answer.start <= at < answer.end]
        for effect in [effect for effect, cue in found.items() if own and cue[0] >= phrase[1] and effect & _OPTIONS]:
            del found[effect]  # an option is no answer unless it is ticked
        written = None
        for start, _, cue, place in own:
            is_task = rules.label == TEST or (is_ordered and (rules.label != PROBLEM or at > start))
            is_to_do = cue == UNTICKED and is_task and text[place[0]] == "["  # `[ ] CBC tonight`
            if not is_to_do and (effects := rules.trigger(cue).answer):
                add_effects(found, effects, NO_WORDS)
                written = text[slice(*place)]
        return written


def _sentence(text: str, *columns: str) -> Sentence:
    sentence: Sentence = {"doc": "", "start": 0, "end": len(text), "text": text}
    return {**sentence, "columns": list(columns)} if columns else sentence
