"""The fields that the link stage writes."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, cast

from conch_tools.linking.coding.coder import Code
from conch_tools.linking.links import Link
from conch_tools.linking.mention import Match
from conch_tools.schema import Candidate, Span, removed_by
from conch_tools.text.spacing import nonspace_length

_SPENT = frozenset(removed_by("link"))


def link_fields(label: str | None, link: Link | None, code: Code | None) -> dict[str, Any]:
    """What all the mentions of a phrase share, lists included, in the order in which it is written."""
    concept = link.name.concept if link else None
    return {
        "cui": concept and concept.id,
        "name": concept and concept.name,
        "label": label,
        "types": concept.types if concept else [],
        "codes": concept.codes if concept else [],
        "code": code and code.code,
        "code_name": code and code.name,
        "score": link and link.score,
        "match": link and link.match,
        "matched_name": link and link.name.text,
        "term_start": 0,
        "term_end": 0,
    }


def with_own_lists(span: Any) -> Span:
    """For a caller who may change a record: those of one phrase share their lists."""
    span["types"], span["codes"] = span["types"].copy(), span["codes"].copy()
    if "candidates" in span:
        span["candidates"] = list(map(dict.copy, span["candidates"]))
    return cast("Span", span)


def remove_spent(records: Sequence[Any]) -> None:
    """Take out the fields that no later stage needs."""
    for field in _SPENT.intersection(set().union(*records)):
        for record in records:
            if field in record:
                del record[field]


def term_of(span: Span, match: Match | None, link: Link | None) -> tuple[int, int]:
    """The words that name the concept or, without a concept, the head."""
    if match is None:
        return span["start"], span["end"]
    phrase = match.phrase
    first, end = phrase.place(link.first, link.end) if link else phrase.place(phrase.head, phrase.head + 1)
    at = span["end"] - len(phrase.text)  # the phrase may lack the span's article
    return at + first, at + end


def candidates_of(links: Sequence[Link]) -> list[Candidate]:
    """The link comes first, and no later candidate scores more."""
    scores = accumulate((link.score for link in links), min)
    return [
        {"cui": link.name.concept.id, "name": link.name.concept.name, "score": score}
        for link, score in zip(links, scores, strict=True)
    ]


def narrow(span: Span, match: Match, start: int, end: int) -> None:
    """Make the span a part of itself, with `text`, `nonspace_start` and `expansion` to match."""
    first, last = start - span["start"], end - span["start"]
    if last - first == len(span["text"]):
        return
    if "nonspace_start" in span:
        span["nonspace_start"] += nonspace_length(span["text"][:first])
    span["start"], span["end"], span["text"] = start, end, span["text"][first:last]
    if "expansion" in span:
        phrase = match.phrase
        inside = [n for n, (begin, stop) in enumerate(phrase.offsets) if first <= begin and stop <= last]
        span["expansion"] = " ".join(phrase.written[n] for n in inside)
        if not (phrase.expanded and any(phrase.expanded[n] for n in inside)):
            del span["expansion"]
