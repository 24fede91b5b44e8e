"""Patterns over classes of words, compiled to regular expressions over a string with one letter for each word.

A word can be in several classes: `IV` is a route and a Roman numeral. So a symbol stands for a set of classes, and a
class in a pattern becomes the set of all symbols that have it. Symbols that a table's patterns cannot tell apart share
a letter, which keeps the letters within a byte: wider ones take three times as long to compile.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from conch_tools.storage.matrices import Array

END = "end"  # the class that stands between sentences
_PART = re.compile(r"\(\?<?[=!]|!?[a-z_]+(?:\|[a-z_]+)*|[A-Z_]+|\{[\d,]+\}|\S")
_GROUP = re.compile(r"\([^()]*\)")
_OPTIONAL = re.compile(r"![\w|]+|(?<![\w|])\w[\w|]*+(?=\?|\{0)")
_GROUPS = {"(": "(?:", "<": "(?P<mentions>", ">": ")", "[": "(?P<phrases>", "]": ")"}


class Notation:
    def __init__(self, symbols: Mapping[frozenset[str], int], rows: Sequence[Sequence[str]]) -> None:
        """For a table's rows. Its `define` rows name unions of classes in lower case, and patterns in capitals."""
        self.symbols = symbols
        self.definitions = {name: pattern for first, name, pattern in rows if first == "define"}
        named = {END, *re.findall("[a-z_]+", " ".join(row[-1] for row in rows))}
        seen = [own & named for own in symbols]
        letters = {own: letter for letter, own in enumerate(dict.fromkeys(seen))}
        self.letters = np.array([letters[own] for own in seen], "<u2")
        self._classes = list(symbols)
        self._members: dict[str, list[int]] = {}
        for classes, symbol in symbols.items():
            for name in classes:
                self._members.setdefault(name, []).append(symbol)
        self.mask, self._set, self._names = cache(self._mask), cache(self._character_set), cache(self._union)

    def symbol(self, classes: str) -> int:
        return self.symbols[frozenset(classes.split())]

    def text(self, symbols: Array) -> str:
        return self.letters[symbols].tobytes().decode("utf-16-le")

    def classes(self, symbols: Array) -> set[str]:
        return set().union(*(self._classes[symbol] for symbol in np.flatnonzero(np.bincount(symbols)).tolist()))

    def can_match(self, pattern: str, classes: set[str]) -> bool:
        """False if the pattern needs a class that is not there. That is much cheaper to find than to compile it."""
        while "(" in pattern:
            pattern = _GROUP.sub(" ", pattern)
        return any(
            all(
                self.can_match(self.definitions[part], classes) if part.isupper() else classes & self._names(part)
                for part in _PART.findall(branch)
                if part[0].isalpha()
            )
            for branch in _OPTIONAL.sub("", pattern).split(" | ")
        )

    def regex(self, pattern: str) -> str:
        return "".join(map(self._translated, _PART.findall(pattern)))

    def _translated(self, part: str) -> str:
        if part.isupper():
            return f"(?:{self.regex(self.definitions[part])})"
        return self._set(part) if part.islower() else _GROUPS.get(part, part)

    def _union(self, union: str) -> set[str]:
        names = set(union.split("|"))
        defined = names & self.definitions.keys()
        return (names - defined).union(*(self._names(self.definitions[name]) for name in defined))

    def _mask(self, union: str) -> Array:
        """Which symbols have a class of `a|b`."""
        mask = np.zeros(len(self.symbols), np.bool_)
        mask[[symbol for name in self._names(union) for symbol in self._members[name]]] = True
        return mask

    def _character_set(self, union: str) -> str:
        if union.startswith("!"):
            return "[^" + self._set(f"{union[1:]}|{END}")[1:]
        return "[" + re.escape("".join(map(chr, set(self.letters[self.mask(union)].tolist())))) + "]"
