"""Reads the side that is scored: span records, or annotated notes in one of the gold formats."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from conch_tools.formats.alignment import GoldPlacer, align
from conch_tools.formats.bio import Scheme
from conch_tools.formats.gold import read_annotations
from conch_tools.formats.jsonl import check_fields
from conch_tools.formats.mentions import GoldNote
from conch_tools.schema import SPAN_FIELDS, Span, is_placeholder

_NEEDS = {field: remedy for field, remedy in SPAN_FIELDS.items() if field != "text"}
_BULKY = ("vector", "left", "right", "candidates")  # all records are held at once


def read_found(path: Path, gold: Sequence[GoldNote], scheme: Scheme | None = None) -> list[list[Span]]:
    """For each gold note, the spans that a file or folder has in it, with offsets in the gold note's text."""
    found = read_annotations(path, _span, scheme=scheme)
    if isinstance(found, list):
        return GoldPlacer(gold).spans(found)
    return align(gold, (span for span in found if not ("text" in span and is_placeholder(span))))


def _span(fields: dict[str, Any]) -> Span:
    check_fields(fields, _NEEDS)
    for field in _BULKY:
        fields.pop(field, None)
    return cast("Span", fields)
