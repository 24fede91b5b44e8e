"""The table of assertion rules, as the bundled one and a site's are written."""

from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.qualifiers.assertion.cues import CHOICE
from conch_tools.qualifiers.assertion.pieces import keys_of
from conch_tools.storage.tables import column_name, read_cells
from conch_tools.text.regexes import lazy_regex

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
OFF = -1
_CUE = lazy_regex(r"(?:[^|{]+|\{[^{}]*\}|\{)+")
IN_TRIE = frozenset(AHEAD + BEHIND + LIMITS)


class Rule(NamedTuple):
    cues: Sequence[str]  # or the names of sections or columns
    effects: int  # none for a cue to ignore, and OFF for one to remove
    reach: str
    labels: Sequence[str] = ()
    from_site: bool = False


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
        bits = OFF if set(chosen) == {"off"} else reduce(or_, (BITS.get(effect, 0) for effect in chosen))
        for reach in _choices(reaches or "forward", REACHES, "reach", where):
            keys = cues
            if reach not in IN_TRIE:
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
