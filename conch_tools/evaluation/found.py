"""Reads the side that is scored: span records, or annotated notes in one of the gold formats."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, cast

from conch_tools.evaluation.alignment import GoldPlacer, align
from conch_tools.formats.brat import read_brat
from conch_tools.formats.gold import is_brat, parse_gold
from conch_tools.formats.mentions import GoldNote
from conch_tools.records import SPAN_FIELDS, Span, check_fields, parse_objects
from conch_tools.streams import ending, place, read_text, split_lines

_NEEDS = {field: remedy for field, remedy in SPAN_FIELDS.items() if field != "text"}
_BULKY = ("vector", "left", "right", "candidates")  # all records are held at once


def read_found(path: Path, gold: Sequence[GoldNote]) -> list[list[Span]]:
    """For each gold note, the spans that a file or folder has in it, with offsets in the gold note's text."""
    if is_brat(path):
        return GoldPlacer(gold).spans(read_brat(path))
    name, rest = place(path), read_text(path)
    opening = ""
    for piece in rest:
        opening += piece
        if "\n" in opening.lstrip():
            break
    pieces = chain([opening], rest)
    if ending(path) in (".jsonl", ".json") or opening.lstrip().startswith(("{", "[{")):
        return align(gold, parse_objects(pieces, name, _span))
    lines = (line.removesuffix("\r") for line in chain.from_iterable(split_lines(pieces, name)))
    return GoldPlacer(gold).spans(parse_gold(lines, name))


def _span(fields: dict[str, Any]) -> Span:
    check_fields(fields, _NEEDS)
    for field in _BULKY:
        fields.pop(field, None)
    return cast("Span", fields)
