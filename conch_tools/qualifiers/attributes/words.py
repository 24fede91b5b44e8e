"""The words that attributes are made of, with their classes and values."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np

from conch_tools.storage.matrices import Array
from conch_tools.text.regexes import lazy_regex
from conch_tools.text.tokens import TOKEN

END = "end"  # the class that stands between sentences
WORD = 0  # the symbol of an unlisted word
_NOT_SPELLING = lazy_regex(r"(?<=\w)[.-]|\s")


class Symbols:
    """A word can be in several classes: `IV` is a route and a Roman numeral. A symbol numbers a set of classes."""

    def __init__(self, sets: Iterable[Iterable[str]]) -> None:
        self.classes = list(map(frozenset, sets))
        self._numbers = {classes: symbol for symbol, classes in enumerate(self.classes)}
        self._members: dict[str, list[int]] = {}
        for symbol, classes in enumerate(self.classes):
            for name in classes:
                self._members.setdefault(name, []).append(symbol)
        self.mask = cache(self._mask)

    def number(self, classes: str) -> int:
        """The symbol of just these classes, which are given between spaces."""
        return self._numbers[frozenset(classes.split())]

    def _mask(self, union: str) -> Array:
        """Which symbols have a class of `a|b`. A site's `none` rows may have left a class without any."""
        mask = np.zeros(len(self.classes), np.bool_)
        mask[[symbol for name in union.split("|") for symbol in self._members.get(name, ())]] = True
        return mask


class Words:
    """Each spelling's classes, and its value in each class. compiler.py makes the tables."""

    def __init__(self, tables: Mapping[str, Any]) -> None:
        self.symbols = Symbols(tables["symbols"])
        self.listed: dict[str, int] = tables["listed"]  # symbols, by the keys of a spelling's tokens between spaces
        self.cased: dict[str, int] = tables["cased"]  # for tokens whose case matters: `L`, `Mg`
        self.values: dict[str, dict[str, str]] = tables["values"]  # by class, then by `squeezed` spelling
        self.terms: dict[str, tuple[str, Any]] = tables["terms"]  # see quantities.terms_of
        self.needless, self.combination = lazy_regex(tables["needless"]), lazy_regex(tables["combination"])
        self.date_part = lazy_regex(tables["date_part"])
        self.site_names: dict[str, str] = tables["site_names"]

    def classes(self, keys: Iterable[str]) -> frozenset[str]:
        """The classes of a spelling, given as the keys of its tokens."""
        return self.symbols.classes[self.listed.get(" ".join(keys), WORD)]

    def value(self, name: str, text: str) -> str | None:
        """The value of some words in a class: `P.O.` as a `route` is `oral`."""
        return self.values[name].get(squeezed(text))


def key_of(token: str) -> str:
    """A token without its case and full stops: `B.I.D.` gives `bid`."""
    return token.lower().replace(".", "") if "." in token and token[0].isalpha() else token.lower()


def keys_of(spelling: str) -> tuple[str, ...]:
    is_plain = spelling.replace(" ", "").isalpha()
    return tuple(spelling.lower().split() if is_plain else map(key_of, TOKEN.findall(spelling)))


def squeezed(text: str) -> str:
    """Words without their case, spaces, hyphens and full stops, which tell no two spellings apart."""
    plain = text.lower().replace(" ", "")
    return plain if plain.isalpha() else _NOT_SPELLING.sub("", text.lower())
