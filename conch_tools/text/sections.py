"""Headings, and the normalised names of the sections that they open."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from conch_tools import data

SUBHEADING = "-"
_LABEL = re.compile(r"(?:[-•]|[#*]{0,3}) ?([^\W\d_][\w /&,'#-]{0,60}?)\**[ \t]{0,3}(:\**|;|[-–](?=\s)|(?=\r|\n))")
_MAY_END_LABEL = re.compile(r"[^:;\r\n.–-]{0,80}+[:;\r\n–-]")  # far quicker to fail
_NUMBER = re.compile(r" ?# ?\d+$")
_NO_ALLERGIES = re.compile(r"(?i)(?:none|nil|no|nkd?a|none known|nil known|no known( \w+)? allergies)\.?")
_CAPITALS_BEFORE_COLON = re.compile(r"(?<![\w-])[A-Z][A-Z /&]{1,50}$")


class Heading(NamedTuple):
    end: int
    section: str  # or SUBHEADING


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(pattern)) for name, pattern in data.rows("sections.tsv")]


@lru_cache(maxsize=4096)
def section_named(label: str) -> str | None:
    label = " ".join(re.sub("[/&]", " and ", _NUMBER.sub("", label.lower())).split())
    return next((name for name, pattern in _patterns() if pattern.fullmatch(label)), None)


def heading_at(text: str, position: int, newlines_before: int) -> Heading | None:
    """The known heading that starts here. Without a colon it must start a line, and not look like prose."""
    match = _MAY_END_LABEL.match(text, position) and _LABEL.match(text, position)
    if not match:
        return None
    label, mark = match.groups()
    if not mark.startswith(":"):
        if match[0][0] in "-•":  # a list's item is a heading only with a colon
            return None
        stands_out = label.isupper() or label.lower().endswith("hx") or (mark != ";" if mark else newlines_before > 1)
        if not (newlines_before and stands_out):
            return None
    section = section_named(label)
    if section is None or (section == SUBHEADING and mark.strip() in (";", "-", "–")):
        return None
    return Heading(position + len(match[0].rstrip()), section)


def closes_section(section: str | None, sentence: str) -> bool:
    """After `Allergies: none`, the next line is no allergy."""
    return section == "allergies" and _NO_ALLERGIES.fullmatch(sentence) is not None


def ends_section(text: str, position: int, newlines_before: int) -> bool:
    """Whether an unknown label in capitals opens a paragraph here, or a line if the label has several words."""
    match = _LABEL.match(text, position)
    return bool(
        match
        and match[0][0] not in "-•"
        and match[2].startswith(":")
        and match[1].isupper()
        and newlines_before > (0 if " " in match[1] else 1)
    )


def inline_heading_start(text: str, start: int, colon: int) -> int | None:
    """Where a section's heading in capitals begins, if one ends at this colon in the middle of a line."""
    match = _CAPITALS_BEFORE_COLON.search(text, max(start, colon - 52), colon)
    if match and match.start() > start and section_named(match[0]) not in (None, SUBHEADING):
        return match.start()
    return None
