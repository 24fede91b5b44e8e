"""The table of assertion rules: the bundled one, and a site's changes to it."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache, reduce
from itertools import repeat
from operator import or_
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.qualifiers.assertion.cues import CHOICE, CueTrie, Numbers, compile_cues
from conch_tools.qualifiers.assertion.pieces import keys_of
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array
from conch_tools.storage.streams import place
from conch_tools.storage.tables import column_name, read_cells
from conch_tools.text.regexes import lazy_regex

BUNDLED = data.ENGLISH / "assertion-rules.tsv"
COMPILED = data.ENGLISH / "assertion.compiled"
KIND = model_file.Kind("assertion", 1, "python -m recipes.qualifiers")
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
_CUE = lazy_regex(r"(?:[^|{]+|\{[^{}]*\}|\{)+")
_IN_TRIE = frozenset(AHEAD + BEHIND + LIMITS)
_PUNCTUATION = {",": "resume", "/": "resume", ";": "end"}


class Rule(NamedTuple):
    cues: Sequence[str]  # or the names of sections or columns
    effects: int  # none for a cue to ignore, and _OFF for one to remove
    reach: str
    labels: Sequence[str] = ()
    is_sites: bool = False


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
            else (rule.is_sites or list(rule.labels) != [DRUG])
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
        if any(rule.is_sites for rule in rules.values()):
            rules = {number: rule for number, rule in rules.items() if rule.is_sites or rule.cues[0] in _PUNCTUATION}
        limits: list[int] = []
        triggers: list[int] = []
        for number, rule in rules.items():
            if rule.effects != _OFF and rule.reach in _IN_TRIE:
                (limits if rule.reach in LIMITS else triggers).append(number)
        return tuple(limits), tuple(triggers)


def compile_rules(given: Sequence[Rule]) -> tuple[dict[str, Any], dict[str, Array]]:
    """What a RuleSet is made from. For the bundled rules, it is kept in data/en/assertion.compiled."""
    rules = [*given, *(Rule([mark], ALL_EFFECTS, reach) for mark, reach in _PUNCTUATION.items())]
    in_trie = ((n, rule) for n, rule in enumerate(rules) if rule.reach in _IN_TRIE or rule.is_sites)
    keys, states = compile_cues((n, cue) for n, rule in in_trie if rule.reach not in PLACES for cue in rule.cues)
    listed = [n for n, rule in enumerate(rules) if rule.reach not in _IN_TRIE and rule.effects != _OFF]
    replaced = {(cue, rule.reach in PLACES) for rule in rules if rule.is_sites for cue in rule.cues}
    for n, rule in ((n, rules[n]) for n in listed if not rules[n].is_sites):
        rules[n] = rule._replace(cues=[cue for cue in rule.cues if (cue, rule.reach in PLACES) not in replaced])
    cancels: dict[str, int] = {}
    for rule in (rules[n] for n in listed if rules[n].reach == "cancel"):
        cancels |= {word: cancels.get(word, 0) | rule.effects for word in rule.cues}
    tables = {
        "cancels": cancels,
        "rules": [rule._replace(cues=rule.cues[:1]) if rule.reach in _IN_TRIE else rule for rule in rules],
        "keys": keys,
        "listed": listed,
        "sections": [cue for n in listed if rules[n].reach == "section" for cue in rules[n].cues],
        "labels": sorted({label for rule in rules if rule.effects != _OFF for label in rule.labels}),
    }
    return tables, states


class Rules(NamedTuple):
    english: RuleSet
    other_languages: RuleSet | None  # the site's rules alone


def load_rules(path: Path | None) -> Rules:
    """The bundled rules, with a site's rows in the place of those for the same cue."""
    if path is None:
        return Rules(RuleSet(*model_file.load(COMPILED, KIND)[:2]), None)
    site = [rule._replace(is_sites=True) for rule in read_rules(path)]
    if not site:
        raise InputError(f"{place(path)}: no rules under the header; add a row with a cue and its effect")
    bundled = [] if any(EVERY_CUE in rule.cues and rule.effects == _OFF for rule in site) else read_rules(BUNDLED)
    return Rules(RuleSet(*compile_rules(bundled + site)), RuleSet(*compile_rules(site)))


def read_rules(path: Path) -> list[Rule]:
    rules = []
    for where, (cell, effects, reaches, labels) in read_cells(path, ["cue", "effect"], ["reach", "labels"]):
        if cell.startswith("# ") and not effects:
            continue
        cues = list(map(str.strip, _CUE.findall(" ".join(cell.lower().split())))) or [cell]
        if any(map(_may_be_empty, cues)) or any(
            len(CHOICE.sub("x", cue)) > MAX_CUE_CHARACTERS for cue in cues if cue[MAX_CUE_CHARACTERS:]
        ):
            raise InputError(f"{where}: the cue is empty or too long; give 1 to {MAX_CUE_CHARACTERS} characters")
        only = sorted(set(_items(labels.lower())))
        chosen = _choices(effects, (*EFFECTS, "ignore", "off"), "effect", where)
        bits = _OFF if set(chosen) == {"off"} else reduce(or_, (BITS.get(effect, 0) for effect in chosen))
        for reach in _choices(reaches or "forward", REACHES, "reach", where):
            keys = cues
            if reach not in _IN_TRIE:
                keys = [column_name(cue) if reach in PLACES else " ".join(keys_of(cue)) for cue in cues]
            rules.append(Rule(keys, bits, reach, only))
    return rules


def _may_be_empty(cue: str) -> bool:
    """As `{nix|}` may, which would then begin every other cue."""
    return not CHOICE.sub(lambda choice: min(map(str.strip, choice[1].split("|"))), cue).strip()


def _items(cell: str) -> list[str]:
    return [item.strip() for item in cell.replace(";", ",").split(",") if item.strip()]


def _choices(cell: str, allowed: Collection[str], column: str, where: str) -> list[str]:
    if cell in allowed:
        return [cell]
    chosen = [item if item in allowed else column_name(item) for item in _items(cell)]
    if not chosen or not all(item in allowed for item in chosen):
        raise InputError(f"{where}: the {column} is missing or unknown; choose from {', '.join(allowed)}")
    return chosen
