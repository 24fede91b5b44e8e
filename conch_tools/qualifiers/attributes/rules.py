"""Giving each phrase to its mention, by the rules of data/en/attribute-rules.tsv."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.qualifiers.attributes.notation import END, Notation, as_text
from conch_tools.qualifiers.attributes.phrases import PhraseFinder, Phrases
from conch_tools.qualifiers.attributes.words import Words
from conch_tools.schema import ATTRIBUTE_KINDS, PROBLEM, SOCIAL, TEST, TREATMENT
from conch_tools.storage.matrices import Array, ranges
from conch_tools.text.batch import Batch, Spans

KINDS = ("", *ATTRIBUTE_KINDS, "earlier_result")
_ROLES = PROBLEM, TREATMENT, TEST, SOCIAL, "other_mention"
# A word of one of these classes in a mention lends the mention that class. A later one overrules an earlier.
_TRAITS = [
    *((TEST, trait) for trait in ("cells", "unnumbered", "paired")),
    (TREATMENT, "operation"),
    *((PROBLEM, trait) for trait in ("placed", "degree", "shift")),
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

    @cached_property
    def regex(self) -> re.Pattern[str]:
        pattern = self.pattern if "<" in self.pattern.replace("(?<", "") else f"{self.pattern} <>"
        return re.compile(self._notation.regex(pattern))


class Rules:
    def __init__(self, words: Words) -> None:
        rows = data.rows("attribute-rules.tsv")
        definitions = {name: pattern for first, name, pattern in rows if first == "define"}
        self._finder = PhraseFinder(words, definitions, _MENTION_CLASSES)
        self._notation = notation = self._finder.notation
        rules = [Rule(notation, *row) for row in rows if row[0] != "define"]
        self._rules = [rule for rule in rules if rule.pattern != "inside"]
        self._kinds = np.array([rule.kinds for rule in self._rules])
        self._is_taken: Array = self._kinds.max(0) > 0  # by symbol
        self._roles = np.array([rule.roles for rule in self._rules])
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
        outside = np.ones(len(phrases.symbol), np.bool_)
        outside[within] = False
        order = np.argsort(spans.start, kind="stable")
        line = phrases.where(outside).with_marks(self._symbols[classes][order], spans.start[order])
        mention_at = np.zeros(len(line.symbol), np.intp)
        mention_at[self._notation.mask("mention")[line.symbol]] = order
        is_part = held.end - held.start != (spans.end - spans.start)[owners]  # `NC` is no route of itself
        kinds = self._inside[classes[owners], held.symbol] * (is_part | (classes[owners] == _NUMBER_OF_ROLE[SOCIAL]))
        line, mention_at = self._without_idle_sentences(line, mention_at)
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

    def _without_idle_sentences(self, line: Phrases, mention_at: Array) -> tuple[Phrases, Array]:
        """Every rule scans the whole line, so leave out the sentences in which none could take a phrase."""
        sentence = np.cumsum(line.symbol == self._notation.symbol(END))
        busy = np.zeros(sentence[-1] + 1, np.bool_)
        busy[sentence[self._is_taken[line.symbol]]] = busy[-1] = True
        kept = np.flatnonzero(busy[sentence])
        return line.where(kept), mention_at[kept]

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

    def _matches(self, line: Phrases, text: str) -> tuple[list[_Row], dict[int, list[_Row]]]:
        """Each match, in the rules' order, as its rule and where in `line` its mentions and its phrases lie.

        A match that splits its phrase has no mentions. Its links come apart, under its place in the list.
        """
        letters, present = as_text(line.symbol), np.bincount(line.symbol, minlength=self._kinds.shape[1]) > 0
        found: list[_Row] = []
        parts: dict[int, list[_Row]] = {}
        for number in np.flatnonzero(self._kinds[:, present].any(1) & self._roles[:, present].any(1)).tolist():
            rule = self._rules[number]
            if not rule.mode:
                found += [(number, *own.span("mentions"), *own.span("phrases")) for own in rule.regex.finditer(letters)]
                continue
            for match in rule.regex.finditer(letters):
                mentions = [n for n in range(*match.span("mentions")) if rule.roles[line.symbol[n]]]
                taken = [n for n in range(*match.span("phrases")) if rule.kinds[line.symbol[n]]]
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
