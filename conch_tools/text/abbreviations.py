"""What a token is short for: by the note's own definition, the site's list, or common clinical shorthand."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.storage.tables import read_pairs
from conch_tools.text.casing import can_stand_for
from conch_tools.text.definitions import definitions_in
from conch_tools.text.tokens import TOKEN

MAX_DEFINED = 2000  # in one note, which can be a whole corpus joined by `cat`
_SHORT_COLUMNS = ("abbreviation", "short", "short_form", "abbr", "abbrev", "acronym")
_LONG_COLUMNS = ("expansion", "long", "long_form", "meaning", "sense", "definition")


class Abbreviation(NamedTuple):
    short: str
    senses: tuple[str, ...]  # the commonest first; none if a site has switched it off
    bundled: bool = False


def read_abbreviations(path: Path) -> list[Abbreviation]:
    """A site's table. Several rows, or `|` in a cell, give several senses."""
    senses: dict[str, list[str]] = {}
    for where, short, long in read_pairs(path, _SHORT_COLUMNS, _LONG_COLUMNS):
        if not TOKEN.fullmatch(short) and not TOKEN.fullmatch(short := short.removesuffix(".")):
            raise InputError(f"{where}: an abbreviation must be one token; send a phrase to a concept with --overrides")
        senses.setdefault(short, []).extend(sense.strip() for sense in long.split("|") if sense.strip(" -"))
    return [Abbreviation(short, tuple(dict.fromkeys(long))) for short, long in senses.items()]


def english_shorthand() -> list[Abbreviation]:
    return [Abbreviation(short, tuple(senses.split("|")), True) for short, senses in data.rows("shorthand.tsv")]


class Abbreviations:
    def __init__(self, site: Iterable[Abbreviation], bundled: Iterable[Abbreviation]) -> None:
        self._listed: dict[str, list[Abbreviation]] = {}
        for entry in (*site, *bundled):
            self._listed.setdefault(entry.short.lower(), []).append(entry)
        self._known = {spelling for short in self._listed for spelling in (short, short + "s")}
        self._in_lists = lru_cache(10_000)(self._best_listed)
        self._defined: dict[str, Abbreviation] = {}

    def start_note(self) -> None:
        self._defined = {}

    def learn(self, sentence: str) -> None:
        if "(" in sentence or "[" in sentence:
            for short, long in definitions_in(sentence):
                long = TOKEN.sub(self._spelt_out, long)
                for spelling in {short, short.removesuffix("s")}:
                    self._defined[spelling] = Abbreviation(spelling, (long,))
                while len(self._defined) > MAX_DEFINED:
                    del self._defined[next(iter(self._defined))]

    def _spelt_out(self, token: re.Match[str]) -> str:
        entry = self._defined.get(token[0])
        return entry.senses[0][:200] if entry else token[0]

    def find(self, tokens: Sequence[str], lowered: Sequence[str], shouted: bool) -> dict[int, Abbreviation]:
        """The abbreviations among a sentence's tokens, by position."""
        known, defined = self._known, self._defined
        if not defined and known.isdisjoint(lowered):
            return {}
        found = {}
        for position, lower in enumerate(lowered):
            token = tokens[position]
            if lower in known or (token != lower and (token in defined or token[:-1] in defined or "-" in token)):
                entry = self._look_up(token, shouted)
                if not entry and token.endswith("s") and token[:-1].isupper():
                    entry = self._look_up(token[:-1], shouted)
                if not entry and defined and "-" in token:
                    entry = self._in_compound(token)
                if entry and entry.senses:
                    found[position] = entry
        return found

    def _look_up(self, token: str, shouted: bool) -> Abbreviation | None:
        return self._defined.get(token) or self._in_lists((token, shouted))

    def _best_listed(self, use: tuple[str, bool]) -> Abbreviation | None:
        token, shouted = use
        fitting = [entry for entry in self._listed.get(token.lower(), ()) if can_stand_for(token, entry.short, shouted)]
        return min(fitting, key=lambda entry: (entry.bundled, entry.short != token), default=None)

    def _in_compound(self, token: str) -> Abbreviation | None:
        parts = token.split("-")
        if self._defined.keys().isdisjoint(parts):
            return None
        spelt = (self._defined[part].senses[0] if part in self._defined else part for part in parts)
        return Abbreviation(token, (" ".join(spelt),))
