"""The fields that the link stage writes."""

from collections.abc import Sequence

from conch_tools.linking.coding.coder import Code
from conch_tools.linking.links import Link
from conch_tools.linking.matches import Match
from conch_tools.schema import Span, removed_by
from conch_tools.text.spacing import nonspace_length

_SPENT = frozenset(removed_by("link"))


def write_link(span: Span, label: str | None, link: Link | None, term: tuple[int, int], code: Code | None) -> None:
    for field in _SPENT.intersection(span):
        del span[field]  # type: ignore[misc]
    concept = link.name.concept if link else None
    span["cui"], span["name"] = (concept.id, concept.name) if concept else (None, None)
    span["label"] = label
    span["types"], span["codes"] = (concept.types.copy(), concept.codes.copy()) if concept else ([], [])
    span["code"], span["code_name"] = code or (None, None)
    span["score"], span["match"], span["matched_name"] = (
        (link.score, link.match, link.name.text) if link else (None,) * 3
    )
    span["term_start"], span["term_end"] = term


def term_of(span: Span, match: Match | None, link: Link | None) -> tuple[int, int]:
    """The words that name the concept or, without a concept, the head."""
    if match is None:
        return span["start"], span["end"]
    first, end = (link.first, link.end) if link else (match.phrase.head, match.phrase.head + 1)
    return span["start"] + match.phrase.offsets[first][0], span["start"] + match.phrase.offsets[end - 1][1]


def write_candidates(span: Span, links: Sequence[Link]) -> None:
    """The link comes first, and no later candidate scores more."""
    span["candidates"], ceiling = [], 1.0
    for link in links:
        ceiling = min(ceiling, link.score)
        span["candidates"].append({"cui": link.name.concept.id, "name": link.name.concept.name, "score": ceiling})


def narrow(span: Span, match: Match, start: int, end: int) -> None:
    """Make the span a part of itself, with `text`, `nonspace_start` and `expansion` to match."""
    first, last = start - span["start"], end - span["start"]
    if "nonspace_start" in span:
        span["nonspace_start"] += nonspace_length(span["text"][:first])
    span["start"], span["end"], span["text"] = start, end, span["text"][first:last]
    if "expansion" in span:
        phrase = match.phrase
        inside = [n for n, (begin, stop) in enumerate(phrase.offsets) if first <= begin and stop <= last]
        span["expansion"] = " ".join(phrase.written[n] for n in inside)
        if not (phrase.expanded and any(phrase.expanded[n] for n in inside)):
            del span["expansion"]
