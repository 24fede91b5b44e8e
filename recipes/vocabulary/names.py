"""Decide which of a source's names are worth matching, and in what word order."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

MAX_WORDS = 10

_SYSTEMATIC = re.compile(
    r"\d'?,\s?\d|\b\d+'?[a-z]?-\(|\)-|\(\d+[a-z]?\)|\([+-]+\)|\b\d+'?-[a-z]+-\d|\b[no],[no]\b|[\[{]"
)
_REGISTRY_CODE = re.compile(r"[a-z]{1,5}[- ]?\d[\d,. -]{2,}[a-z]?\d*|[\d -]+[a-z]{0,3}[\d -]*")
_LIST = re.compile(r", (and|or|with|without|including|due to) |, [^,]* (and|or) |, .* drug combination$", re.IGNORECASE)


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|\+", name.lower().replace("'s", ""))


@cache
def key(name: str) -> str:
    """What two names share when they differ only in case, punctuation, a possessive or a plural -s."""
    return " ".join(re.sub(r"(?<=\w\w[^siu])s$", "", re.sub(r"(?<=\w\w)ies$", "y", word)) for word in words(name))


def is_usable(name: str) -> bool:
    """Whether the name is short enough to be written in a note, in Latin script, and fit for an RRF field."""
    letters = {character for character in name if character.isalpha()}
    return (
        len(name) > 1
        and len(name.split()) <= MAX_WORDS
        and "|" not in name
        and name.isprintable()
        and bool(letters)
        and (name.isascii() or all(unicodedata.name(letter).startswith("LATIN") for letter in letters))
    )


def is_chemical_notation(name: str) -> bool:
    """Whether a substance's name is a systematic one, or a laboratory's or a registry's code."""
    lower = name.lower()
    return bool(_SYSTEMATIC.search(lower) or _REGISTRY_CODE.fullmatch(lower) or re.search(r"\S{36}", lower))


def is_short_acronym(name: str) -> bool:
    return len(name) <= 3 or (len(name) == 4 and not (name.isalpha() and name[1:].islower()))


def in_natural_order(names: Sequence[str]) -> list[str]:
    """Replace each "Pain, Chest" by the name in the list that has the same words, or else by "Chest Pain"."""
    if not any(", " in name for name in names):
        return list(dict.fromkeys(names))
    natural = {_bag(name): name for name in reversed(names) if ", " not in name}
    result = []
    for name in names:
        turned = name if _LIST.search(name) else " ".join(reversed(name.split(", ")))
        if ", " in name and (", " in turned or turned not in names):
            turned = natural.setdefault(_bag(name), turned)
        result.append(turned)
    return list(dict.fromkeys(result))


def slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", plain.lower()).strip("-")


def word_set(name: str) -> frozenset[str]:
    """What names share when they differ only in word order: `Cancer of the lung` and `lung cancers`."""
    return frozenset(key(name).split()) - {"of", "the"}


def _bag(name: str) -> tuple[str, ...]:
    return tuple(sorted(words(name)))
