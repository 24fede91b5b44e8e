"""Turns ICD-10-CM's wording, with its brackets and alternatives, into sets of terms."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from conch_tools.index.names import word_keys
from conch_tools.linking.coding.tables import word_list, wordings
from conch_tools.linking.coding.terms import BREAK, LINK, NOT, Stemmer, with_negations
from conch_tools.text.words import words

Bag = frozenset[str]

_BRACKETS = re.compile(r"\([^()]*\)|\[[^\]]*\]")
_EITHER = re.compile(r"\b(?:[\w'-]+, )*[\w'-]+,? (?:and/)?or [\w'-]+")
_SITE_FOLLOWS = re.compile(r"without foreign body|(?= (?:of|in) (?:right|left|bilateral|unspecified)\b)")
_BOTH = re.compile(r"\b(\w+) and (\w+)$")
_OPTIONAL = re.compile(
    r",? (?:with or without .*|unspecified whether .*|unspecified as acute or chronic|"
    "not elsewhere classified|not otherwise specified|not specified as .*)"
)
_MOST_VARIANTS = 24


@cache
def rules() -> dict[str, Any]:
    """The settings of a Stemmer, from word-forms.tsv."""
    rows = defaultdict(list)
    for line in Path(__file__).with_name("word-forms.tsv").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            kind, listed = line.split("\t")
            rows[kind].append(listed.split())
    flat = {kind: [word for row in own for word in row] for kind, own in rows.items()}
    fixed = {key: key for key in word_keys(flat["whole"], english=True)}
    for kind, mark in {"stop": "", "link": LINK, "break": BREAK, "not": NOT}.items():
        fixed |= dict.fromkeys(word_keys(flat[kind], english=True), mark)
    endings = dict(pair.split("=") for pair in flat["endings"])
    made: dict[str, Any] = {
        "fixed": fixed,
        "endings": endings,
        "prefixes": flat["prefix"],
        "synonyms": {},
        "phrases": [],
    }
    plain = Stemmer(made).term
    synonyms = {plain(word): plain(row[0]) for row in rows["same"] for word in row[1:] if "_" not in word}
    made |= {"synonyms": synonyms, "fixed": {key: synonyms.get(term, term) for key, term in fixed.items()}}
    term = Stemmer(made).term
    runs = [(word.split("_"), row[0]) for row in rows["same"] for word in row if "_" in word]
    return made | {"phrases": [(list(map(term, run)), [term(first)]) for run, first in runs]}


@cache
def stemmer() -> Stemmer:
    return Stemmer(rules())


@cache
def bag(text: str) -> Bag:
    """A text's terms. The reach of `without` ends at a site, and at a comma that is not in a list."""
    text = _SITE_FOLLOWS.sub(r"\g<0>,", text)
    parts = _EITHER.sub(lambda either: either[0].replace(",", ""), text).split(",")
    return frozenset(term for part in parts for term in with_negations(stemmer().terms(words(part)))) - {BREAK, LINK}


def joined(bags: Iterable[Bag]) -> Bag:
    """The terms of an entry's levels together. `limb > lower` is the leg, which `limb > lower > lower leg` is not."""
    terms = frozenset[str]().union(*bags)
    for end, limb in (bag("lower"), bag("leg")), (bag("upper"), bag("arm")):
        if bag("limb") | end <= terms:
            terms = terms - bag("limb") if limb <= terms else terms - bag("limb") - end | limb
    return terms


@cache
def _sites() -> Bag:
    narrow = [word for (word,), (kind, _) in wordings("broader.tsv") if kind == "site"]
    return frozenset(map(stemmer().term, [*word_list("site"), *narrow]))


def essential(text: str) -> str:
    """Without the words that may be present or not."""
    return _OPTIONAL.sub("", _BRACKETS.sub("", _BRACKETS.sub("", text)))


@cache
def variants(text: str) -> list[str]:
    """`salivary duct or gland` gives `salivary duct` and `salivary gland`. Between sites, `and` means `or`."""
    text = _BOTH.sub(lambda both: f"{both[1]} or {both[2]}" if bag(both[0]) <= _sites() else both[0], essential(text))
    choices = [re.split(r",? (?:and/)?or |, ", either) for either in _EITHER.findall(text)]
    between = _EITHER.split(text)
    return [
        "".join(before + word for before, word in zip(between, (*chosen, ""), strict=True))
        for chosen in islice(product(*choices), _MOST_VARIANTS)
    ]


@cache
def index_variants(text: str, main: bool = False) -> list[str]:
    """As `variants`, for one level of the index. There `anus, anal` is a choice, and `back, lower` is not."""
    first, *rest = essential(text).split(", ")
    if " or " in text:
        return [f"{first} {own}" for own in variants(", ".join(rest))] if main and " " not in first else variants(text)
    alike = [first, *(part for part in rest if _is_form_of(part, first))]
    others = [part for part in rest if part not in alike]
    if not main and len(rest) > 1 and not any(" " in part for part in [first, *others]):
        return alike + others
    return [", ".join([part, *others]) for part in alike]


def _is_form_of(word: str, other: str) -> bool:
    size = 4 if len(other) > 4 else 3
    return bag(word) == bag(other) or (len(other) >= size and word.lower().startswith(other.lower()[:size]))
