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
from conch_tools.storage.streams import place
from conch_tools.storage.tables import column_name, read_cells
from conch_tools.text.batch import Tokenizer

BUNDLED = data.ENGLISH / "assertion-rules.tsv"
MAX_CUE_CHARACTERS = 100

ASSERTIONS = ("present", "absent", "possible", "conditional", "hypothetical", "someone_else")
EFFECTS = (*ASSERTIONS, "historical", "stopped", "allergy", "avoid", "current", "former")
BITS = {effect: 1 << n for n, effect in enumerate(EFFECTS)}  # a set of effects is an integer
ALL_EFFECTS = sum(BITS.values())
TRIGGERS = ("forward", "clause", "next", "prefix", "sign", "lead", "inside", "backward", "previous", "answer", "entry")
LIMITS = ("end", "pause", "resume", "exempt", "predicate")
WORD_LISTS = ("link", "filler", "cancel")
PLACES = ("section", "column")
REACHES = (*TRIGGERS, *LIMITS, *WORD_LISTS, *PLACES)
EVERY_CUE = "*"
_PUNCTUATION = {",": "resume", "/": "resume", ";": "end"}


class Rule(NamedTuple):
    cue: str  # as `cue_key` gives it, or the name of a section or column
    effect: str  # one of EFFECTS, `ignore` or `off`
    reach: str
    labels: frozenset[str]


class Meaning:
    """What one cue does to the mentions of one label: for each reach, a set of effects."""

    forward = clause = next = prefix = sign = lead = inside = backward = previous = answer = entry = 0
    end = pause = resume = exempt = predicate = 0
    ahead = behind = 0  # all that it gives to mentions after or around it, and to those before it

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        for rule in rules:
            setattr(self, rule.reach, getattr(self, rule.reach) | BITS.get(rule.effect, 0))
        self.ahead = self.forward | self.clause | self.next | self.prefix | self.sign | self.lead | self.inside
        self.behind = self.backward | self.previous | self.answer | self.entry


class LabelRules(dict[int, Meaning]):
    """The rules for the mentions of one label. It maps the number of a cue to its meaning."""

    def __init__(self, rules: "RuleSet", label: str | None) -> None:
        self._rules, self.label = rules, label
        self.words: dict[str, dict[str, int]] = {reach: {} for reach in (*WORD_LISTS, *PLACES)}  # their effects
        for rule in self._own(rules.listed):
            self.words[rule.reach][rule.cue] = self.words[rule.reach].get(rule.cue, 0) | BITS[rule.effect]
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
        self.labels = frozenset().union(*{rule.labels for rule in rules})
        self.listed = [rule for rule in rules if rule.reach in (*WORD_LISTS, *PLACES) and rule.effect in BITS]
        marks = [Rule(mark, effect, reach, frozenset()) for mark, reach in _PUNCTUATION.items() for effect in EFFECTS]
        limits = _by_cue(rule for rule in (*marks, *rules) if rule.reach in LIMITS)
        triggers = _by_cue(rule for rule in rules if rule.reach in TRIGGERS)
        self.finder = CueFinder(list(limits), list(triggers))
        self.by_number = [*([] for _ in STRUCTURE), *limits.values(), *triggers.values()]
        self.limits = {cue: number for number, cue in enumerate(limits, len(STRUCTURE))}
        self.triggers = {cue: number for number, cue in enumerate(triggers, self.finder.first_trigger)}
        self.for_label = cache(partial(LabelRules, self))
        self.pieces = Tokenizer(pieces_of)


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
    bundled = [] if any(rule[:2] == (EVERY_CUE, "off") for rule in site) else _read(BUNDLED)
    kept = [rule for rule in bundled if (rule.cue, rule.reach in PLACES) not in replaced]
    added = [rule for rule in site if rule.effect != "off"]
    return Rules(RuleSet(kept + added), RuleSet(added))


def _read(path: Path) -> list[Rule]:
    rules = []
    for where, (cell, effects, reaches, labels) in read_cells(path, ["cue", "effect"], ["reach", "labels"]):
        cues = [cue.strip() for cue in cell.split("|")] if cell.strip("| ") else [cell]
        if not all(0 < len(cue) <= MAX_CUE_CHARACTERS for cue in cues):
            raise InputError(f"{where}: the cue is empty or too long; give 1 to {MAX_CUE_CHARACTERS} characters")
        only, keys = frozenset(label.lower() for label in _items(labels)), list(map(cue_key, cues))
        for reach in _choices(reaches or "forward", REACHES, "reach", where):
            for effect in _choices(effects, (*EFFECTS, "ignore", "off"), "effect", where):
                rules += [
                    Rule(key, effect, reach, only) for key in (map(column_name, cues) if reach in PLACES else keys)
                ]
    return rules


def _items(cell: str) -> list[str]:
    return [item.strip() for item in re.split("[,;]", cell) if item.strip()]


def _choices(cell: str, allowed: Collection[str], column: str, where: str) -> list[str]:
    chosen = [item if item in allowed else column_name(item) for item in _items(cell)]
    if not chosen or not all(item in allowed for item in chosen):
        raise InputError(f"{where}: the {column} is missing or unknown; choose from {', '.join(allowed)}")
    return chosen


def _by_cue(rules: Iterable[Rule]) -> dict[str, list[Rule]]:
    grouped: dict[str, list[Rule]] = {}
    for rule in rules:
        grouped.setdefault(rule.cue, []).append(rule)
    return grouped
