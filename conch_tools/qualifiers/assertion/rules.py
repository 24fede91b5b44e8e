"""The assertion rules in force, arranged for look-up: the bundled ones, with a site's changes to them."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, reduce
from itertools import repeat
from operator import or_
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.qualifiers.assertion.cues import CueTrie, Numbers, compile_cues
from conch_tools.qualifiers.assertion.pieces import keys_of
from conch_tools.qualifiers.assertion.table import (
    AHEAD,
    ALL_EFFECTS,
    BEHIND,
    BUNDLED,
    DRUG,
    EVERY_CUE,
    IN_TRIE,
    LIMITS,
    OFF,
    PLACES,
    WORD_LISTS,
    Rule,
    read_rules,
)
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array
from conch_tools.storage.streams import place

COMPILED = data.ENGLISH / "assertion.compiled"
KIND = model_file.Kind("assertion", 1, "python -m recipes.qualifiers")
_PUNCTUATION = {",": "resume", "/": "resume", ";": "end"}


class Meaning(NamedTuple):
    """What one cue does to the mentions of one label: for each reach, a set of effects, or an array of those."""

    forward: Any
    clause: Any
    split: Any
    next: Any
    prefix: Any
    sign: Any
    lead: Any
    inside: Any
    backward: Any
    previous: Any
    answer: Any
    entry: Any
    end: Any
    pause: Any
    resume: Any
    exempt: Any
    predicate: Any
    ahead: Any  # these two are unions of the above
    behind: Any


class LabelRules(dict[int, Meaning]):
    """The rules for the mentions of one label. It maps the number of a cue to its meaning."""

    def __init__(self, rules: "RuleSet", number: int, label: str | None, is_drug: bool) -> None:
        self._rules, self.number, self.label = rules, number, label
        labels = {label, DRUG} if is_drug else {label}
        # A span without a known label gets every row, but for the bundled ones that only a drug can take.
        self._is_own = [
            (not rule.labels or not labels.isdisjoint(rule.labels))
            if label
            else (rule.from_site or list(rule.labels) != [DRUG])
            for rule in rules.rules
        ]
        self.words: dict[str, dict[str, int]] = {reach: {} for reach in (*WORD_LISTS, *PLACES)}  # and their effects
        for rule in (rules.rules[number] for number in rules.listed if self._is_own[number]):
            words = self.words[rule.reach]
            for cue in rule.cues:
                words[cue] = words.get(cue, 0) | rule.effects
        self.has_fillers = reduce(or_, self.words["filler"].values(), 0)
        self.limit = lru_cache(4096)(lambda key: self[rules.trie.limit([key])])
        self.trigger = lru_cache(4096)(lambda cue: self[rules.trie.trigger(keys_of(cue))])

    def __missing__(self, cue: int) -> Meaning:
        """A trigger without a row for this label counts as the longest one that it begins with: `no more` as `no`."""
        own: Numbers = ()
        for numbers in self._rules.trie.cues[cue]:
            if own := tuple(filter(self._is_own.__getitem__, numbers)):
                break
        self[cue] = self._rules.meaning(own)
        return self[cue]


class RuleSet:
    """Rules arranged for look-up, from the tables that `compile_rules` makes."""

    def __init__(self, tables: Mapping[str, Any], states: Mapping[str, Array]) -> None:
        self.rules = list(map(Rule._make, tables["rules"]))
        self.listed: list[int] = tables["listed"]  # the rules that list words, sections or columns
        self.trie = CueTrie(tables["keys"], states, self._split)
        self.sections = frozenset(tables["sections"])
        self._cancels: dict[str, int] = tables["cancels"]
        self.labels: list[LabelRules] = []  # those used so far
        self._known, self._made = frozenset(tables["labels"]), cache(self._new_label)
        self.for_label, self.meaning = lru_cache(256)(self._for_label), cache(self._meaning)
        self._reaches: list[tuple[bool, bool, bool]] = []
        self._meanings = np.zeros((0, 0, len(Meaning._fields)), np.int16)

    def meanings(self) -> Array:
        """The fields of each meaning, by the number of the label and of the cue."""
        (labels, cues, fields), old = self._meanings.shape, self._meanings
        if (labels, cues) != (len(self.labels), len(self.trie.cues)):
            self._meanings = np.empty((len(self.labels), len(self.trie.cues), fields), np.int16)
            self._meanings[:labels, :cues] = old
            for own in self.labels:
                if new := range(cues if own.number < labels else 0, len(self.trie.cues)):
                    self._meanings[own.number, new.start :] = [own[cue] for cue in new]
        return self._meanings

    def reaches(self) -> Array:
        """For each cue, whether it may, for some label, reach ahead, reach behind, and be an answer."""
        for cue in self.trie.cues[len(self._reaches) :]:
            own = {self.rules[n].reach for numbers in cue for n in numbers if self.rules[n].effects}
            is_answer = "answer" in own
            own.discard("answer")
            self._reaches.append((not own.isdisjoint(AHEAD), not own.isdisjoint(BEHIND), is_answer))
        return np.array(self._reaches, np.bool_)

    def cancelled(self, tokens: list[str]) -> Array:
        """The effects that each token cancels for some label."""
        return np.fromiter(map(self._cancels.get, map(str.lower, tokens), repeat(0)), np.int16, len(tokens))

    def _for_label(self, label: str | None, is_drug: bool) -> LabelRules:
        return self._made(label if label in self._known else None, is_drug)

    def _new_label(self, label: str | None, is_drug: bool) -> LabelRules:
        self.labels.append(LabelRules(self, len(self.labels), label, is_drug))
        return self.labels[-1]

    def _meaning(self, numbers: Numbers) -> Meaning:
        effects = dict.fromkeys(Meaning._fields, 0)
        for _, own, reach, *_ in map(self.rules.__getitem__, numbers):
            effects[reach] |= own
            if reach not in LIMITS:
                effects["ahead" if reach in AHEAD else "behind"] |= own
        return Meaning._make(effects.values())

    def _split(self, numbers: Numbers) -> tuple[Numbers, Numbers]:
        """The limits and the triggers among a wording's rules. A site's rows take the place of the bundled ones."""
        rules = {number: self.rules[number] for number in numbers}
        if any(rule.from_site for rule in rules.values()):
            rules = {number: rule for number, rule in rules.items() if rule.from_site or rule.cues[0] in _PUNCTUATION}
        limits: list[int] = []
        triggers: list[int] = []
        for number, rule in rules.items():
            if rule.effects != OFF and rule.reach in IN_TRIE:
                (limits if rule.reach in LIMITS else triggers).append(number)
        return tuple(limits), tuple(triggers)


def compile_rules(given: Sequence[Rule]) -> tuple[dict[str, Any], dict[str, Array]]:
    """What a RuleSet is made from. For the bundled rules, it is kept in data/en/assertion.compiled."""
    rules = [*given, *(Rule([mark], ALL_EFFECTS, reach) for mark, reach in _PUNCTUATION.items())]
    in_trie = ((n, rule) for n, rule in enumerate(rules) if rule.reach in IN_TRIE or rule.from_site)
    keys, states = compile_cues((n, cue) for n, rule in in_trie if rule.reach not in PLACES for cue in rule.cues)
    listed = [n for n, rule in enumerate(rules) if rule.reach not in IN_TRIE and rule.effects != OFF]
    replaced = {(cue, rule.reach in PLACES) for rule in rules if rule.from_site for cue in rule.cues}
    for n, rule in ((n, rules[n]) for n in listed if not rules[n].from_site):
        rules[n] = rule._replace(cues=[cue for cue in rule.cues if (cue, rule.reach in PLACES) not in replaced])
    cancels: dict[str, int] = {}
    for rule in (rules[n] for n in listed if rules[n].reach == "cancel"):
        cancels |= {word: cancels.get(word, 0) | rule.effects for word in rule.cues}
    tables = {
        "cancels": cancels,
        "rules": [rule._replace(cues=rule.cues[:1]) if rule.reach in IN_TRIE else rule for rule in rules],
        "keys": keys,
        "listed": listed,
        "sections": [cue for n in listed if rules[n].reach == "section" for cue in rules[n].cues],
        "labels": sorted({label for rule in rules if rule.effects != OFF for label in rule.labels}),
    }
    return tables, states


class Rules(NamedTuple):
    english: RuleSet
    other_languages: RuleSet | None  # the site's rules alone


def load_rules(path: Path | None) -> Rules:
    """The bundled rules, with a site's rows in the place of those for the same cue."""
    if path is None:
        return Rules(RuleSet(*model_file.load(COMPILED, KIND)[:2]), None)
    site = [rule._replace(from_site=True) for rule in read_rules(path)]
    if not site:
        raise InputError(f"{place(path)}: no rules under the header; add a row with a cue and its effect")
    bundled = [] if any(EVERY_CUE in rule.cues and rule.effects == OFF for rule in site) else read_rules(BUNDLED)
    return Rules(RuleSet(*compile_rules(bundled + site)), RuleSet(*compile_rules(site)))
