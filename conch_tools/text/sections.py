"""Headings, and the normalised names of the sections that they open."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.storage.streams import place
from conch_tools.storage.tables import column_name, read_pairs
from conch_tools.text.layout import layout_words
from conch_tools.text.regexes import lazy_regex
from conch_tools.text.words import lower

SUBHEADING = "-"
NO_HEADING = "off"
MAX_LABEL = 80  # characters
_HEADING_COLUMNS = ("heading", "header", "title", "label", "text")
_SECTION_COLUMNS = ("section", "name", "section_name", "category")

_SHORTENED = "|".join(rf"(?<=\b{word}\.)" for word in sorted(layout_words("shortened_in_heading")))
_LABEL = lazy_regex(
    rf"""(?x)
    (?P<marker>[-•]\ ?|\d\d?[.)]\ +|[IVX]{{1,4}}\.\ +)? (?:[\#*=_<\[~-]{{1,40}}\ ?)?
    (?P<words>(?:[^\W_]{{1,{MAX_LABEL}}}+|[\u0300-\u036f]|(?<=\w)[/&'’\#-]|,|[ ](?![ \t])(?!-\ )
    |(?<=\ )[&/+\#]|\([^():\n]{{1,40}}\)|\.(?=[^.:\n]{{0,20}}\.?:)(?:{_SHORTENED})){{1,{MAX_LABEL}}}+)
    (?:[*=_>\]~]{{1,40}}|-{{2,40}})? (?:\ {{0,3}}(?=[:;–-]))?
    (?P<mark>:(?!\d\d\b(?<=\d:\d\d))[*-]{{0,2}}(?<![-*](?=\w))|:(?=[-*]\w)|;|[-–](?=\s)
    |(?=[ ]{{0,40}}(?:\n|\Z))|(?P<gap>)(?=[ ]?\t|[ ]{{3}}))"""
)
# All the text that _LABEL can read. It fails quickly where no mark or line end is near enough to end a label.
_LABEL_TEXT = re.compile(
    r"[^:;\t\n–-]{0,100}+(?:\Z|(?P<stop>\n(?<=\.\n))|(?=[:;\t\n–-])[^:\n]{0,250}+(?::\S{0,3}|\n)?)"
)
_ASIDE = lazy_regex(r"\([^()]*\)| ?# ?\d+$|[,.]")
_CAPITAL = lazy_regex(r"(?<![^\s.,;])[A-Z]")
_SMALL_LETTER = lazy_regex(r"(?<![^\s.,;])[a-z]")


class Label(NamedTuple):
    """Some words and a colon, or a short line: what may be a heading."""

    words: str
    mark: str  # `:`, `;`, `-`, a tab for any gap, or nothing at the line's end
    size: int  # characters, with its bullet and its mark
    is_item: bool  # it has a bullet or a number
    section: str | None  # that it names, or SUBHEADING


class Headings:
    """The bundled headings, and a site's, which come first."""

    def __init__(self, site: Mapping[str, str] | None = None) -> None:
        self._site = site or {}
        self.section_named = lru_cache(8192)(self._section_named)
        self._label = lru_cache(4096)(self._read_label)

    def is_sites(self, words: str) -> bool:
        return bool(self._site) and heading_key(words) in self._site

    def label_at(self, text: str, position: int) -> Label | None:
        match = _LABEL_TEXT.match(text, position)
        if not match or (match.lastgroup == "stop" and "   " not in match[0]):  # a short line of prose
            return None
        return self._label(text[position - 1] if position else "\n", match[0])

    def _read_label(self, before: str, text: str) -> Label | None:
        """The label that begins the text, which follows the character `before`."""
        match = _LABEL.match(before + text, 1)
        if not match or len(words := match["words"]) > MAX_LABEL:
            return None
        words = words.strip()
        mark = match["mark"][:1].replace("–", "-") or ("" if match["gap"] is None else "\t")
        return Label(words, mark, len(match[0].rstrip()), bool(match["marker"]), self.section_named(words, True))

    def inline_start(self, text: str, start: int, colon: int, begins_line: bool, in_lower_case: bool) -> int | None:
        """Where a heading begins that ends at this colon, after other text: `gout Medications:`."""
        for initial in (_SMALL_LETTER if in_lower_case else _CAPITAL).finditer(text, max(start, colon - 50), colon):
            at = initial.start()
            words = text[at:colon].strip()
            section = len(words) > 1 and "  " not in words and self.section_named(words, at == start and begins_line)
            if section and at == start:
                return None
            if section:
                before = text[max(start, at - 30) : at]
                if before.endswith(("  ", "\t", "| ")):
                    return at
                last = before.split()[-1].lower() if before.strip() else ""
                return None if section == SUBHEADING or last in _joining_words() or not last.strip("-•*#") else at
        return None

    def _section_named(self, label: str, wildcards: bool = True) -> str | None:
        key = heading_key(label)
        if key in self._site:
            return None if self._site[key] == NO_HEADING else self._site[key]
        words, known = key.split(), _bundled()
        if not words or len(words) > 10:
            return None
        if key in known:
            return known[key]
        before, after = _keys("before_heading"), _keys("after_heading")
        first, last = 0, len(words)
        while first < len(words) - 1 and words[first] in before:
            first += 1
        while last > 1 and words[last - 1] in after:
            last -= 1
        for size in range(len(words) - 1, max(last - first, 1) - 1, -1):  # the longest core first
            for a in range(max(last - size, 0), min(first, len(words) - size) + 1):
                section = known.get(core := " ".join(words[a : a + size]))
                if section and len(core) > 2 and core not in layout_words("ambiguous"):
                    if not (a and section == SUBHEADING):
                        return section
        if "medication" in words and set(words) <= before | after | _keys("about_medication") | {"medication"}:
            return "medications"
        if not wildcards:
            return None
        return (_by_wildcard(words[first:]) if first else None) or _by_wildcard(words)


def _by_wildcard(words: list[str]) -> str | None:
    if "family" in words[1:] and words[-1] == "history" and "and" in words:
        return "history"  # `Past medical, family and social history`
    wildcards = _wildcards()
    for head, tail, section in wildcards.get(words[0], []) + wildcards.get("", []):
        if len(words) > len(head) + len(tail) and words[len(words) - len(tail) :] == tail:
            if words[: len(head)] == head and (head or len(words) == len(tail) + 1):
                return section
    return None


def heading_key(label: str) -> str:
    """What the spellings of a heading share: `Fam Hx` and `FAMILY HISTORY` give `family history`."""
    spellings = _spellings()
    plain = lower(label)
    if not plain.replace(" ", "").isalpha():
        plain = _ASIDE.sub("", plain).replace("/", " and ").replace("&", " and ").replace("’", "'")
    words = plain.split()
    spelt = filter(None, map(spellings.get, words, words))
    return " ".join([word.removesuffix("s") if len(word) > 3 else word for word in spelt])


@cache
def _spellings() -> dict[str, str]:
    return dict(pair.split("=") for pair in layout_words("spellings"))


@cache
def _keys(name: str) -> frozenset[str]:
    return frozenset(heading_key(" ".join(layout_words(name))).split())


@cache
def _joining_words() -> frozenset[str]:
    return layout_words("unfinished") | layout_words("leading") | layout_words("unfinished_if_full") - {"no"}


@cache
def _bundled() -> dict[str, str]:
    rows = data.rows("sections.tsv")
    return {key.strip(): name for name, row in rows for key in heading_key(row.replace("|", " | ")).split("|")}


@cache
def _wildcards() -> dict[str, list[tuple[list[str], list[str], str]]]:
    """The words before and after each heading's `*`, and its section, by the first word before it, if any."""
    wildcards: dict[str, list[tuple[list[str], list[str], str]]] = {}
    for key, section in _bundled().items():
        if "*" in key:
            head, _, tail = key.partition("*")
            wildcards.setdefault(head.partition(" ")[0], []).append((head.split(), tail.split(), section))
    return wildcards


@cache
def _default_headings() -> Headings:
    return Headings()


def load_headings(path: Path | None) -> Headings:
    """With a site's table of headings, each with its section's name, `-` for a subheading, or `off`."""
    if path is None:
        return _default_headings()
    site: dict[str, str] = {}
    for where, heading, section in read_pairs(path, _HEADING_COLUMNS, _SECTION_COLUMNS):
        label = Headings().label_at(f"{' '.join(heading.split()).rstrip(': ')}:", 0)
        if not label or label.mark != ":" or not heading_key(label.words):
            raise InputError(
                f"{where}: a heading has 1 to {MAX_LABEL} letters, digits and spaces, with no marks but , / & ' - ( )"
            )
        if not section:
            raise InputError(f"{where}: the section is empty; give its name, - for a subheading, or off")
        name = section if section == SUBHEADING else column_name(section)
        if site.setdefault(heading_key(label.words), name) != name:
            raise InputError(f"{where}: an earlier row gives this heading another section; keep one")
    if not site:
        raise InputError(f"{place(path)}: no headings; add a row with a heading and its section")
    return Headings(site)
