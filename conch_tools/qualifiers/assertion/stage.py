"""The assert stage: what a note says about each mention, from the cues of its sentence and from its layout."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile

import numpy as np

from conch_tools.errors import InputError
from conch_tools.qualifiers.assertion.passage import MAX_LINKED, Extent, Found, is_dose
from conch_tools.qualifiers.assertion.pieces import WORDS
from conch_tools.qualifiers.assertion.rules import Rules, RuleSet
from conch_tools.qualifiers.assertion.scopes import Scopes
from conch_tools.qualifiers.assertion.sentences import NO_WORDS, CuedSentences, add_effects
from conch_tools.qualifiers.assertion.table import BITS, DRUG
from conch_tools.schema import ENGLISH, PROBLEM, SOCIAL, TEST, TREATMENT, Span
from conch_tools.storage.tables import column_name
from conch_tools.text.batch import Tokenizer
from conch_tools.text.records import Mentions, flatten, rebuild
from conch_tools.text.regexes import lazy_regex

PRESENT, ABSENT, POSSIBLE, CONDITIONAL, HYPOTHETICAL, SOMEONE_ELSE, HISTORICAL = list(BITS.values())[:7]
STOPPED, ALLERGY, AVOID, CURRENT, FORMER = list(BITS.values())[7:]
_NAMES = {bit: effect for effect, bit in BITS.items()}
_ASSERTIONS = HYPOTHETICAL, ABSENT, SOMEONE_ELSE, POSSIBLE, CONDITIONAL  # in order of precedence
_STATUSES = ALLERGY, AVOID, STOPPED
_SIGNED_SECTIONS = WORDS["signed_sections"]
MAX_ENDED = 8  # pieces between a drug and a word that puts its use in the past
_YEAR = lazy_regex(r"(?:19|20)\d\d")
_NOTHING: Found = {}


def assert_mentions(mentions: Mentions, rules: Rules) -> Mentions:
    """Add `assertion`, `historical`, `status` and `cue`. Each record is decided from its own fields alone."""
    own, sections = rules.english, rules.english.sections
    others: list[int] = []
    foreign: list[int] = []
    placed: list[int] = []
    for n, span in enumerate(mentions.records):
        if not span:
            others.append(n)
            continue
        span["assertion"], span["historical"], span["status"], span["cue"] = "present", False, None, None
        if "language" in span and _rules_for(span, rules) is not own:
            foreign.append(n)
        elif (
            "lead_in" in span
            or "columns" in span
            or "preceding" in span
            or "sentence" not in span
            or span.get("section") in sections
        ):
            placed.append(n)
    english = np.delete(np.arange(len(mentions.records)), others + foreign)
    if len(english):
        _assert(CuedSentences(mentions, english, placed, own))
    if foreign and rules.other_languages:
        _assert(CuedSentences(mentions, np.array(foreign), foreign, rules.other_languages))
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


def _assert(sentences: CuedSentences) -> None:
    for span, label, own, passage, is_form, phrase, term, before, after, at_start in sentences.undecided():
        section = span.get("section") or ""
        scopes, led = sentences.scopes(passage, own, section in _SIGNED_SECTIONS), _NOTHING
        if at_start:
            led = {effect: cue for effect, cue in sentences.led(span["lead_in"], own).items() if effect & at_start}
        found = scopes.reaching(phrase, term, before, after, led)
        if effects := own.words["section"].get(section):
            add_effects(found, effects & ~scopes.exempt(phrase), NO_WORDS)
        box = sentences.from_form(found, passage, span, phrase, own) if is_form else None
        if found or label == SOCIAL:
            _decide(span, label, found, phrase, scopes, box)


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
        elif not _is_over(found[STOPPED], phrase, scopes):
            del found[STOPPED]
    if (
        HYPOTHETICAL in found
        and ABSENT not in found
        and (AVOID in found or _is_condition(label, found, phrase, scopes))
    ):
        del found[HYPOTHETICAL]
    if ABSENT in found:
        _settle_denial(span, label, found, phrase, scopes)
    assertion, status = _strongest(sum(found))
    span["assertion"], span["historical"], span["status"] = _NAMES[assertion], HISTORICAL in found, _NAMES.get(status)
    if label == SOCIAL:
        status = FORMER if FORMER in found and CURRENT not in found else CURRENT
        span["status"] = _NAMES[status] if assertion in (PRESENT, CONDITIONAL) else None
        if assertion == ABSENT and SOMEONE_ELSE not in found:
            end = max(phrase[1], found[ABSENT][1]) + 2
            around = pieces.keys[max(phrase[0] - 3, scopes.first) : min(end, phrase[1] + 8, scopes.stop)]
            span["status"] = "never" if WORDS["only_now"].isdisjoint(around) else None
    for effect in (assertion, status, HISTORICAL):
        if effect in found:
            first, stop = found[effect]
            span["cue"] = pieces.text[pieces.starts[first] : pieces.ends[stop - 1]] if first < stop else box
            break


@cache
def _strongest(effects: int) -> tuple[int, int]:
    """The assertion and the status, if any, that come first among some effects."""
    return next(filter(effects.__and__, _ASSERTIONS), PRESENT), next(filter(effects.__and__, _STATUSES), 0)


def _is_condition(label: str | None, found: Found, phrase: Extent, scopes: Scopes) -> bool:
    """In `If Hb falls, transfuse`, the test belongs to the condition and is real; the treatment depends on it."""
    pieces, (first, stop) = scopes.pieces, found[HYPOTHETICAL]
    if (
        label not in (TEST, TREATMENT, DRUG)
        or pieces.keys[first] not in WORDS["conditions"]
        or phrase[1] <= first < scopes.stop
    ):
        return False
    before = "" if pieces.begins[first] else pieces.keys[first - 1]
    opens_clause = not before.isalpha() or before in WORDS["before_clause"]
    opens_clause = opens_clause or pieces.text[pieces.starts[first] - 1] == "\n"
    if not scopes.first <= first < scopes.stop:  # a lead-in: `If hypotensive:`, unlike `Call if you have:`
        return not opens_clause
    between = pieces.keys[stop + 1 : phrase[0]]
    return WORDS["consequences"].isdisjoint(between) and (not opens_clause or WORDS["main_clause"].isdisjoint(between))


def _settle_denial(span: Span, label: str | None, found: Found, phrase: Extent, scopes: Scopes) -> None:
    keys, (first, stop), columns = scopes.pieces.keys, found[ABSENT], span.get("columns")
    is_own = scopes.first <= first < stop <= scopes.stop  # and not its lead-in's
    if (
        AVOID in found
        or found.get(STOPPED) == (first, stop)
        or (columns and is_own and (cell := scopes.pieces.cells[first]) < len(columns) and _is_aside(columns[cell]))
    ):
        del found[ABSENT]
    elif (
        POSSIBLE in found and is_own and stop < (doubt := found[POSSIBLE][0]) < scopes.stop and "," in keys[stop:doubt]
    ):
        del found[ABSENT]  # `no fracture, possible sprain`, unlike `no mass suspicious for cancer`
    elif label == SOCIAL:
        after = _up_to(",;.:-(", keys[phrase[1] : min(phrase[1] + 5, scopes.stop)])
        ended = not WORDS["no_longer"].isdisjoint(after)
        if ended and keys[first] != "never" and first < phrase[1]:  # `No tobacco since 2010`
            found[FORMER] = found.pop(ABSENT)
    elif label not in (PROBLEM, TEST, None) and is_own and _is_order(span, (first, stop), phrase, scopes):
        found[AVOID] = found.pop(ABSENT)
    else:
        found.pop(ALLERGY, None)
        found.pop(STOPPED, None)


def _up_to(marks: str, keys: Sequence[str]) -> list[str]:
    return list(takewhile(lambda key: key not in marks, keys))


def _is_aside(column: str) -> bool:
    """A `No` under `Present on admission` does not deny the row's problem."""
    return column_name(column.rstrip("?")) in WORDS["aside_columns"]


def _is_over(cue: Extent, phrase: Extent, scopes: Scopes) -> bool:
    """`Change A to B` and `was on A until May` stop the drug A. `Change A to 20 mg` and `was on A` do not."""
    keys = scopes.pieces.keys
    after = keys[phrase[1] : min(phrase[1] + MAX_LINKED, scopes.stop)]
    if keys[cue[0]] in WORDS["past_use"] and cue[0] < phrase[0] and keys[cue[1] - 1] != "off":
        return any(key in WORDS["ended"] or _YEAR.fullmatch(key) for key in _up_to(";", after[:MAX_ENDED]))
    if keys[cue[0]] not in WORDS["replacing"]:
        return True
    at = next((n for n, key in enumerate(after) if key in WORDS["replaced_by"]), None)
    if at is None:
        return cue[1] > cue[0] + 1 or phrase[1] <= cue[0] < scopes.stop  # `switched from`, `(switched)`
    successor = next((key for key in after[at + 1 :] if not is_dose(key)), ".")
    return successor.isalpha() and successor not in WORDS["after_cue"] and successor not in keys[slice(*phrase)]


def _is_order(span: Span, cue: Extent, phrase: Extent, scopes: Scopes) -> bool:
    """In a plan, or with a reason or a term, `No NSAIDs` forbids them. `No antibiotics needed` only reports."""
    keys = scopes.pieces.keys
    if " ".join(keys[slice(*cue)]) not in WORDS["forbidding"] or cue[0] > phrase[0]:
        return False
    before = keys[cue[0] - 1] if cue[0] > scopes.first else "."
    after = _up_to(",;.", keys[phrase[1] : min(phrase[1] + 4, scopes.stop)])
    is_item = phrase[0] - cue[1] < 2 or not {",", "/", *WORDS["conjunctions"]}.isdisjoint(
        keys[phrase[0] - 2 : phrase[0]]
    )
    if (before.isalpha() and before != "so") or not is_item:
        return False
    is_order = before == "so" or span.get("section") in WORDS["ordering_sections"]
    return not WORDS["after_order"].isdisjoint(after[:2]) or (is_order and WORDS["reporting"].isdisjoint(after))
