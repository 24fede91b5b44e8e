"""A batch's mentions among the cues of their sentences and lead-ins. Arrays rule out those that no cue reaches."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from conch_tools.qualifiers.assertion.cues import STOP
from conch_tools.qualifiers.assertion.forms import UNTICKED, Answer, answers
from conch_tools.qualifiers.assertion.passage import Extent, Found, Pieces
from conch_tools.qualifiers.assertion.pieces import WORDS, PieceArrays
from conch_tools.qualifiers.assertion.rules import BITS, LabelRules, RuleSet
from conch_tools.qualifiers.assertion.scopes import Scopes
from conch_tools.schema import PROBLEM, SOCIAL, TEST, TREATMENT, Sentence, Span
from conch_tools.storage.matrices import Array
from conch_tools.storage.tables import column_name
from conch_tools.text.batch import Batch
from conch_tools.text.layout import cells
from conch_tools.text.records import Mentions

_OPTIONS = sum(BITS[effect] for effect in ("present", "absent", "possible", "current", "former"))
NO_WORDS = (0, 0)  # where the cue of a section's or column's effect lies


def add_effects(found: Found, effects: int, cue: Extent) -> None:
    while effects:
        found.setdefault(effects & -effects, cue)
        effects &= effects - 1


class CuedSentences:
    """The sentences of some of a batch's mentions and the lines of their lead-ins, as pieces, with their cues."""

    def __init__(self, mentions: Mentions, numbers: list[int], rules: RuleSet) -> None:
        batch, labels = mentions.batch, mentions.spans.labels or [None] * len(mentions.records)
        self._rules, self._labels = rules, [labels[n] for n in numbers]
        self._spans = spans = cast("list[Span]", [mentions.records[n] for n in numbers])
        own = mentions.spans.where(np.array(numbers))
        sentences, self._passage = np.unique(own.sentence, return_inverse=True)
        self._origins = batch.shifts[own.sentence] + batch.offsets[own.sentence]  # of each passage in its note
        self._offsets = np.column_stack([own.start, own.end]) - batch.offsets[own.sentence, None]
        self._is_placed = np.array([span.get("section") in rules.sections or "lead_in" in span for span in spans])
        extra: dict[tuple[str, ...], int] = {}  # the passages that the batch lacks, with their columns
        for n in [n for n, span in enumerate(spans) if "preceding" in span or "sentence" not in span]:
            span, before = spans[n], f"{spans[n]['preceding']} " if spans[n].get("preceding") else ""
            key = before + span.get("sentence", span["text"]), *span.get("columns", ())
            self._passage[n] = extra.setdefault(key, len(sentences) + len(extra))
            self._origins[n] = (span["sentence_start"] if "sentence" in span else span["start"]) - len(before)
            self._offsets[n] = span["start"] - self._origins[n], span["end"] - self._origins[n]
        lines = (
            line for lead_in in {span["lead_in"] for span in spans if "lead_in" in span} for line in lead_in.split("\n")
        )
        self._lead_ins = {line: extra.setdefault((line,), len(sentences) + len(extra)) for line in lines}
        others = Batch([_sentence(*key) for key in extra], batch.lexicon)
        self._arrays = pieces = PieceArrays(batch, sentences, others)
        self._events = events = rules.trie.find(pieces)
        self._triggers = triggers = np.flatnonzero((events.cue > STOP) & (events.cue % 2 == 1))
        arrays = pieces.starts, pieces.ends, pieces.cells, *events
        self._pieces = Pieces._make(
            [pieces.text, pieces.keys.tolist(), *(own.data for own in arrays), triggers.tolist()]
        )
        event_bounds = np.searchsorted(events.stop, pieces.bounds, "right")
        bounds = pieces.bounds, event_bounds, np.searchsorted(triggers, event_bounds)
        self._bounds = np.column_stack([own for edges in bounds for own in (edges[:-1], edges[1:])])
        self._led: dict[tuple[str, int], Found] = {}
        self._answers: dict[int, list[Answer]] = {}

    def places(self) -> Iterator[tuple[Any, ...]]:
        """For each span that anything may bear on: its label and passage, whether a cue or form may reach it, whether
        it may have boxes or columns, and the first and the end of its pieces and of its term's."""
        pieces, passage = self._arrays, self._passage
        boxes = np.flatnonzero(pieces.cells < 0)
        boxes = boxes[pieces.is_among(boxes, "[(_") | (pieces.marks[boxes] > 127)]
        is_form = (np.diff(np.searchsorted(boxes, pieces.bounds)) > 0)[passage]
        is_form[[n for n, span in enumerate(self._spans) if "columns" in span]] = True
        is_near = self._near_cues() | is_form
        chosen = np.flatnonzero(is_near | self._is_placed)
        spans, labels = ([own[n] for n in chosen.tolist()] for own in (self._spans, self._labels))
        offsets = [(s["start"], s["end"], s.get("term_start", 0), s.get("term_end", 0)) for s in spans]
        extents = self._extents(
            np.array(offsets, np.intp).reshape(-1, 4) - self._origins[chosen, None], passage[chosen]
        )
        columns = passage[chosen], is_near[chosen], is_form[chosen], *extents.T
        return zip(spans, labels, *(column.tolist() for column in columns), strict=True)

    def _extents(self, offsets: Array, passages: Array) -> Array:
        """Turn pairs of offsets in passages into pairs of pieces."""
        extents: Array = offsets + self._arrays.offsets[passages, None]
        extents[:, ::2] = np.searchsorted(self._arrays.ends, extents[:, ::2], "right")
        extents[:, 1::2] = np.maximum(np.searchsorted(self._arrays.starts, extents[:, 1::2]), extents[:, ::2])
        return extents

    def _near_cues(self) -> Array:
        """For each span, whether a cue for its label lies on the side that it reaches from. Most have none."""
        first, stop, cue, is_answer = (column[self._triggers] for column in self._events)
        cues, which = np.unique(cue, return_inverse=True)
        extents, bounds = self._extents(self._offsets, self._passage), self._bounds[self._passage]
        labels = np.array(self._labels, object)
        near: Array = labels == SOCIAL
        for label in set(self._labels) - {SOCIAL}:
            own = np.flatnonzero(labels == label)
            for rules in [self._rules.for_label(label, is_drug) for is_drug in {False, label == TREATMENT}]:
                sides = np.array([rules[cue].sides for cue in cues.tolist()], np.intp)[which]
                ahead, behind = first[sides & 1 > 0], stop[(sides & 2 > 0) | ((sides & 4 > 0) & is_answer)]
                near[own] |= np.searchsorted(ahead, bounds[own, 0]) < np.searchsorted(ahead, extents[own, 1])
                near[own] |= np.searchsorted(behind, extents[own, 0], "right") < np.searchsorted(
                    behind, bounds[own, 1], "right"
                )
        return near

    def scopes(self, passage: int, rules: LabelRules, is_signed: bool = False) -> Scopes:
        return Scopes(self._pieces, rules, self._bounds[passage].tolist(), is_signed)

    def led(self, lead_in: str, rules: LabelRules) -> Found:
        """The effects that a lead-in gives its items."""
        if (lead_in, id(rules)) not in self._led:
            found: Found = {}
            for line in lead_in.split("\n"):
                own, ended = self.scopes(self._lead_ins[line], rules).as_lead_in()
                found = {effect: cue for effect, cue in found.items() if not effect & ended} | own
            self._led[lead_in, id(rules)] = found
        return self._led[lead_in, id(rules)]

    def from_form(self, found: Found, passage: int, span: Span, phrase: Extent, rules: LabelRules) -> str | None:
        """Add the effects of the mention's box, or of its row's columns. Return the box or mark that decided."""
        origin, end = self._arrays.offsets[passage : passage + 2].tolist()
        text, columns = self._pieces.text[origin : end - 1], span.get("columns", ())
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
