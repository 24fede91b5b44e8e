"""The table of assertion rules: the bundled one, and a site's changes to it."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial, reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.qualifiers.assertion.cues import STRUCTURE, CueFinder, cue_key, pieces_of
from conch_tools.qualifiers.assertion.screen import EVERY_LABEL, Screen
from conch_tools.storage.streams import place
from conch_tools.storage.tables import column_name, read_cells
from conch_tools.text.batch import Tokenizer

BUNDLED = data.ENGLISH / "assertion-rules.tsv"
MAX_CUE_CHARACTERS = 100

ASSERTIONS = ("present", "absent", "possible", "conditional", "hypothetical", "someone_else")
EFFECTS = (*ASSERTIONS, "historical", "stopped", "allergy", "avoid", "current", "former")
BITS = {effect: 1 << n for n, effect in enumerate(EFFECTS)}  # a set of effects is an integer
ALL_EFFECTS = sum(BITS.values())
AHEAD = ("forward", "clause", "split", "next", "prefix", "sign", "lead", "inside")  # before the mention's end
BEHIND = ("backward", "previous", "answer", "entry")
LIMITS = ("end", "pause", "resume", "exempt", "predicate")
WORD_LISTS = ("link", "filler", "cancel")
PLACES = ("section", "column")
REACHES = (*AHEAD, *BEHIND, *LIMITS, *WORD_LISTS, *PLACES)
EVERY_CUE = "*"
_OFF = -1
_PUNCTUATION = {",": "resume", "/": "resume", ";": "end"}


class Rule(NamedTuple):
    cue: str  # as `cue_key` gives it, or the name of a section or column
    effects: int  # none for a cue to ignore, and _OFF for one to remove
    reach: str
    labels: frozenset[str]


class Meaning:
    """What one cue does to the mentions of one label: for each reach, a set of effects."""

    forward = clause = split = next = prefix = sign = lead = inside = backward = previous = answer = entry = 0
    end = pause = resume = exempt = predicate = 0

    def __init__(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            setattr(self, rule.reach, getattr(self, rule.reach) | rule.effects)
        self.beside = self.next | self.prefix | self.sign | self.inside
        self.ahead = self.forward | self.clause | self.split | self.lead | self.beside
        self.behind = self.backward | self.previous | self.answer | self.entry


class LabelRules(dict[int, Meaning]):
    """The rules for the mentions of one label. It maps the number of a cue to its meaning."""

    def __init__(self, rules: "RuleSet", label: str | None) -> None:
        self._rules, self.label = rules, label
        self.words: dict[str, dict[str, int]] = {reach: {} for reach in (*WORD_LISTS, *PLACES)}  # and their effects
        for cue, effects, reach, _ in self._own(rules.listed):
            self.words[reach][cue] = self.words[reach].get(cue, 0) | effects
        self.has_fillers = reduce(or_, self.words["filler"].values(), 0)

    def _own(self, rules: Iterable[Rule]) -> list[Rule]:
        return [rule for rule in rules if not (rule.labels and self.label) or self.label in rule.labels]

    def __missing__(self, cue: int) -> Meaning:
        """A trigger without a row for this label counts as the longest one that it begins with: `no more` as `no`."""
        rules = self._rules.by_number[cue]
        own, key = self._own(rules), rules[0].cue if cue >= self._rules.finder.first_trigger else ""
        while not own and (key := key.rpartition(" ")[0]):
            own = self._own(self._rules.by_number[self._rules.triggers.get(key, 0)])
        self[cue] = Meaning(own)
        return self[cue]

    def limit(self, key: str) -> Meaning:
        return self[self._rules.limits.get(key, 0)]

    def trigger(self, key: str) -> Meaning:
        return self[self._rules.triggers.get(key, 0)]


class RuleSet:
    """Rules arranged for look-up."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        named = sorted(frozenset().union(*{rule.labels for rule in rules}))
        self.labels = {label: 1 << min(n, 30) for n, label in enumerate(named)}  # a bit for each
        self.listed = [rule for rule in rules if rule.reach in WORD_LISTS or rule.reach in PLACES]
        self.sections = frozenset(rule.cue for rule in self.listed if rule.reach == "section")
        marks = [Rule(mark, ALL_EFFECTS, reach, frozenset()) for mark, reach in _PUNCTUATION.items()]
        limits, triggers = _by_cue([*marks, *rules], LIMITS), _by_cue(rules, AHEAD + BEHIND)
        self.finder = CueFinder(list(limits), list(triggers))
        self.by_number = [*([] for _ in STRUCTURE), *limits.values(), *triggers.values()]
        self.limits = {cue: number for number, cue in enumerate(limits, len(STRUCTURE))}
        self.triggers = {cue: number for number, cue in enumerate(triggers, self.finder.first_trigger)}
        self.for_label = cache(partial(LabelRules, self))
        self.pieces = Tokenizer(pieces_of)
        common = {rule.cue for rule in self.listed} | limits.keys()
        bits = cache(lambda labels: reduce(or_, map(self.labels.__getitem__, labels), 0) if labels else EVERY_LABEL)
        giving = (rule for own in triggers.values() for rule in own if rule.effects)
        self.screen = Screen(((rule.cue, rule.reach in BEHIND, bits(rule.labels)) for rule in giving), common, triggers)


class Rules(NamedTuple):
    english: RuleSet
    other_languages: RuleSet | None  # the site's rules alone


def load_rules(path: Path | None) -> Rules:
    """The bundled rules, with a site's rows in the place of those for the same cue."""
    if path is None:
        return Rules(RuleSet(_read(BUNDLED)), None)
    site = _read(path)
    if not site:
        raise InputError(f"{place(path)}: no rules under the header; add a row with a cue and its effect")
    replaced = {(rule.cue, rule.reach in PLACES) for rule in site}
    bundled = [] if any(rule[:2] == (EVERY_CUE, _OFF) for rule in site) else _read(BUNDLED)
    kept = [rule for rule in bundled if (rule.cue, rule.reach in PLACES) not in replaced]
    added = [rule for rule in site if rule.effects != _OFF]
    return Rules(RuleSet(kept + added), RuleSet(added))


def _read(path: Path) -> list[Rule]:
    rules = []
    for where, (cell, effects, reaches, labels) in read_cells(path, ["cue", "effect"], ["reach", "labels"]):
        cues = [cue.strip() for cue in cell.split("|")] if cell.strip("| ") else [cell]
        keys = list(map(cue_key, cues))
        if not all(keys) or max(map(len, cues)) > MAX_CUE_CHARACTERS:
            raise InputError(f"{where}: the cue is empty or too long; give 1 to {MAX_CUE_CHARACTERS} characters")
        only = frozenset(label.lower() for label in _items(labels))
        chosen = _choices(effects, (*EFFECTS, "ignore", "off"), "effect", where)
        bits = _OFF if set(chosen) == {"off"} else reduce(or_, (BITS.get(effect, 0) for effect in chosen))
        for reach in _choices(reaches or "forward", REACHES, "reach", where):
            rules += [Rule(key, bits, reach, only) for key in (map(column_name, cues) if reach in PLACES else keys)]
    return rules


def _items(cell: str) -> list[str]:
    return [item.strip() for item in re.split("[,;]", cell) if item.strip()]


def _choices(cell: str, allowed: Collection[str], column: str, where: str) -> list[str]:
    chosen = [item if item in allowed else column_name(item) for item in _items(cell)]
    if not chosen or not all(item in allowed for item in chosen):
        raise InputError(f"{where}: the {column} is missing or unknown; choose from {', '.join(allowed)}")
    return chosen


def _by_cue(rules: Iterable[Rule], reaches: Collection[str]) -> dict[str, list[Rule]]:
    grouped: dict[str, list[Rule]] = {}
    for rule in rules:
        if rule.reach in reaches:
            grouped.setdefault(rule.cue, []).append(rule)
    return grouped
