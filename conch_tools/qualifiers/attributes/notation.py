"""Patterns over classes of words, compiled to regular expressions over a string with one letter for each word.

A word can be in several classes: `IV` is a route and a Roman numeral. So a letter, or symbol, stands for a set of
classes, and a class in a pattern becomes the set of all symbols that have it.
"""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np

from conch_tools.storage.matrices import Array

END = "end"  # the class that stands between sentences
_UNION = r"!?[a-z_]+(?:\|[a-z_]+)*"
_PART = re.compile(rf"\(\?<?[=!]|{_UNION}|[A-Z]+|\{{[\d,]+\}}|\S")
_GROUPS = {"(": "(?:", "<": "(?P<mentions>", ">": ")", "[": "(?P<phrases>", "]": ")"}


class Notation:
    def __init__(self, class_sets: Iterable[frozenset[str]], definitions: dict[str, str]) -> None:
        """`definitions` name unions of classes in lower case, and parts of patterns in capitals."""
        self.symbols = {own: number for number, own in enumerate(sorted(set(class_sets), key=sorted), 1)}
        self.definitions = definitions
        self._members: dict[str, set[int]] = {}
        for classes, symbol in self.symbols.items():
            for name in classes:
                self._members.setdefault(name, set()).add(symbol)
        self.mask = cache(self._mask)
        self._set = cache(self._character_set)

    def symbol(self, classes: str) -> int:
        return self.symbols[frozenset(classes.split())]

    def members(self, union: str) -> set[int]:
        """The symbols of `a|b`, which has either class, or of `!a|b`, which has neither and ends no sentence."""
        if union.startswith("!"):
            return set(self.symbols.values()) - self.members(f"{union[1:]}|{END}")
        names = union.split("|")
        return set().union(
            *(
                self.members(self.definitions[name]) if name in self.definitions else self._members[name]
                for name in names
            )
        )

    def _mask(self, union: str) -> Array:
        mask = np.zeros(len(self.symbols) + 1, np.bool_)
        mask[list(self.members(union))] = True
        return mask

    def _character_set(self, union: str) -> str:
        if union.startswith("!"):
            return "[^" + self._set(f"{union[1:]}|{END}")[1:]
        return "[" + re.escape("".join(map(chr, sorted(self.members(union))))) + "]"

    def regex(self, pattern: str) -> str:
        return "".join(map(self._translated, _PART.findall(pattern)))

    def _translated(self, part: str) -> str:
        if part.isupper():
            return f"(?:{self.regex(self.definitions[part])})"
        return self._set(part) if part.islower() else _GROUPS.get(part, part)


def as_text(symbols: Array) -> str:
    return symbols.astype("<u2").tobytes().decode("utf-16-le")
