"""The words that attributes are made of: the bundled lists, and a site's own."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.storage.tables import read_cells
from conch_tools.text.tokens import TOKEN

NO_VALUE = "-"
_UNIT_CLASSES = {
    **dict.fromkeys(["dose", "dosing", "count", "serving"], "unit drug_unit"),
    **dict.fromkeys(["measure", "length", "reading"], "unit"),
    **dict.fromkeys(["time", "period"], "time_unit"),
    "use": "use_unit",
}
_OWN_CLASSES = {
    **{kind: kind for kind in ["route", "form", "frequency", "site", "side", "severity", "stage", "time", "relative"]},
    "unit": "unit drug_unit",
    "amount": "use_unit",
    "result": "finding",
    "course": "course outcome",
    "none": "word",
}
_NOT_IN_PATTERNS = "aside_header", "value_header", "sided_site"  # classes that only give values
_NOT_SPELLING = re.compile(r"(?<=\w)[.-]|\s")
_RATE = re.compile(r"\d+(\.\d+)?(/[1-9]\d*)?|")


class Entry(NamedTuple):
    classes: str  # between spaces
    value: str
    spellings: list[str]


class Words:
    """Each spelling's classes, and its value in each class."""

    def __init__(self, own: Path | None = None) -> None:
        self.classes: dict[tuple[str, ...], frozenset[str]] = {}  # by the keys of its tokens
        self.cased: dict[str, frozenset[str]] = {}  # for tokens whose case matters: `L`, `Mg`
        self.values: dict[str, dict[str, str]] = {}  # by class, then by `squeezed` spelling
        self.site_names = {concept: name for concept, name, _ in data.rows("body-sites.tsv")}
        for entry in _bundled():
            self._add(entry)
        entries = list(_read_own(own)) if own else []
        for classes, _, (spelling,) in entries:
            if classes == "word":
                self.classes.pop(keys_of(spelling), None)
                self.cased = {token: own for token, own in self.cased.items() if token.lower() != spelling}
        for entry in entries:
            self._add(entry)

    def _add(self, entry: Entry) -> None:
        names = frozenset(entry.classes.split())
        for name in names if entry.value != NO_VALUE else ():
            self.values.setdefault(name, {}).update(dict.fromkeys(map(squeezed, entry.spellings), entry.value))
        for spelling in entry.spellings if entry.classes not in _NOT_IN_PATTERNS else ():
            if spelling.islower() or not spelling.isalpha():
                keys = keys_of(spelling)
                self.classes[keys] = self.classes[keys] | names if keys in self.classes else names
            else:
                self.cased[spelling] = self.cased.get(spelling, names) | names

    def value(self, name: str, text: str) -> str | None:
        """The value of some words in a class: `P.O.` as a `route` is `oral`."""
        return self.values[name].get(squeezed(text))


def key_of(token: str) -> str:
    """A token without its case and full stops: `B.I.D.` gives `bid`."""
    return token.lower().replace(".", "") if token[:1].isalpha() else token.lower()


def keys_of(spelling: str) -> tuple[str, ...]:
    is_plain = spelling.replace(" ", "").isalpha()
    return tuple(spelling.lower().split() if is_plain else map(key_of, TOKEN.findall(spelling)))


def squeezed(text: str) -> str:
    """Words without their case, spaces, hyphens and full stops, which tell no two spellings apart."""
    plain = text.lower().replace(" ", "")
    return plain if plain.isalpha() else _NOT_SPELLING.sub("", text.lower())


def _bundled() -> Iterator[Entry]:
    for code, kind, spellings in data.rows("units.tsv"):
        yield Entry(_UNIT_CLASSES[kind], code, [own.replace("_", " ") for own in spellings.split()])
    for concept, _, spellings in data.rows("body-sites.tsv"):
        yield Entry("site", concept, spellings.split(", "))
    for classes, value, spellings in data.rows("attribute-words.tsv"):
        yield Entry(classes, value, spellings.split(", "))


def _read_own(path: Path) -> Iterator[Entry]:
    for where, (kind, words, value) in read_cells(path, ["kind", "words"], ["value"]):
        kind = kind.lower()
        if kind not in _OWN_CLASSES:
            raise InputError(f"{where}: unknown kind; use one of {', '.join(sorted(_OWN_CLASSES))}")
        if not TOKEN.search(words):
            raise InputError(f"{where}: the column `words` is empty")
        if kind in ("unit", "amount") and not value:
            raise InputError(f"{where}: a unit needs its UCUM code as `value`")
        if kind == "frequency" and not _RATE.fullmatch(value):
            raise InputError(f"{where}: a frequency's value is the times a day, such as 2, 0.5 or 1/7")
        if kind == "side" and value.lower() not in ("left", "right", "bilateral"):
            raise InputError(f"{where}: a side's value is left, right or bilateral")
        yield Entry(_OWN_CLASSES[kind], (value.lower() if kind == "side" else value) or NO_VALUE, [words.lower()])
