"""What a token is short for: by the note's own definition, the site's list, or common clinical shorthand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, count
from pathlib import Path

import numpy as np

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.schema import Sentence
from conch_tools.storage.matrices import Array
from conch_tools.storage.tables import read_pairs
from conch_tools.text.batch import Abbreviation, Batch
from conch_tools.text.casing import can_stand_for, is_shouted
from conch_tools.text.definitions import definitions_in
from conch_tools.text.regexes import lazy_regex
from conch_tools.text.sentences import note_starts
from conch_tools.text.tokens import TOKEN, slashed_senses, tokens_of

MAX_DEFINED = 2000  # in one note, which can be a whole corpus joined by `cat`
_SHORT_COLUMNS = ("abbreviation", "short", "short_form", "abbr", "abbrev", "acronym")
_SLASHED_LETTERS = lazy_regex(r"\b[A-Za-z](?:[/\\][A-Za-z]\b)+")
_ONE_WORD = lazy_regex(r"\w+(?:-\w+)*")
_WORDS = data.word_lists("token-words.tsv")
_VALUED_LETTERS = dict(pair.replace("_", " ").split("=") for pair in _WORDS["valued_letters"])
_BEFORE_VALUE, _AFTER_LETTER = ("|".join(sorted(_WORDS[name])) for name in ("before_value", "after_letter"))
_VALUE = lazy_regex(rf"\+?(?:[ \t:=-]{{1,40}}|(?=\d))(?:(?:{_BEFORE_VALUE}) )?[<>]?(?:\d+\.\d|\d\d+(?![a-z/]))")
_ALONE = lazy_regex(rf"\+|[,./;](?![A-Z]\.)|\s*$| (?:{_AFTER_LETTER})\b")  # `Replete K and Mg`
_LONG_COLUMNS = ("expansion", "long", "long_form", "meaning", "sense", "definition")


def read_abbreviations(path: Path) -> list[Abbreviation]:
    """A site's table. Several rows, or `|` in a cell, give several senses."""
    senses: dict[str, list[str]] = {}
    for where, short, long in read_pairs(path, _SHORT_COLUMNS, _LONG_COLUMNS):
        short = short if TOKEN.fullmatch(short) else short.removesuffix(".")
        if not TOKEN.fullmatch(short) and not _ONE_WORD.fullmatch(short):
            raise InputError(f"{where}: an abbreviation must be one token; send a phrase to a concept with --overrides")
        senses.setdefault(short, []).extend(sense.strip() for sense in long.split("|") if sense.strip(" -"))
    return [Abbreviation(short, tuple(dict.fromkeys(long))) for short, long in senses.items()]


def english_shorthand() -> list[Abbreviation]:
    return [Abbreviation(short, tuple(senses.split("|")), True) for short, senses in data.rows("shorthand.tsv")]


class Definitions:
    """The abbreviations that the note being read has defined so far."""

    def __init__(self) -> None:
        self.entries: dict[str, Abbreviation] = {}
        self._previous: Sentence | None = None  # the last sentence of the batch before

    def follow(self, batch: Batch) -> Iterator[int]:
        """Keep `entries` up to date through a batch. Yields each sentence that may change them, before reading it,
        and at last the number of sentences."""
        new_notes = set(note_starts(batch.sentences, self._previous))
        brackets = np.flatnonzero((batch.characters == ord("(")) | (batch.characters == ord("[")))
        bracketed = np.searchsorted(batch.offsets, brackets, "right") - 1
        defining = set(bracketed[~batch.is_heading[bracketed]].tolist())
        for n in sorted(new_notes | defining):
            yield n
            if n in new_notes:
                self.entries.clear()
            if n in defining:
                self.learn(batch.sentences[n]["text"])
        self._previous = batch.sentences[-1] if batch.sentences else self._previous
        yield len(batch.sentences)

    def learn(self, sentence: str) -> None:
        for short, long in definitions_in(sentence):
            long = TOKEN.sub(self._spelt_out, long)
            for spelling in sorted({short, short.removesuffix("s")}):
                self.entries[spelling] = Abbreviation(spelling, (long,))
            while len(self.entries) > MAX_DEFINED:
                del self.entries[next(iter(self.entries))]

    def _spelt_out(self, token: re.Match[str]) -> str:
        entry = self.entries.get(token[0])
        return entry.senses[0][:200] if entry else token[0]

    def find(self, token: str) -> Abbreviation | None:
        """The token itself, its singular, or the parts of a compound such as `LBBB-related`."""
        if entry := self.entries.get(token) or self.entries.get(_singular(token)):
            return entry
        parts = token.split("-")
        if self.entries.keys().isdisjoint(parts):
            return None
        spelt = (self.entries[part].senses[0] if part in self.entries else part for part in parts)
        return Abbreviation(token, (" ".join(spelt),))


class Abbreviations:
    """The site's list and the bundled one."""

    def __init__(self, site: Sequence[Abbreviation], bundled: Iterable[Abbreviation]) -> None:
        self._listed: dict[str, list[Abbreviation]] = {}
        for entry in (*site, *bundled):
            self._listed.setdefault(entry.short.lower(), []).append(entry)
        self._keys = {key + ending for key in self._listed for ending in ("", "s")}
        self._is_english = any(entry.bundled for entries in self._listed.values() for entry in entries)
        # The site's short forms of several tokens, such as `n/v` and `CKD3`.
        self._joined = {entry.short.lower(): entry for entry in site if len(tokens_of(entry.short)) > 1}
        choices = "|".join(map(re.escape, sorted(self._joined, key=len, reverse=True)))
        self._find_joined = lazy_regex(rf"(?i)(?<![\w/])(?:{choices})(?![\w/])")
        self.listed = lru_cache(10_000)(self._best_listed)

    def mark(self, batch: Batch, defined: Definitions) -> None:
        """Fill in `batch.abbreviations`. A sentence keeps the site's in a field, which travels with its spans."""
        may_be_listed = batch.per_token(self._may_be_listed)
        for n in compress(count(), batch.field("abbreviations")):
            may_be_listed[batch.bounds[n] : batch.bounds[n + 1]] = True  # an earlier command had the site's list
        tokens = np.flatnonzero(may_be_listed | batch.per_token(_may_be_defined))
        tokens = tokens[~batch.is_heading[batch.sentence_of[tokens]]]
        owners, entries = batch.sentence_of[tokens].tolist(), defined.entries
        candidates = zip(tokens.tolist(), batch.written(tokens), owners, may_be_listed[tokens].tolist(), strict=True)
        changes = defined.follow(batch)
        next_change = next(changes)
        for number, token, n, is_listed in candidates:
            while n >= next_change:
                next_change = next(changes)
            entry = defined.find(token) if entries else None
            if is_listed and not entry:
                entry = self._in_lists(token, batch.sentences[n])
                if not entry and len(token) == 1 and self._is_english:
                    entry = _letter(batch, number, n)
            if entry:
                batch.abbreviations[number] = entry
        for _ in changes:  # the note may go on in the next batch
            pass
        if self._joined:
            self._mark_joined(batch)

    def _mark_joined(self, batch: Batch) -> None:
        """Give the senses of a site's short form of several tokens to the first, and nothing to the others."""
        for match in self._find_joined.finditer(batch.text):
            if entry := self._joined.get(match[0].lower()):
                first, stop = np.searchsorted(batch.starts, match.span()).tolist()
                for token in range(first, stop):
                    batch.abbreviations[token] = (
                        entry if token == first or not entry.senses else entry._replace(senses=("",))
                    )
        batch.abbreviations = dict(sorted(batch.abbreviations.items()))

    def _in_lists(self, token: str, sentence: Sentence) -> Abbreviation | None:
        if "abbreviations" in sentence and token in sentence["abbreviations"]:
            return Abbreviation(token, tuple(sentence["abbreviations"][token]))
        entry = self.listed(token, is_shouted(sentence["text"]))
        if entry and not entry.bundled:
            sentence.setdefault("abbreviations", {})[token] = list(entry.senses)
        return entry

    def _may_be_listed(self, tokens: list[str]) -> Array:
        """A letter, or a token that stands for a listed short form in a sentence of capitals or in any other."""
        keys = self._keys
        return np.array(
            [
                (len(token) == 1 and token.isalpha() and token.lower() not in "ai")
                or (
                    token.lower().replace("\\", "/") in keys
                    and bool(self.listed(token, False) or self.listed(token, True))
                )
                for token in tokens
            ],
            np.bool_,
        )

    def _best_listed(self, token: str, shouted: bool) -> Abbreviation | None:
        for spelling in (token.replace("\\", "/"), _singular(token)):
            listed = self._listed.get(spelling.lower(), ())
            if fitting := [entry for entry in listed if can_stand_for(spelling, entry.short, shouted)]:
                return min(fitting, key=lambda entry: (entry.bundled, entry.short != spelling))
        return None


def _may_be_defined(tokens: list[str]) -> Array:
    """With a capital where a word has none, as anything that a note defines has."""
    return np.array([own != own.lower() and not (own.isalpha() and own.istitle()) for own in tokens], np.bool_)


def _letter(batch: Batch, token: int, sentence: int) -> Abbreviation | None:
    """The sense of the `r` in `m/r/g`, or of the `K` in `K 4.2`."""
    text, at = batch.text, batch.starts.item(token)
    start, end = max(at - 40, batch.offsets.item(sentence)), batch.offsets.item(sentence + 1) - 1
    letter = text[at].lower()
    if "/" in text[max(at - 1, 0) : at + 2].replace("\\", "/"):
        for letters in _SLASHED_LETTERS.finditer(text, start, min(at + 40, end)):
            if letters.start() <= at < letters.end() and (senses := slashed_senses(letters[0])):
                return Abbreviation(text[at], (senses[(at - letters.start()) // 2],), True)
    if letter not in _VALUED_LETTERS or not (
        _VALUE.match(text, at + 1, end) or (text[at] == "K" and _ALONE.match(text, at + 1, end))
    ):
        return None
    before = text[start:at].lower().split()
    is_named = bool(before) and (before[-1].rstrip(".") in _WORDS["lettered"] or text[at - 1].isalnum())
    return None if is_named else Abbreviation(text[at], (_VALUED_LETTERS[letter],), True)


def _singular(token: str) -> str:
    """`UTIs` is the plural of `UTI`."""
    return token[:-1] if token.endswith("s") and token[:-1].isupper() else token
