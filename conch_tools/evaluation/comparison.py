"""Reduces gold notes and the spans placed in them to the mentions that the rules compare."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from conch_tools.errors import InputError
from conch_tools.evaluation.matching import Agreement
from conch_tools.evaluation.rules import By, Rules, code_system, same_attribute, same_class, same_concept
from conch_tools.formats.gold import relabel
from conch_tools.formats.mentions import UNTYPED, Extent, GoldNote, Mention, extents
from conch_tools.reporting import warn
from conch_tools.schema import SOCIAL, Span


class ComparedNote(NamedTuple):
    """Each mention's `label` is the class that it counts under: a label, assertion, code system, `span` or `cui`."""

    id: str | None
    text: str
    gold: list[Mention]
    found: list[Mention]


class Comparison(NamedTuple):
    rules: Rules
    notes: list[ComparedNote]
    left_out: dict[str, int]

    @property
    def agree(self) -> Agreement:
        if self.rules.by is By.ATTRIBUTE:
            return same_attribute
        return same_concept if self.rules.by in (By.CUI, By.CODE) else same_class


def compare(gold: Sequence[GoldNote], placed: Sequence[Sequence[Span]], rules: Rules) -> Comparison:
    """`placed` has the spans of each gold note, with offsets in its text, as `align` gives them."""
    labels = {mention.label for note in gold for mention in note.mentions}
    if rules.by is By.LABEL and labels == {UNTYPED}:
        rules = rules._replace(by=By.SPAN)
    check_gold(gold, rules)
    left_out = Counter(duplicate_spans=0)
    ignores_social = SOCIAL not in {*rules.labels, *(rules.mapping.get(label, label) for label in labels)}
    kinds = {own.label for note in gold for own in _attributes(note.mentions, rules)}
    notes = []
    for note, spans in zip(relabel(gold, rules.mapping, rules.labels), placed, strict=True):
        wanted = note.mentions
        found = [_mention(span, rules) for span in spans if _selected(span, rules)]
        if ignores_social and (social := sum(mention.label == SOCIAL for mention in found)):
            left_out["social_spans_as_the_gold_has_none"] += social
            found = [mention for mention in found if mention.label != SOCIAL]
        if rules.by is By.CUI:
            wanted, found = _with_concepts(wanted, found, left_out)
        elif rules.by is By.CODE:
            wanted, found = _with_codes(wanted, found, left_out)
        elif rules.by is By.ATTRIBUTE:
            wanted, given = _attributes(wanted, rules), _attributes(found, rules)
            found = [attribute for attribute in given if attribute.label in kinds]
            left_out["attributes_of_kinds_that_the_gold_lacks"] += len(given) - len(found)
        kept = _classified(found, rules.by)
        if rules.by is not By.SPAN:  # there, one span with two labels is no duplicate
            left_out["duplicate_spans"] += len(found) - len(kept)
        notes.append(ComparedNote(note.id, note.text, _classified(wanted, rules.by), kept))
    if left_out["duplicate_spans"]:
        warn(f"left out spans that repeat another ({left_out['duplicate_spans']:,} in all)")
    return Comparison(rules, notes, dict(left_out))


def check_gold(gold: Sequence[GoldNote], rules: Rules) -> None:
    mentions = [mention for note in gold for mention in note.mentions]
    if rules.by is By.ASSERTION and not any(mention.assertion for mention in mentions):
        raise InputError("the gold has no assertions; --by assertion needs brat or i2b2 gold that marks them")
    if rules.by in (By.CUI, By.CODE) and not any(mention.cuis for mention in mentions):
        raise InputError(f"the gold has no concept ids; --by {rules.by} needs PubTator gold, or brat gold with N lines")
    if rules.by is By.ATTRIBUTE and not any(mention.attributes for mention in mentions):
        raise InputError("the gold has no attributes; --by attribute needs brat gold with hasAttr relations")
    known = {rules.mapping.get(mention.label, mention.label) for mention in mentions}
    if UNTYPED not in known and (unknown := sorted(set(rules.labels) - known)):
        warn(f"no gold mention has the label {' or '.join(unknown)}; the gold has {', '.join(sorted(known)) or 'none'}")


def _label(span: Span, rules: Rules) -> str | None:
    """Where the label isn't what is graded, the gold's own label selects a span, if conch-chunk --gold kept it."""
    label = span.get("label") if rules.by is By.LABEL else span.get("gold_label") or span.get("label")
    return rules.mapping.get(label, label) if isinstance(label, str) else None


def _selected(span: Span, rules: Rules) -> bool:
    label = _label(span, rules)
    if not label and rules.by is By.LABEL:
        raise InputError(
            f'doc {span["doc"]}: a span has no "label"; pipe it through conch-link, or score boundaries with --by span'
        )
    return not label or not rules.labels or label in rules.labels


def _mention(span: Span, rules: Rules) -> Mention:
    if rules.by is By.ASSERTION and not span.get("assertion"):
        raise InputError(f'doc {span["doc"]}: a span has no "assertion"; pipe it through conch-assert')
    if rules.by is By.CUI and "cui" not in span and "codes" not in span:
        raise InputError(f'doc {span["doc"]}: a span has no "cui"; pipe it through conch-link')
    if rules.by is By.ATTRIBUTE and "attributes" not in span:
        raise InputError(f'doc {span["doc"]}: a span has no "attributes"; pipe it through conch-qualify')
    if rules.by is By.CODE and "code" not in span:
        raise InputError(f'doc {span["doc"]}: a span has no "code"; pipe it through conch-link')
    given = [span.get("code")] if rules.by is By.CODE else [span.get("cui"), *(span.get("codes") or ())]
    cuis = tuple(str(cui) for cui in given if cui)
    return Mention(
        span["start"], span["end"], _label(span, rules) or UNTYPED, cuis, span.get("assertion"), extents(span)
    )


def _attributes(mentions: Iterable[Mention], rules: Rules) -> list[Mention]:
    """Each attribute in the form of a mention, whose label is its kind and whose one attribute is its own mention."""
    return [
        Mention(start, end, rules.mapping.get(kind, kind), attributes=(Extent(mention.start, mention.end, ""),))
        for mention in mentions
        for start, end, kind in mention.attributes
    ]


def _with_concepts(
    gold: Sequence[Mention], found: Sequence[Mention], left_out: Counter[str]
) -> tuple[list[Mention], list[Mention]]:
    """Only gold with an id can be graded, and a span that names no concept makes no claim."""
    linked = [mention for mention in gold if mention.cuis]
    ungraded = {mention[:2] for mention in gold} - {mention[:2] for mention in linked}
    graded = [mention for mention in found if mention[:2] not in ungraded]
    claims = [mention for mention in graded if mention.cuis]
    left_out["gold_without_id"] += len(gold) - len(linked)
    left_out["spans_on_gold_without_id"] += len(found) - len(graded)
    left_out["spans_without_id"] += len(graded) - len(claims)
    return linked, claims


def _with_codes(
    gold: Sequence[Mention], found: Sequence[Mention], left_out: Counter[str]
) -> tuple[list[Mention], list[Mention]]:
    """Gold is seldom coded throughout, so only the spans on coded gold are graded. Each is counted under its system."""
    coded = [mention for mention in gold if mention.cuis]
    starts, reach = [mention.start for mention in coded], list(accumulate((mention.end for mention in coded), max))
    graded = [own for own in found if (at := bisect_left(starts, own.end)) and reach[at - 1] > own.start]
    claims = [mention for mention in graded if mention.cuis]
    left_out["gold_without_code"] += len(gold) - len(coded)
    left_out["spans_apart_from_coded_gold"] += len(found) - len(graded)
    left_out["spans_without_code"] += len(graded) - len(claims)
    return coded, claims


def _classified(mentions: Iterable[Mention], by: By) -> list[Mention]:
    """The distinct mentions, in order, with only what is compared."""
    return sorted({_reduced(mention, by) for mention in mentions})


def _reduced(mention: Mention, by: By) -> Mention:
    match by:
        case By.LABEL:
            return Mention(mention.start, mention.end, mention.label)
        case By.ASSERTION:
            return Mention(mention.start, mention.end, mention.assertion or UNTYPED)
        case By.CUI:
            return Mention(mention.start, mention.end, by.value, mention.cuis)
        case By.CODE:
            return Mention(mention.start, mention.end, code_system(mention.cuis[0]), mention.cuis)
        case By.ATTRIBUTE:
            return mention
        case By.SPAN:
            return Mention(mention.start, mention.end, by.value)
