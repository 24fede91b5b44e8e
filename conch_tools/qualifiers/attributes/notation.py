"""Compiling patterns over classes of words to programs for matcher.pyx. docs/attributes.md gives the notation."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from conch_tools.qualifiers.attributes.matcher import ACCEPT, FORBID, JUMP, MARK, MARKS, REQUIRE, TAKE, TRY
from conch_tools.qualifiers.attributes.words import END, Symbols
from conch_tools.storage.matrices import Array, Numbering

_PART = re.compile(r"\(\?<?[=!]|!?[a-z_]+(?:\|[a-z_]+)*|[A-Z_]+|(?:[?*+]|\{[\d,]+\})\??|\S")
_MARKED = {"<": (">", MARKS), "[": ("]", MARKS + 2)}  # the closing bracket, and the first column of the match
_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_WIDTH = 3  # numbers in an instruction


class Fragment(NamedTuple):
    """The instructions for part of a pattern. Jumps are relative, so they can stand anywhere."""

    code: list[int]
    first: int = 0  # a bit for each symbol that it can begin with
    is_optional: bool = True  # so what follows it can begin the match too
    size: int = 0  # of a match, in symbols, if all have one size

    def then(self, other: "Fragment") -> "Fragment":
        first = self.first | other.first if self.is_optional else self.first
        return Fragment(self.code + other.code, first, self.is_optional and other.is_optional, self.size + other.size)


class Notation:
    def __init__(self, symbols: Symbols, definitions: Mapping[str, str]) -> None:
        """The definitions name unions of classes in lower case, and patterns in capitals."""
        self._symbols, self.definitions = symbols, definitions
        self._sets = Numbering()  # by their bits
        self._everything = (1 << len(symbols.classes)) - 1
        self._named = cache(self._name)

    def mask(self, union: str) -> Array:
        """Which symbols have a class of `a|b`."""
        return self._symbols.mask(self._expanded(union))

    def pattern(self, text: str, label: int = 0) -> Fragment:
        return self.part(text).then(Fragment([ACCEPT, label, 0]))

    def part(self, text: str) -> Fragment:
        parts = [")", *reversed(_PART.findall(text))]
        fragment = self._group(parts)
        if parts:
            raise ValueError(f"a bracket closes nothing in {text}")
        return fragment

    def choice(self, options: Sequence[Fragment]) -> Fragment:
        """The first of the options that leads to a match."""
        rest = options[-1]
        for option in reversed(options[:-1]):
            code = self._attempt(option, [*option.code, JUMP, 0, _past(rest.code)]) + rest.code
            rest = Fragment(code, option.first | rest.first, option.is_optional or rest.is_optional, option.size)
        return rest

    def arrays(self, patterns: Sequence[Fragment], needs: Sequence[Array] = ()) -> dict[str, Array]:
        """The first four arguments of `matcher.search`.

        Each of `needs` has a row for each pattern, with the symbols of which a sentence must hold one.
        """
        hints = np.full((len(patterns), len(self._symbols.classes)), 0xFF, np.uint8)
        for bit, masks in enumerate([self._masks(list(map(self._beginnings, patterns))), *needs]):
            hints[masks == 0] ^= 1 << bit
        return {
            "program": np.array([own for pattern in patterns for own in pattern.code], np.int32).reshape(-1, _WIDTH),
            "sets": self._masks(list(self._sets)),
            "entries": np.cumsum([0, *(len(own.code) // _WIDTH for own in patterns[:-1])], dtype=np.int32),
            "hints": np.ascontiguousarray(hints.T),
        }

    def _group(self, parts: list[str], closing: str = ")") -> Fragment:
        """Take the parts up to the closing bracket from the end of the list."""
        options: list[list[Fragment]] = [[]]
        while (part := parts.pop()) != closing:
            if part == "|":
                options.append([])
            elif part[0] in "?*+{":
                options[-1].append(self._repeated(options[-1].pop(), part))
            elif part == "(":
                options[-1].append(self._group(parts))
            elif part[0] == "(":
                options[-1].append(_looked_at(self._group(parts), part))
            elif part in _MARKED:
                bracket, column = _MARKED[part]
                inner = self._group(parts, bracket)
                options[-1].append(inner._replace(code=[MARK, column, 1, *inner.code, MARK, column + 1, 1]))
            else:
                options[-1].append(self._named(part))
        return self.choice([reduce(Fragment.then, option or [Fragment([])]) for option in options])

    def _name(self, name: str) -> Fragment:
        if name.isupper():
            return self.part(self.definitions[name])
        mask = ~self.mask(f"{name[1:]}|{END}") if name.startswith("!") else self.mask(name)
        bits = int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
        return Fragment([TAKE, self._sets[bits], 1], bits, False, 1)

    def _repeated(self, body: Fragment, how: str) -> Fragment:
        """`a{1,3}` is written out as `a (a a?)?`."""
        if how[0] in _REPEATS:
            least, most = _REPEATS[how[0]]
        else:
            counts = how.strip("{}?").split(",")
            least, most = int(counts[0]), int(counts[-1])
        is_lazy = how[1:].endswith("?")
        rest: list[int] = []
        if most is None:
            if body.is_optional or is_lazy:
                raise ValueError(f"{how} must be greedy, and repeat at least one word")
            rest = self._attempt(body, [*body.code, JUMP, 0, -_past(body.code)])
        for _ in range((most or least) - least):
            rest = body.code + rest
            rest = self.choice([Fragment([]), Fragment(rest)]).code if is_lazy else self._attempt(body, rest)
        return Fragment(body.code * least + rest, body.first, body.is_optional or not least, body.size * least)

    def _attempt(self, beginning: Fragment, code: list[int]) -> list[int]:
        """Run the code, or else skip it."""
        return [TRY, self._sets[self._beginnings(beginning)], _past(code), *code]

    def _beginnings(self, fragment: Fragment) -> int:
        return self._everything if fragment.is_optional else fragment.first

    def _expanded(self, union: str) -> str:
        names = union.split("|")
        return "|".join(self._expanded(self.definitions[own]) if own in self.definitions else own for own in names)

    def _masks(self, sets: Sequence[int]) -> Array:
        size = len(self._symbols.classes)
        packed = np.frombuffer(b"".join(bits.to_bytes(size // 8 + 1, "little") for bits in sets), np.uint8)
        return np.unpackbits(packed.reshape(len(sets), -1), 1, size, "little")


def _looked_at(body: Fragment, opening: str) -> Fragment:
    """A look ahead or behind, which takes no symbol."""
    code = [*body.code, ACCEPT, 0, 0]
    code = [FORBID if "!" in opening else REQUIRE, body.size if "<" in opening else 0, _past(code), *code]
    return Fragment(code, body.first, False) if opening == "(?=" and not body.is_optional else Fragment(code)


def _past(code: list[int]) -> int:
    """The jump from just before the code to just after it."""
    return len(code) // _WIDTH + 1
