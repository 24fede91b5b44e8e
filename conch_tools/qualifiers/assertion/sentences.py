"""A batch's mentions among the cues of their sentences and lead-ins."""

from collections.abc import Iterator, Sequence
from functools import cache
from operator import lt
from typing import Any, cast

import numpy as np

from conch_tools.qualifiers.assertion.cues import STOP
from conch_tools.qualifiers.assertion.forms import UNTICKED, Answer, answers
from conch_tools.qualifiers.assertion.passage import MAX_CANCEL, Extent, Found, Pieces
from conch_tools.qualifiers.assertion.pieces import WORDS, PieceArrays
from conch_tools.qualifiers.assertion.rules import BITS, LabelRules, RuleSet
from conch_tools.qualifiers.assertion.scopes import MAX_SCOPE, Scopes
from conch_tools.qualifiers.assertion.screen import screen
from conch_tools.schema import PROBLEM, SOCIAL, TEST, TREATMENT, Sentence, Span
from conch_tools.storage.matrices import Array
from conch_tools.storage.tables import column_name
from conch_tools.text.batch import Batch
from conch_tools.text.layout import cells
from conch_tools.text.records import Mentions

_OPTIONS = sum(BITS[effect] for effect in ("present", "absent", "possible", "current", "former"))
_PLAIN = {BITS[effect]: effect for effect in ("absent", "hypothetical", "historical")}
NO_WORDS = (0, 0)  # where the cue of a section's or column's effect lies


def add_effects(found: Found, effects: int, cue: Extent) -> None:
    while effects:
        found.setdefault(effects & -effects, cue)
        effects &= effects - 1


class CuedSentences:
    """The sentences of some of a batch's mentions and the lines of their lead-ins, as pieces, with their cues."""

    def __init__(self, mentions: Mentions, numbers: list[int], rules: RuleSet) -> None:
        batch, labels = mentions.batch, mentions.spans.labels or [None] * len(mentions.records)
        self._rules, self._labels = rules, np.array(labels, object)[numbers]
        self._spans = spans = cast("list[Span]", [mentions.records[n] for n in numbers])
        own = mentions.spans.sentence[numbers]
        sentences, self._passage = np.unique(own, return_inverse=True)
        self._origins = batch.shifts[own] + batch.offsets[own]  # of each passage in its note
        self._placed = placed = {
            n: span
            for n, span in enumerate(spans)
            if "lead_in" in span
            or "columns" in span
            or "preceding" in span
            or "sentence" not in span
            or span.get("section") in rules.sections
        }
        extra: dict[tuple[str, ...], int] = {}  # the passages that the batch lacks, with their columns
        for n, span in placed.items():
            if "preceding" in span or "sentence" not in span:
                before = f"{span['preceding']} " if span.get("preceding") else ""
                key = before + span.get("sentence", span["text"]), *span.get("columns", ())
                self._passage[n] = extra.setdefault(key, len(sentences) + len(extra))
                self._origins[n] = (span["sentence_start"] if "sentence" in span else span["start"]) - len(before)
        lines = {
            line for lead_in in {span.get("lead_in", "") for span in placed.values()} for line in lead_in.split("\n")
        }
        self._lead_ins = {line: extra.setdefault((line,), len(sentences) + len(extra)) for line in lines}
        others = Batch([_sentence(*key) for key in extra], batch.lexicon)
        self._arrays = pieces = PieceArrays(batch, sentences, others)
        self._events = events = rules.trie.find(pieces)
        triggers = np.flatnonzero((events.cue > STOP) & (events.cue % 2 == 1))
        arrays = pieces.starts, pieces.ends, pieces.cells, *events
        self._pieces = Pieces._make(
            [pieces.text, pieces.keys.tolist(), *(own.data for own in arrays), triggers.tolist()]
        )
        event_bounds = np.searchsorted(events.stop, pieces.bounds, "right")
        bounds = pieces.bounds, event_bounds, np.searchsorted(triggers, event_bounds)
        self._bounds = np.column_stack([own for edges in bounds for own in (edges[:-1], edges[1:])])
        self._led: dict[tuple[str, frozenset[str | None]], Found] = {}
        self._answers: dict[int, list[Answer]] = {}

    def undecided(self) -> Iterator[tuple[Any, ...]]:
        """Decide the plain cases. For each other span that anything may bear on, give its label and passage, whether
        a cue or form may reach it, whether it may be in a form, and the extents of its pieces and of its term's."""
        pieces, passage, spans = self._arrays, self._passage, self._spans
        boxes = np.flatnonzero(pieces.cells < 0)
        boxes = boxes[pieces.is_among(boxes, "[(_") | (pieces.marks[boxes] > 127)]
        is_form = (np.diff(np.searchsorted(boxes, pieces.bounds)) > 0)[passage]
        is_form[[n for n, span in self._placed.items() if "columns" in span]] = True
        may_lead = cache(lambda text: any(lt(*self._bounds[self._lead_ins[own], 4:]) for own in text.split("\n")))
        is_placed, sections = np.zeros(len(spans), np.bool_), self._rules.sections
        is_placed[list(self._placed)] = [
            own.get("section") in sections or may_lead(own.get("lead_in", "")) for own in self._placed.values()
        ]
        phrases = self._extents(slice(None), [span["start"] for span in spans], [span["end"] for span in spans])
        is_near = is_form | (self._labels == SOCIAL)
        for label in set(self._labels) - {SOCIAL}:
            own = np.flatnonzero(self._labels == label)
            for is_drug in {False, label == TREATMENT}:
                rules = self._rules.for_label(label, is_drug)
                near, cues = screen(self._events, rules, phrases[own], self._bounds[passage[own], 2:4])
                is_near[own] |= near
                if label == PROBLEM:
                    plain = (cues >= 0) & ~(is_placed | is_form)[own]
                    is_near[self._decide_plain(own[plain], cues[plain], phrases[own[plain]], rules)] = False
        chosen = np.flatnonzero(is_near | is_placed)
        spans = [spans[n] for n in chosen.tolist()]
        terms = self._extents(chosen, [s.get("term_start", 0) for s in spans], [s.get("term_end", 0) for s in spans])
        columns = self._labels[chosen], passage[chosen], is_near[chosen], is_form[chosen], *phrases[chosen].T, *terms.T
        return zip(spans, *(column.tolist() for column in columns), strict=True)

    def _extents(self, spans: Array | slice, *offsets: Sequence[int]) -> Array:
        """Turn starts and ends in the spans' notes into the first and the end of their pieces."""
        starts, ends = np.array(offsets, np.intp) - self._origins[spans] + self._arrays.offsets[self._passage[spans]]
        first = np.searchsorted(self._arrays.ends, starts, "right")
        return np.column_stack([first, np.maximum(np.searchsorted(self._arrays.starts, ends), first)])

    def _decide_plain(self, spans: Array, events: Array, phrases: Array, rules: LabelRules) -> list[int]:
        """Give problems the effect of their one cue, unless a word beside either could change it. Return those done."""
        (text, keys, *_), pieces, done = self._pieces, self._arrays, []
        following = WORDS["verbs"] | WORDS["duration"]
        cancelling = {word for word, effects in rules.words["cancel"].items() if effects & sum(_PLAIN)}
        first, stop, cue, _ = (column[events] for column in self._events)
        starts, ends = pieces.starts[first], pieces.ends[stop - 1]
        in_scope = (pieces.ends[phrases[:, 1] - 1] - starts <= MAX_SCOPE) & (phrases[:, 0] < phrases[:, 1])
        columns = (
            spans,
            rules.table(cue)[:, 1] * in_scope,
            np.maximum(first - MAX_CANCEL, 0),
            first,
            *phrases.T,
            starts,
            ends,
        )
        for n, effect, before, at, own, after, start, end in zip(*(column.tolist() for column in columns), strict=True):
            may_be_statement = keys[own - 1] == "," and (keys[after] in following or keys[own] in WORDS["course"])
            if effect in _PLAIN and not may_be_statement and cancelling.isdisjoint(keys[before:at]):
                span = self._spans[n]
                if effect == BITS["historical"]:
                    span["historical"] = True
                else:
                    span["assertion"] = _PLAIN[effect]
                span["cue"] = text[start:end]
                done.append(n)
        return done

    def scopes(self, passage: int, rules: LabelRules, is_signed: bool = False) -> Scopes:
        return Scopes(self._pieces, rules, self._bounds[passage].tolist(), is_signed)

    def led(self, lead_in: str, rules: LabelRules) -> Found:
        """The effects that a lead-in gives its items."""
        if (lead_in, rules.labels) not in self._led:
            found: Found = {}
            for line in lead_in.split("\n"):
                own, ended = self.scopes(self._lead_ins[line], rules).as_lead_in()
                found = {effect: cue for effect, cue in found.items() if not effect & ended} | own
            self._led[lead_in, rules.labels] = found
        return self._led[lead_in, rules.labels]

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
