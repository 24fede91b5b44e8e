"""Giving each phrase to its mention, by the rules of data/en/attribute-rules.tsv."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from conch_tools.qualifiers.attributes.matcher import MARKS, PATTERN, search
from conch_tools.qualifiers.attributes.phrases import PhraseFinder, Phrases
from conch_tools.qualifiers.attributes.words import END, Words
from conch_tools.schema import ATTRIBUTE_KINDS, PROBLEM, SOCIAL, TEST, TREATMENT
from conch_tools.storage.matrices import Array, ranges
from conch_tools.storage.model_file import unnest
from conch_tools.text.batch import Batch, Spans
from conch_tools.text.regexes import lazy_regex

KINDS = ("", *ATTRIBUTE_KINDS, "earlier_result")
_ROLES = PROBLEM, TREATMENT, TEST, SOCIAL, "other_mention"
# A word of one of these classes in a mention lends the mention that class. A later one overrules an earlier.
_TRAITS = [
    *((TEST, trait) for trait in ("unnumbered", "cells", "paired")),
    *((TREATMENT, trait) for trait in ("ocular", "operation")),
    *((PROBLEM, trait) for trait in ("ocular", "placed", "degree", "shift")),
]
MENTION_CLASSES = [*_ROLES, *(f"{role} {trait}_{role}" for role, trait in _TRAITS)]
MODES = "all", "each", "split"  # which of a match's mentions get which of its phrases
_NUMBER_OF_ROLE: dict[str | None, int] = {role: number for number, role in enumerate(_ROLES)}
_PARTS = lazy_regex(r"[^/\s](?:[^/]*[^/\s])?")


class Links(NamedTuple):
    """Attributes before they are normalised, with an entry of each array for each."""

    mention: Array
    kind: Array  # in KINDS
    start: Array
    end: Array


class Rules:
    def __init__(self, words: Words, tables: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self._finder, self._symbols = PhraseFinder(words, tables, arrays), words.symbols
        self._patterns, self._modes = unnest("rules", arrays), arrays["modes"]
        # By rule and symbol: the kind that it makes of a phrase, and whether it gives to a mention.
        self._kinds, self._roles = arrays["kinds"], arrays["roles"]
        self._inside = arrays["inside"]  # the kind of a mention's own word, by the mention's class and the symbol
        self._mentions = np.array(list(map(words.symbols.number, MENTION_CLASSES)))

    def links(self, batch: Batch, spans: Spans) -> Links:
        """Every mention's attributes, by mention and then in the text's order."""
        phrases = self._finder.find(batch, spans)
        low, high = np.searchsorted(phrases.end, spans.start, "right"), np.searchsorted(phrases.start, spans.end)
        sizes = np.maximum(high - low, 0)
        owners, within = np.repeat(np.arange(len(low)), sizes), ranges(low, sizes)
        owners, within = (own[phrases.start[within] < phrases.end[within]] for own in (owners, within))
        held = phrases.where(within)
        classes = self._classes(spans, owners, held.symbol)
        is_part = held.end - held.start != (spans.end - spans.start)[owners]  # `NC` is no route of itself
        # The finder can take `qWeek` for a test, but a word as short as `AC` may be one.
        is_sig = ~is_part & self._symbols.mask("frequency")[held.symbol] & (held.end - held.start > 3)
        outside = np.ones(len(phrases.symbol), np.bool_)
        outside[within] = is_sig
        order = np.delete(np.arange(len(low)), owners[is_sig])
        order = order[np.argsort(spans.start[order], kind="stable")]
        line = phrases.where(outside).with_marks(self._mentions[classes][order], spans.start[order])
        mention_at = np.zeros(len(line.symbol), np.intp)
        mention_at[self._symbols.mask("|".join(_ROLES))[line.symbol]] = order
        kinds = self._inside[classes[owners], held.symbol] * (is_part | (classes[owners] == _NUMBER_OF_ROLE[SOCIAL]))
        inside = Links(owners, kinds, held.start, held.end)
        links = Links(*map(np.concatenate, zip(inside, *self._around(line, mention_at, batch.text), strict=True)))
        order = np.lexsort((links.start, links.mention))
        return Links(*(own[order[links.kind[order] > 0]] for own in links))

    def _classes(self, spans: Spans, owners: Array, symbols: Array) -> Array:
        """Each mention's place in MENTION_CLASSES, by its role and the symbols of its words."""
        roles = np.fromiter(map(_NUMBER_OF_ROLE.get, spans.labels, repeat(len(_ROLES) - 1)), np.intp)
        classes = roles.copy()
        for number, (role, trait) in enumerate(_TRAITS, len(_ROLES)):
            having = owners[self._symbols.mask(trait)[symbols]]
            classes[having[roles[having] == _NUMBER_OF_ROLE[role]]] = number
        return classes

    def _around(self, line: Phrases, mention_at: Array, text: str) -> Iterator[Links]:
        """The attributes outside their mentions. In `line`, each mention is one symbol."""
        found = search(**self._patterns, symbols=line.symbol, end=self._symbols.number(END))
        rules, first_mention, mention_stop, first, stop = found[:, PATTERN], *found[:, MARKS:].T
        matches, at = np.repeat(np.arange(len(found)), stop - first), ranges(first, stop - first)
        fits = self._kinds[rules[matches], line.symbol[at]] > 0
        matches, at = matches[fits], at[fits]
        # From here on there is an entry for each phrase of each match, with the places of the mentions that it goes to.
        rules, low, high = rules[matches], first_mention[matches], mention_stop[matches]
        is_claimed = np.ones(len(at), np.bool_)
        parts: list[tuple[int, int, int, int]] = []  # an entry, a mention's place, and a part's start and end
        for n in np.flatnonzero(self._modes[rules]).tolist():
            mentions = low[n] + np.flatnonzero(self._roles[rules[n], line.symbol[low[n] : high[n]]])
            if MODES[self._modes[rules[n]]] == "each":  # `hemoglobin and hematocrit 15.3 and 46.5`
                from_end = np.searchsorted(matches, matches[n], "right") - n
                if is_paired := from_end <= len(mentions):
                    low[n], high[n] = mentions[-from_end], mentions[-from_end] + 1
                is_claimed[n] = is_paired
            else:  # `AST/ALT 45/60`
                pieces = _split(text, line.start[at[n]], line.end[at[n]])
                is_claimed[n], high[n] = len(pieces) > 1, low[n]
                if len(pieces) == len(mentions):
                    parts += [(n, mention, *piece) for mention, piece in zip(mentions, pieces, strict=True)]
        order = np.flatnonzero(is_claimed)
        order = order[np.argsort(at[order], kind="stable")]
        earliest = order[np.diff(at[order], prepend=-1) > 0]  # the first rule that takes a phrase keeps it
        kinds = np.zeros(len(at), np.int8)
        kinds[earliest] = self._kinds[rules[earliest], line.symbol[at[earliest]]]
        if parts:
            entries, places, starts, ends = np.array(parts, np.intp).T
            yield Links(mention_at[places], kinds[entries], starts, ends)
        sizes = (high - low)[earliest]
        entries, places = np.repeat(earliest, sizes), ranges(low[earliest], sizes)
        kinds = kinds[entries] * self._roles[rules[entries], line.symbol[places]]
        yield Links(mention_at[places], kinds, line.start[at[entries]], line.end[at[entries]])


def _split(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Where the values of `10.2/31 g/dL` lie. A slash in a unit divides nothing."""
    pieces: list[tuple[int, int]] = []
    for part in _PARTS.finditer(text, start, end):
        if pieces and part[0][0].isalpha():
            pieces[-1] = pieces[-1][0], part.end()
        else:
            pieces.append(part.span())
    return pieces
