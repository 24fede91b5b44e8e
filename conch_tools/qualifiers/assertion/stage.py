"""The assert stage: what a note says about each mention, from the cues of its sentence and from its section."""

from collections.abc import Iterable, Iterator

from conch_tools.errors import InputError
from conch_tools.qualifiers.assertion.rules import Rules, RuleSet
from conch_tools.qualifiers.assertion.scopes import Cue, Extent, prepare, reaching, section_reaches
from conch_tools.schema import ENGLISH, Span, role_of
from conch_tools.text.batch import Tokenizer
from conch_tools.text.records import Mentions, flatten, rebuild

_PRECEDENCE = ("hypothetical", "absent", "someone_else", "possible", "conditional")
_NO_WORDS = (0, 0)  # where the cue of a section's effect lies


def assert_mentions(mentions: Mentions, rules: Rules) -> Mentions:
    """Add `assertion`, `historical`, `status` and `cue`. Each record is decided from its own fields alone."""
    sentence, text, active = "", "", rules.english
    cues: list[Cue] = []
    for span in mentions.records:
        if span:
            wanted = _rules_for(span, rules) if "language" in span else rules.english
            written = span.get("sentence", span["text"])
            if written != sentence or wanted is not active:
                sentence, text, active = written, prepare(written), wanted
                cues = active.triggers.find(text, 0, len(text))
            if (cues or span.get("section") in active.sections) and (found := _effects(span, text, cues, active)):
                _decide(span, sentence, found)
            else:
                span["assertion"], span["historical"], span["status"], span["cue"] = "present", False, None, None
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


def _effects(span: Span, text: str, cues: list[Cue], rules: RuleSet) -> dict[str, Extent]:
    origin = (span["sentence_start"] if "sentence" in span else span["start"]) - 1
    phrase = span["start"] - origin, span["end"] - origin
    term = (span["term_start"] - origin, span["term_end"] - origin) if "term_start" in span else None
    label: str | None = role_of(span)
    if label not in rules.labels:
        label = None
    found = reaching(text, cues, phrase, term, label, rules) if cues else {}
    for _, effect, _, labels in rules.sections.get(span.get("section") or "", ()):
        if not (labels and label and label not in labels) and section_reaches(text, phrase, rules.limit(effect, label)):
            found.setdefault(effect, _NO_WORDS)
    return found


def _decide(span: Span, sentence: str, found: dict[str, Extent]) -> None:
    if "present" in found:
        found.pop("absent", None)
        found.pop("possible", None)
    elif "absent" in found and "possible" in found and "," in sentence[found["absent"][1] - 1 : found["possible"][0]]:
        del found["absent"]  # `no fracture, possible sprain`, unlike `no mass suspicious for cancer`
    assertion = next(filter(found.__contains__, _PRECEDENCE), "present")
    status = "allergy" if "allergy" in found else "stopped" if "stopped" in found else None
    if assertion == "absent" and status == "allergy":
        status = None
    span["assertion"], span["historical"], span["status"], span["cue"] = assertion, "historical" in found, status, None
    for effect in (assertion, status, "historical"):
        if effect in found:
            first, last = found[effect]
            span["cue"] = sentence[first - 1 : last - 1] if last else None
            break
