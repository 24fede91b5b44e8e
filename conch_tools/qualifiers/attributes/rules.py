"""Giving each phrase to its mention, by the rules of data/en/attribute-rules.tsv."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.qualifiers.attributes.notation import END, Notation
from conch_tools.qualifiers.attributes.phrases import PhraseFinder, Phrases
from conch_tools.qualifiers.attributes.words import Words
from conch_tools.schema import ATTRIBUTE_KINDS, PROBLEM, SOCIAL, TEST, TREATMENT
from conch_tools.storage.matrices import Array, ranges
from conch_tools.text.batch import Batch, Spans

KINDS = ("", *ATTRIBUTE_KINDS, "earlier_result")
_ROLES = PROBLEM, TREATMENT, TEST, SOCIAL, "other_mention"
# A word of one of these classes in a mention lends the mention that class. A later one overrules an earlier.
_TRAITS = [
    *((TEST, trait) for trait in ("unnumbered", "cells", "paired")),
    *((TREATMENT, trait) for trait in ("ocular", "operation")),
    *((PROBLEM, trait) for trait in ("ocular", "placed", "degree", "shift")),
]
_MENTION_CLASSES = [*_ROLES, *(f"{role} {trait}_{role}" for role, trait in _TRAITS)]
_MODES = "each", "split"
_NUMBER_OF_ROLE: dict[str | None, int] = {role: number for number, role in enumerate(_ROLES)}
_PARTS = re.compile(r"[^/\s](?:[^/]*[^/\s])?")
_Row = tuple[int, ...]


class Links(NamedTuple):
    """Attributes before they are normalised, with an entry of each array for each."""

    mention: Array
    kind: Array  # in KINDS
    start: Array
    end: Array


class Rule:
    def __init__(self, notation: Notation, roles: str, kinds: str, pattern: str) -> None:
        self._notation, self.pattern = notation, pattern
        names = notation.definitions.get(kinds, kinds).split()
        self.mode = names.pop() if names[-1] in _MODES else None
        self.roles = notation.mask("mention" if roles == "nobody" else roles.replace(" ", "|"))
        self.kinds = np.zeros(len(self.roles), np.int8)  # by symbol
        for kind, _, classes in (name.partition("=") for name in reversed(names)):
            self.kinds[notation.mask(classes or kind)] = KINDS.index(kind)

    def is_needed(self, classes: set[str]) -> bool:
        """Whether it is compiled already, or could match where these classes are."""
        return "regex" in vars(self) or self._notation.can_match(self.pattern, classes)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        pattern = self.pattern if "<" in self.pattern.replace("(?<", "") else f"{self.pattern} <>"
        return re.compile(self._notation.regex(pattern))


class Rules:
    def __init__(self, words: Words) -> None:
        rows = data.rows("attribute-rules.tsv")
        self._finder = PhraseFinder(words, _MENTION_CLASSES)
        self._notation = notation = Notation(self._finder.notation.symbols, rows)
        rules = [Rule(notation, *row) for row in rows if row[0] != "define"]
        self._rules = [rule for rule in rules if rule.pattern != "inside"]
        self._kinds = np.array([rule.kinds for rule in self._rules])
        self._roles = np.array([rule.roles for rule in self._rules])
        # By symbol, a bit for each rule that could take it, and then a bit for each that could give to it.
        bits = [np.packbits(np.pad(own.T > 0, [(0, 0), (0, -len(own) % 64)]), 1) for own in (self._kinds, self._roles)]
        self._bits = np.ascontiguousarray(np.hstack(bits)).view(np.uint64)
        self._symbols = np.array(list(map(notation.symbol, _MENTION_CLASSES)))
        inside = [rule for rule in rules if rule.pattern == "inside"]
        self._inside = np.array([next(own.kinds for own in inside if own.roles[symbol]) for symbol in self._symbols])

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
        is_sig = ~is_part & self._notation.mask("frequency")[held.symbol] & (held.end - held.start > 3)
        outside = np.ones(len(phrases.symbol), np.bool_)
        outside[within] = is_sig
        order = np.delete(np.arange(len(low)), owners[is_sig])
        order = order[np.argsort(spans.start[order], kind="stable")]
        line = phrases.where(outside).with_marks(self._symbols[classes][order], spans.start[order])
        mention_at = np.zeros(len(line.symbol), np.intp)
        mention_at[self._notation.mask("mention")[line.symbol]] = order
        kinds = self._inside[classes[owners], held.symbol] * (is_part | (classes[owners] == _NUMBER_OF_ROLE[SOCIAL]))
        inside = Links(owners, kinds, held.start, held.end)
        links = Links(*map(np.concatenate, zip(inside, *self._around(line, mention_at, batch.text), strict=True)))
        order = np.lexsort((links.start, links.mention))
        return Links(*(own[order[links.kind[order] > 0]] for own in links))

    def _classes(self, spans: Spans, owners: Array, symbols: Array) -> Array:
        """Each mention's place in _MENTION_CLASSES, by its role and the symbols of its words."""
        roles = np.array([_NUMBER_OF_ROLE.get(role, len(_ROLES) - 1) for role in spans.labels], np.intp)
        classes = roles.copy()
        for number, (role, trait) in enumerate(_TRAITS, len(_ROLES)):
            having = owners[self._notation.mask(trait)[symbols]]
            classes[having[roles[having] == _NUMBER_OF_ROLE[role]]] = number
        return classes

    def _around(self, line: Phrases, mention_at: Array, text: str) -> Iterator[Links]:
        """The attributes outside their mentions. In `line`, each mention is one symbol."""
        found, parts = self._matches(line, text)
        rules, first_mention, mention_stop, first, stop = np.array(found, np.intp).reshape(-1, 5).T
        matches, at = np.repeat(np.arange(len(found)), stop - first), ranges(first, stop - first)
        fits = self._kinds[rules[matches], line.symbol[at]] > 0
        matches, at = matches[fits], at[fits]
        order = np.argsort(at, kind="stable")
        earliest = order[np.diff(at[order], prepend=-1) > 0]
        matches, at = matches[earliest], at[earliest]
        if parts:
            split = [link for match in matches.tolist() for link in parts.get(match, ())]
            places, *others = np.array(split, np.intp).reshape(-1, 4).T
            yield Links(mention_at[places], *others)
        sizes = (mention_stop - first_mention)[matches]
        places, matches, at = ranges(first_mention[matches], sizes), np.repeat(matches, sizes), np.repeat(at, sizes)
        kinds = self._kinds[rules[matches], line.symbol[at]] * self._roles[rules[matches], line.symbol[places]]
        yield Links(mention_at[places], kinds, line.start[at], line.end[at])

    def _sentences(self, symbols: Array) -> list[Array]:
        """For each rule, the places in the sentences that have a mention and a phrase for it, and then the last end."""
        starts = np.flatnonzero(symbols == self._notation.symbol(END))
        takes, gives = np.hsplit(np.bitwise_or.reduceat(self._bits[symbols], starts), 2)
        has_both = np.unpackbits((takes & gives).view(np.uint8), 1, len(self._rules))
        has_both[-1] = True
        rules, sentences = np.nonzero(has_both.T)
        sizes = np.diff(starts, append=len(symbols))[sentences]
        return np.split(ranges(starts[sentences], sizes), np.cumsum(sizes)[np.flatnonzero(np.diff(rules))])

    def _matches(self, line: Phrases, text: str) -> tuple[list[_Row], dict[int, list[_Row]]]:
        """Each match, in the rules' order, as its rule and where in `line` its mentions and its phrases lie.

        A match that splits its phrase has no mentions. Its links come apart, under its place in the list.
        """
        present = self._notation.classes(line.symbol)
        found: list[_Row] = []
        parts: dict[int, list[_Row]] = {}
        for number, (rule, at) in enumerate(zip(self._rules, self._sentences(line.symbol), strict=True)):
            if len(at) < 2 or not rule.is_needed(present):
                continue
            for match in rule.regex.finditer(self._notation.text(line.symbol[at])):
                (m, m_stop), (n, n_stop) = match.span("mentions"), match.span("phrases")
                shift = at.item(n) - n
                if not rule.mode:
                    found.append((number, m + shift, m_stop + shift, n + shift, n_stop + shift))
                    continue
                mentions = [own for own in at[m:m_stop].tolist() if rule.roles[line.symbol[own]]]
                taken = [own for own in at[n:n_stop].tolist() if rule.kinds[line.symbol[own]]]
                if rule.mode == "each":  # `hemoglobin and hematocrit 15.3 and 46.5`
                    found += [(number, m, m + 1, n, n + 1) for m, n in zip(mentions[::-1], taken[::-1], strict=False)]
                elif len(pieces := _split(text, line.start[taken[0]], line.end[taken[0]])) > 1:  # `AST/ALT 45/60`
                    if len(pieces) == len(mentions):
                        kind = rule.kinds[line.symbol[taken[0]]]
                        parts[len(found)] = [(m, kind, *own) for m, own in zip(mentions, pieces, strict=True)]
                    found.append((number, 0, 0, taken[0], taken[0] + 1))
        return found, parts


def _split(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Where the values of `10.2/31 g/dL` lie. A slash in a unit divides nothing."""
    pieces: list[tuple[int, int]] = []
    for part in _PARTS.finditer(text, start, end):
        if pieces and part[0][0].isalpha():
            pieces[-1] = pieces[-1][0], part.end()
        else:
            pieces.append(part.span())
    return pieces
