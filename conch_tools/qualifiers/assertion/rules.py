"""The table of assertion rules: the bundled one, and a site's changes to it."""

import re
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.qualifiers.assertion.cues import CueFinder, cue_key
from conch_tools.storage.streams import place
from conch_tools.storage.tables import column_name, read_cells

BUNDLED = data.ENGLISH / "assertion-rules.tsv"
MAX_CUE_CHARACTERS = 100

ASSERTIONS = ("present", "absent", "possible", "conditional", "hypothetical", "someone_else")
EFFECTS = (*ASSERTIONS, "historical", "stopped", "allergy")
TRIGGERS = ("forward", "clause", "backward", "next", "previous", "prefix", "answer")
LIMITS = ("end", "pause", "resume", "link", "cancel", "exempt")
REACHES = (*TRIGGERS, *LIMITS, "section")
EVERY_CUE = "*"
_PUNCTUATION = {",": "resume", "/": "resume", ";": "end"}


class Rule(NamedTuple):
    cue: str  # as `cue_key` gives it, or a section's name
    effect: str  # one of EFFECTS, `ignore` or `off`
    reach: str
    labels: frozenset[str]


class Limit(NamedTuple):
    """The words that bound the cues of one effect."""

    scope: CueFinder[str]
    exemptions: CueFinder[str] | None
    links: frozenset[str]
    joins: frozenset[str]
    cancels: frozenset[str]
    peers: frozenset[str]  # the effect's own cues


class RuleSet:
    """Rules arranged for look-up."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = list(rules)
        self.limit = cache(self._limit)
        self.labels = frozenset(label for rule in self._rules for label in rule.labels)
        self.sections = _by_cue(rule for rule in self._rules if rule.reach == "section")

    @cached_property
    def triggers(self) -> CueFinder[list[Rule]]:
        return CueFinder(_by_cue(rule for rule in self._rules if rule.reach in TRIGGERS))

    def _limit(self, effect: str, label: str | None) -> Limit:
        cues: dict[str, dict[str, str]] = {reach: {} for reach in REACHES}
        for rule in self._rules:
            if rule.effect == effect and (not rule.labels or label in rule.labels):
                cues[rule.reach][rule.cue] = rule.reach
        return Limit(
            scope=CueFinder(_PUNCTUATION | cues["resume"] | cues["pause"] | cues["end"]),
            exemptions=CueFinder(cues["exempt"]) if cues["exempt"] else None,
            links=frozenset(cue.replace(" ", "") for cue in cues["link"]),
            joins=frozenset(cues["resume"]),
            cancels=frozenset(cues["cancel"]),
            peers=frozenset(cues["forward"] | cues["next"]),
        )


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
    replaced = {(rule.cue, rule.reach == "section") for rule in site}
    bundled = [] if any(rule[:2] == (EVERY_CUE, "off") for rule in site) else _read(BUNDLED)
    kept = [rule for rule in bundled if (rule.cue, rule.reach == "section") not in replaced]
    added = [rule for rule in site if rule.effect != "off"]
    return Rules(RuleSet(kept + added), RuleSet(added))


def _read(path: Path) -> list[Rule]:
    rules = []
    for where, (cue, effects, reaches, labels) in read_cells(path, ["cue", "effect"], ["reach", "labels"]):
        if not 0 < len(cue) <= MAX_CUE_CHARACTERS:
            raise InputError(f"{where}: the cue is empty or too long; give 1 to {MAX_CUE_CHARACTERS} characters")
        only = frozenset(label.lower() for label in _items(labels))
        for reach in _choices(reaches or "forward", REACHES, "reach", where):
            key = column_name(cue) if reach == "section" else cue_key(cue)
            for effect in _choices(effects, (*EFFECTS, "ignore", "off"), "effect", where):
                rules.append(Rule(key, effect, reach, only))
    return rules


def _items(cell: str) -> list[str]:
    return [item.strip() for item in re.split("[,;]", cell) if item.strip()]


def _choices(cell: str, allowed: Collection[str], column: str, where: str) -> list[str]:
    chosen = [item if item in allowed else column_name(item) for item in _items(cell)]
    if not chosen or not all(item in allowed for item in chosen):
        raise InputError(f"{where}: the {column} is missing or unknown; choose from {', '.join(allowed)}")
    return chosen


def _by_cue(rules: Iterable[Rule]) -> dict[str, list[Rule]]:
    """A cue to ignore keeps an empty entry: it is found, and so hides the shorter cues inside it."""
    grouped: dict[str, list[Rule]] = {}
    for rule in rules:
        group = grouped.setdefault(rule.cue, [])
        if rule.effect != "ignore":
            group.append(rule)
    return grouped
