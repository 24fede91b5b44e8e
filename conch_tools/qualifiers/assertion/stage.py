"""The assert stage: what a note says about each mention, from the cues of its sentence and from its layout."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from conch_tools.errors import InputError
from conch_tools.qualifiers.assertion.cues import WORDS, cue_key
from conch_tools.qualifiers.assertion.forms import UNTICKED, Answer, answers
from conch_tools.qualifiers.assertion.passage import MAX_LINKED, Extent, Found, Pieces, is_dose
from conch_tools.qualifiers.assertion.rules import BITS, LabelRules, Rules, RuleSet
from conch_tools.qualifiers.assertion.scopes import Scopes
from conch_tools.qualifiers.assertion.screen import EVERY_LABEL
from conch_tools.schema import ENGLISH, PROBLEM, SOCIAL, TEST, Sentence, Span, role_of
from conch_tools.storage.tables import column_name
from conch_tools.text.batch import Tokenizer
from conch_tools.text.layout import BOX
from conch_tools.text.records import Mentions, flatten, rebuild

PRESENT, ABSENT, POSSIBLE, CONDITIONAL, HYPOTHETICAL, SOMEONE_ELSE, HISTORICAL = list(BITS.values())[:7]
STOPPED, ALLERGY, AVOID, CURRENT, FORMER = list(BITS.values())[7:]
_NAMES = {bit: effect for effect, bit in BITS.items()}
_ASSERTIONS = HYPOTHETICAL, ABSENT, SOMEONE_ELSE, POSSIBLE, CONDITIONAL  # in order of precedence
_STATUSES = ALLERGY, AVOID, STOPPED
_OPTIONS = PRESENT | ABSENT | POSSIBLE | CURRENT | FORMER
_SIGNED_SECTIONS = WORDS["signed_sections"]
_NO_WORDS = (0, 0)  # where the cue of a section's effect lies


def assert_mentions(mentions: Mentions, rules: Rules) -> Mentions:
    """Add `assertion`, `historical`, `status` and `cue`. Each record is decided from its own fields alone."""
    english, foreign = rules.english, []
    bits = [english.labels.get(label or "", EVERY_LABEL) for label in mentions.spans.labels]
    labels = np.array(bits or [EVERY_LABEL] * len(mentions.records), np.int32)
    near_cues = english.screen.near_cues(mentions.batch, mentions.spans, labels) | (
        labels == english.labels.get(SOCIAL)
    )
    spans = []
    for span, is_near in zip(mentions.records, near_cues.tolist(), strict=True):
        if span:
            span["assertion"], span["historical"], span["status"], span["cue"] = "present", False, None, None
            if "language" in span and _rules_for(span, rules) is not english:
                foreign.append(span)
            elif (
                is_near
                or span.get("section") in english.sections
                or ("lead_in" in span and english.screen.may_lead(span["lead_in"]))
                or "columns" in span
                or "preceding" in span
            ):
                spans.append(span)
    for some, own in (spans, english), (foreign, rules.other_languages):
        if some and own:
            _assert(some, own)
    return mentions


def assert_spans(spans: Iterable[Span], rules: Rules) -> Iterator[Span]:
    """The stage over a stream of records, as conch-assert runs it."""
    return flatten(assert_mentions(mentions, rules) for mentions in rebuild(spans, Tokenizer()))


def check_span(span: Span, rules: Rules) -> None:
    """Refuse a record from outside that `assert_mentions` would misread."""
    _rules_for(span, rules)
    if "sentence" in span:
        offset = span["start"] - span.get("sentence_start", span["start"] + 1)
        if offset < 0 or not span["sentence"].startswith(span["text"], offset):
            raise InputError('"sentence" and "sentence_start" do not fit "text"; mend them, or leave both out')
    has_term = "term_start" in span or "term_end" in span
    if has_term and not span["start"] <= span.get("term_start", -1) <= span.get("term_end", -1) <= span["end"]:
        raise InputError('"term_start" and "term_end" are not inside the span; mend them, or leave both out')


def _rules_for(span: Span, rules: Rules) -> RuleSet:
    if span.get("language") in (None, ENGLISH):
        return rules.english
    if rules.other_languages is None:
        raise InputError(
            'the record\'s "language" is not ENG, but the bundled rules are English; give yours with --rules'
        )
    return rules.other_languages


def _assert(spans: Sequence[Span], rules: RuleSet) -> None:
    passages = _Passages(spans, rules)
    for span, (passage, first, stop, term_first, term_stop) in zip(spans, passages.places(), strict=True):
        label, section = role_of(span), span.get("section") or ""
        if first == stop or not (
            passages.has_marks[passage] or section in rules.sections or "lead_in" in span or label == SOCIAL
        ):
            continue
        own = rules.for_label(label if label in rules.labels else None)
        phrase, term = (
            (first, stop),
            (term_first, term_stop) if "term_start" in span and term_first < term_stop else None,
        )
        if term and span.get("cui", "") is None and "confidence" in span:
            term = phrase  # no concept names a part of it, so it keeps the `not` of `not gaining weight`
        scopes = passages.scopes(passage, own, section in _SIGNED_SECTIONS)
        found = scopes.reaching(phrase, term, passages.led(span["lead_in"], own) if "lead_in" in span else {})
        if section in rules.sections and (effects := own.words["section"].get(section)):
            _add(found, effects & ~scopes.exempt(phrase), _NO_WORDS)
        box = passages.from_form(found, passage, span, phrase, own) if passages.is_laid_out[passage] else None
        if found or label == SOCIAL:
            _decide(span, label, found, phrase, scopes, box)


def _add(found: Found, effects: int, cue: Extent) -> None:
    while effects:
        found.setdefault(effects & -effects, cue)
        effects &= effects - 1


class _Passages:
    """The sentences of some spans and the lines of their lead-ins, in one batch of pieces, with their cues."""

    def __init__(self, spans: Sequence[Span], rules: RuleSet) -> None:
        self._sentences: list[Sentence] = []
        self._lead_ins: dict[str, int] = {}  # the passage of each line
        self._places: list[tuple[int, int, int, int, int]] = []  # each span's passage, and its offsets and its term's
        self._gather(spans)
        self._batch = batch = rules.pieces.batch(self._sentences)
        events = rules.finder.find(batch)
        triggers = np.flatnonzero(events.cue >= rules.finder.first_trigger)
        arrays = batch.starts, batch.ends, batch.cell_of, *events
        self._pieces = Pieces._make([batch.text, batch.written(), *(own.data for own in arrays), triggers.tolist()])
        event_bounds = np.searchsorted(events.stop, batch.bounds, "right")
        bounds = batch.bounds, event_bounds, np.searchsorted(triggers, event_bounds)
        self._bounds = np.column_stack([own for edges in bounds for own in (edges[:-1], edges[1:])]).tolist()
        self.is_laid_out = np.bincount(batch.sentence_of[batch.cell_of != 0], minlength=len(self._sentences)).tolist()
        self.has_marks = (np.diff(bounds[2]) + self.is_laid_out).tolist()  # cues, or cells
        self._scopes: dict[tuple[int, str | None, bool], Scopes] = {}
        self._led: dict[tuple[str, str | None], Found] = {}
        self._answers: dict[int, list[Answer]] = {}

    def _gather(self, spans: Sequence[Span]) -> None:
        last: Any = None
        for span in spans:
            own = span.get("sentence", span["text"]), span.get("preceding"), span.get("columns")
            if own != last:
                last, shift = own, len(own[1]) + 1 if own[1] else 0
                self._add_passage(f"{own[1]} {own[0]}" if own[1] else own[0], own[2])
                passage = len(self._sentences) - 1
            origin = (span["sentence_start"] if "sentence" in span else span["start"]) - shift
            start, end = span["start"] - origin, span["end"] - origin
            if "term_start" in span:
                self._places.append((passage, start, end, span["term_start"] - origin, span["term_end"] - origin))
            else:
                self._places.append((passage, start, end, start, end))
            if "lead_in" in span:
                for line in span["lead_in"].split("\n"):
                    if self._lead_ins.setdefault(line, len(self._sentences)) == len(self._sentences):
                        self._add_passage(line)

    def _add_passage(self, text: str, columns: list[str] | None = None) -> None:
        self._sentences.append({"doc": "", "start": 0, "end": len(text), "text": text})
        if columns:
            self._sentences[-1]["columns"] = columns

    def places(self) -> Iterator[tuple[int, ...]]:
        """For each span: its passage, and the first and the end of its pieces and of its term's."""
        batch, places = self._batch, np.array(self._places, np.intp)
        offsets = places[:, 1:] + batch.offsets[places[:, 0], None]
        firsts = np.searchsorted(batch.ends, offsets[:, ::2], "right")
        stops = np.maximum(np.searchsorted(batch.starts, offsets[:, 1::2]), firsts)
        columns = places[:, 0], firsts[:, 0], stops[:, 0], firsts[:, 1], stops[:, 1]
        return zip(*(column.tolist() for column in columns), strict=True)

    def scopes(self, passage: int, rules: LabelRules, is_signed: bool = False) -> Scopes:
        key = passage, rules.label, is_signed
        if key not in self._scopes:
            self._scopes[key] = Scopes(self._pieces, rules, self._bounds[passage], is_signed)
        return self._scopes[key]

    def led(self, lead_in: str, rules: LabelRules) -> Found:
        """The effects that a lead-in gives its items."""
        if (lead_in, rules.label) not in self._led:
            found: Found = {}
            for line in lead_in.split("\n"):
                own, ended = self.scopes(self._lead_ins[line], rules).as_lead_in()
                found = {effect: cue for effect, cue in found.items() if not effect & ended} | own
            self._led[lead_in, rules.label] = found
        return self._led[lead_in, rules.label]

    def from_form(self, found: Found, passage: int, span: Span, phrase: Extent, rules: LabelRules) -> str | None:
        """Add the effects of the mention's box, or of its row's columns. Return the box or mark that decided."""
        text, columns = self._sentences[passage]["text"], span.get("columns", ())
        if not columns and not BOX.search(text):
            return None
        for column in columns:
            _add(found, rules.words["column"].get(column_name(column), 0), _NO_WORDS)
        if passage not in self._answers:
            self._answers[passage] = answers(text, columns)
        at = span["start"] - span.get("sentence_start", span["start"]) + len(text) - len(span.get("sentence", text))
        is_to_do = rules.label != PROBLEM and span.get("section") in WORDS["ordering_sections"]
        own = [answer for answer in self._answers[passage] if answer.start <= at < answer.end]
        for effect in [effect for effect, cue in found.items() if own and cue[0] >= phrase[1] and effect & _OPTIONS]:
            del found[effect]  # an option is no answer unless it is ticked
        written = None
        for _, _, cue, place in own:
            if not (cue == UNTICKED and is_to_do) and (effects := rules.trigger(cue_key(cue)).answer):
                _add(found, effects, _NO_WORDS)
                written = text[slice(*place)]
        return written


def _decide(span: Span, label: str | None, found: Found, phrase: Extent, scopes: Scopes, box: str | None) -> None:
    """Settle what the cues disagree on, and write the fields."""
    pieces = scopes.pieces
    if PRESENT in found:
        for effect in (ABSENT, POSSIBLE, HYPOTHETICAL):
            found.pop(effect, None)
    if STOPPED in found:
        is_step = span.get("section") == "procedure" and pieces.keys[found[STOPPED][0]] in WORDS["surgical_steps"]
        if is_step or CURRENT in found:  # `held, and since restarted`
            del found[STOPPED]
        elif HYPOTHETICAL in found:  # `Hold lisinopril if dizzy` says that it is taken
            del found[STOPPED], found[HYPOTHETICAL]
        elif pieces.keys[found[STOPPED][0]] in WORDS["replacing"] and not _is_replaced(found[STOPPED], phrase, scopes):
            del found[STOPPED]
    if ABSENT in found:
        _settle_denial(span, label, found, phrase, scopes)
    assertion, status = _strongest(sum(found))
    span["assertion"], span["historical"], span["status"] = _NAMES[assertion], HISTORICAL in found, _NAMES.get(status)
    if label == SOCIAL:
        status = FORMER if FORMER in found and CURRENT not in found else CURRENT
        span["status"] = _NAMES[status] if assertion in (PRESENT, CONDITIONAL) else None
        if assertion == ABSENT and SOMEONE_ELSE not in found:
            around = pieces.keys[max(phrase[0] - 3, scopes.first) : min(phrase[1] + 2, scopes.stop)]
            span["status"] = "never" if WORDS["only_now"].isdisjoint(around) else None
    for effect in (assertion, status, HISTORICAL):
        if effect in found:
            first, stop = found[effect]
            span["cue"] = pieces.text[pieces.starts[first] : pieces.ends[stop - 1]] if stop else box
            break


@cache
def _strongest(effects: int) -> tuple[int, int]:
    """The assertion and the status, if any, that come first among some effects."""
    return next(filter(effects.__and__, _ASSERTIONS), PRESENT), next(filter(effects.__and__, _STATUSES), 0)


def _settle_denial(span: Span, label: str | None, found: Found, phrase: Extent, scopes: Scopes) -> None:
    keys, (first, stop), columns = scopes.pieces.keys, found[ABSENT], span.get("columns")
    is_own = scopes.first <= first < stop <= scopes.stop  # and not its lead-in's
    if AVOID in found or (
        columns and is_own and (cell := scopes.pieces.cells[first]) < len(columns) and _is_aside(columns[cell])
    ):
        del found[ABSENT]
    elif POSSIBLE in found and is_own and "," in keys[stop : found[POSSIBLE][0]]:
        del found[ABSENT]  # `no fracture, possible sprain`, unlike `no mass suspicious for cancer`
    elif label == SOCIAL:
        ended = not WORDS["no_longer"].isdisjoint(keys[phrase[1] : min(phrase[1] + 3, scopes.stop)])
        if ended and keys[first] != "never":  # `No tobacco since 2010`
            found[FORMER] = found.pop(ABSENT)
    elif label not in (PROBLEM, TEST, None) and is_own and _is_order(span, (first, stop), phrase, scopes):
        found[AVOID] = found.pop(ABSENT)
    else:
        found.pop(ALLERGY, None)
        found.pop(STOPPED, None)


def _is_aside(column: str) -> bool:
    """A `No` under `Present on admission` does not deny the row's problem."""
    return column_name(column.rstrip("?")) in WORDS["aside_columns"]


def _is_replaced(cue: Extent, phrase: Extent, scopes: Scopes) -> bool:
    """`Change Lasix to Bumex` stops it, and `Change Lasix to 20 mg PO` does not."""
    keys = scopes.pieces.keys
    after = keys[phrase[1] : min(phrase[1] + MAX_LINKED, scopes.stop)]
    at = next((n for n, key in enumerate(after) if key in WORDS["replaced_by"]), None)
    if at is None:
        return cue[1] > cue[0] + 1 or phrase[1] <= cue[0] < scopes.stop  # `switched from`, `(switched)`
    successor = next((key for key in after[at + 1 :] if not is_dose(key)), ".")
    return successor.isalpha() and successor not in WORDS["after_cue"] and successor not in keys[slice(*phrase)]


def _is_order(span: Span, cue: Extent, phrase: Extent, scopes: Scopes) -> bool:
    """In a plan, `No NSAIDs` forbids them, while `No antibiotics needed` only reports."""
    keys = scopes.pieces.keys
    if span.get("section") not in WORDS["ordering_sections"] or " ".join(keys[slice(*cue)]) not in WORDS["forbidding"]:
        return False
    opens_clause = cue[0] == scopes.first or not keys[cue[0] - 1].isalpha() or keys[cue[0] - 1] == "so"
    is_item = phrase[0] - cue[1] < 2 or keys[phrase[0] - 1] in (",", "/", *WORDS["conjunctions"])
    return opens_clause and is_item and WORDS["reporting"].isdisjoint(keys[phrase[1] : min(phrase[1] + 1, scopes.stop)])
