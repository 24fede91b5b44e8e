"""Span records for the phrases of one sentence."""

from collections.abc import Mapping, Sequence
from itertools import islice, product

from conch_tools.mentions.offsets import Places
from conch_tools.mentions.patterns import Phrase
from conch_tools.schema import Sentence, Span
from conch_tools.text.abbreviations import Abbreviation

MAX_SENSES = 8


def sentence_spans(
    sentence: Sentence,
    phrases: Sequence[Phrase],
    places: Places,
    context: list[str],
    first: int,
    window: int,
) -> list[Span]:
    """`context` has the lower-case tokens around the sentence, whose own begin at `first`."""
    doc, text, offset, section = sentence["doc"], sentence["text"], sentence["start"], sentence["section"]
    starts, ends, nonspace_before = places
    spans: list[Span] = []
    for begin, stop, head in phrases:
        start, end = starts[begin], ends[stop - 1]
        left, right = first + begin, first + stop
        spans.append(
            {
                "doc": doc,
                "start": start,
                "end": end,
                "text": text[start - offset : end - offset],
                "nonspace_start": nonspace_before[begin],
                "head": context[first + head],
                "left": context[left - window if left > window else 0 : left],
                "right": context[right : right + window],
                "sentence": text,
                "sentence_start": offset,
                "section": section,
            }
        )
    if len(sentence) > len(_OWN_FIELDS) - 2:
        others = {field: value for field, value in sentence.items() if field not in _OWN_FIELDS}
        for span in spans:
            span.update(others)  # type: ignore[typeddict-item]
    return spans


_OWN_FIELDS = {"doc", "start", "end", "text", "nonspace_start", "section", "tokens", "heading", "last"}


def add_expansion(span: Span, abbreviations: Mapping[tuple[int, int], Abbreviation]) -> None:
    """Spell out the abbreviations, given by their offsets, that lie inside the span."""
    text, offset, position, bundled = span["text"], span["start"], 0, False
    pieces: list[Sequence[str]] = []
    for (start, end), abbreviation in abbreviations.items():
        if offset <= start and end <= span["end"]:
            pieces += [text[position : start - offset]], abbreviation.senses
            position, bundled = end - offset, bundled or abbreviation.bundled
    if pieces:
        readings = list(map("".join, islice(product(*pieces, [text[position:]]), MAX_SENSES)))
        span["expansion"] = readings[0]
        if len(readings) > 1:
            span["senses"] = readings
        if bundled:
            span["shorthand"] = True
