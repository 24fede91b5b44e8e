"""The table of assertion rules: the bundled one, and a site's changes to it."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache, partial, reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.qualifiers.assertion.cues import CHOICE, LIMIT, TRIGGER, CueTrie
from conch_tools.qualifiers.assertion.pieces import keys_of
from conch_tools.storage.matrices import Array
from conch_tools.storage.streams import place
from conch_tools.storage.tables import column_name, read_cells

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
DRUG = "drug"  # the label of rows that are also for a treatment with an RxNorm code
_OFF = -1
_CUE = re.compile(r"(?:[^|{]+|\{[^{}]*\}|\{)+")
_KINDS = dict.fromkeys(LIMITS, LIMIT) | dict.fromkeys(AHEAD + BEHIND, TRIGGER)
_PUNCTUATION = {",": "resume", "/": "resume", ";": "end"}


class Rule(NamedTuple):
    cues: Sequence[str]  # or the names of sections or columns
    effects: int  # none for a cue to ignore, and _OFF for one to remove
    reach: str
    labels: frozenset[str] = frozenset()
    is_sites: bool = False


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

    def __init__(self, rules: "RuleSet", label: str | None, is_drug: bool = False) -> None:
        self._rules, self.label = rules, label if label in rules.labels else None
        self.labels = frozenset([self.label, DRUG] if is_drug else [self.label])
        self.words: dict[str, dict[str, int]] = {reach: {} for reach in (*WORD_LISTS, *PLACES)}  # and their effects
        for rule in self._own(rules.listed):
            for cue in rule.cues:
                self.words[rule.reach][cue] = self.words[rule.reach].get(cue, 0) | rule.effects
        self._table = np.zeros((0, 6), np.int16)
        self.has_fillers = reduce(or_, self.words["filler"].values(), 0)
        self.limit = lru_cache(4096)(lambda key: self[2 * rules.trie.node([key])])
        self.trigger = lru_cache(4096)(lambda cue: self[2 * rules.trie.node(keys_of(cue)) + 1])

    def _own(self, rules: Iterable[Rule]) -> list[Rule]:
        """A span without a known label gets every row, but for the bundled ones that only a drug can take."""
        if self.label is None:
            return [rule for rule in rules if rule.is_sites or rule.labels != {DRUG}]
        return [rule for rule in rules if not rule.labels or self.labels & rule.labels]

    def table(self, cues: Array) -> Array:
        """For each cue, its effects ahead, forward, as a limit, behind, as an answer, and as a predicate."""
        if (size := cues.max(initial=0) + 1) > len(self._table):
            self._table = np.concatenate([self._table, np.full((size - len(self._table), 6), -1, np.int16)])
        for cue in set(cues[self._table[cues, 0] < 0].tolist()):
            own = self[cue]
            behind = own.backward | own.previous | own.entry
            self._table[cue] = own.ahead, own.forward, own.end | own.pause, behind, own.answer, own.predicate
        return self._table.take(cues, axis=0)

    def __missing__(self, cue: int) -> Meaning:
        """A trigger without a row for this label counts as the longest one that it begins with: `no more` as `no`."""
        node, is_trigger = divmod(cue, 2)
        rules = self._rules.at(node, TRIGGER if is_trigger else LIMIT)
        own = self._own(rules)
        while is_trigger and rules and not own and (node := self._rules.trie.parents[node]):
            own = self._own(self._rules.at(node, TRIGGER))
        self[cue] = Meaning(own)
        return self[cue]


class RuleSet:
    """Rules arranged for look-up. A site's rows take the place of the bundled ones for the same cue."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.labels = frozenset().union(*{rule.labels for rule in rules if rule.effects != _OFF})
        self._rules = [*rules, *(Rule([mark], ALL_EFFECTS, reach) for mark, reach in _PUNCTUATION.items())]
        in_trie = (own for own in enumerate(self._rules) if own[1].reach in _KINDS or own[1].is_sites)
        self.trie = CueTrie(
            ((n, cue) for n, rule in in_trie if rule.reach not in PLACES for cue in rule.cues), self._kind
        )
        replaced = {(cue, rule.reach in PLACES) for rule in rules if rule.is_sites for cue in rule.cues}
        self.listed = [
            rule._replace(
                cues=[cue for cue in rule.cues if rule.is_sites or (cue, rule.reach in PLACES) not in replaced]
            )
            for rule in rules
            if rule.reach not in _KINDS and rule.effects != _OFF
        ]
        self.sections = frozenset(cue for rule in self.listed if rule.reach == "section" for cue in rule.cues)
        self.for_label = lru_cache(256)(partial(LabelRules, self))

    def at(self, node: int, kind: int) -> list[Rule]:
        """The rules that make the node's cue a limit, or a trigger."""
        return [rule for rule in self._in_force(self.trie.rules_at(node)) if _KINDS[rule.reach] == kind]

    def _in_force(self, numbers: list[int]) -> list[Rule]:
        rules = [self._rules[number] for number in numbers]
        if any(rule.is_sites for rule in rules):
            rules = [rule for rule in rules if rule.is_sites or rule.cues[0] in _PUNCTUATION]
        return [rule for rule in rules if rule.effects != _OFF and rule.reach in _KINDS]

    def _kind(self, numbers: list[int]) -> int:
        return sum({_KINDS[rule.reach] for rule in self._in_force(numbers)})


class Rules(NamedTuple):
    english: RuleSet
    other_languages: RuleSet | None  # the site's rules alone


def load_rules(path: Path | None) -> Rules:
    """The bundled rules, with a site's rows in the place of those for the same cue."""
    if path is None:
        return Rules(RuleSet(read_rules(BUNDLED)), None)
    site = [rule._replace(is_sites=True) for rule in read_rules(path)]
    if not site:
        raise InputError(f"{place(path)}: no rules under the header; add a row with a cue and its effect")
    bundled = [] if any(EVERY_CUE in rule.cues and rule.effects == _OFF for rule in site) else read_rules(BUNDLED)
    return Rules(RuleSet(bundled + site), RuleSet(site))


def read_rules(path: Path) -> list[Rule]:
    rules = []
    for where, (cell, effects, reaches, labels) in read_cells(path, ["cue", "effect"], ["reach", "labels"]):
        if cell.startswith("# ") and not effects:
            continue
        cues = list(map(str.strip, _CUE.findall(" ".join(cell.lower().split())))) or [cell]
        if not all(cues) or any(
            len(CHOICE.sub("x", cue)) > MAX_CUE_CHARACTERS for cue in cues if cue[MAX_CUE_CHARACTERS:]
        ):
            raise InputError(f"{where}: the cue is empty or too long; give 1 to {MAX_CUE_CHARACTERS} characters")
        only = frozenset(_items(labels.lower()))
        chosen = _choices(effects, (*EFFECTS, "ignore", "off"), "effect", where)
        bits = _OFF if set(chosen) == {"off"} else reduce(or_, (BITS.get(effect, 0) for effect in chosen))
        for reach in _choices(reaches or "forward", REACHES, "reach", where):
            keys = cues
            if reach not in _KINDS:
                keys = [column_name(cue) if reach in PLACES else " ".join(keys_of(cue)) for cue in cues]
            rules.append(Rule(keys, bits, reach, only))
    return rules


def _items(cell: str) -> list[str]:
    return [item.strip() for item in cell.replace(";", ",").split(",") if item.strip()]


def _choices(cell: str, allowed: Collection[str], column: str, where: str) -> list[str]:
    if cell in allowed:
        return [cell]
    chosen = [item if item in allowed else column_name(item) for item in _items(cell)]
    if not chosen or not all(item in allowed for item in chosen):
        raise InputError(f"{where}: the {column} is missing or unknown; choose from {', '.join(allowed)}")
    return chosen
