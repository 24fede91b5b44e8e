"""UMLS semantic types and groups, and the labels that they give to concepts."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from conch_tools import data
from conch_tools.errors import InputError, UsageError
from conch_tools.index.names import name_key, without_clutter
from conch_tools.schema import ENGLISH, UNTYPED_LABEL
from conch_tools.storage.tables import read_cells
from conch_tools.text.words import words

LabelMap = dict[str, str]  # from type to label; of a concept's types, the one that comes first here decides

BODY_PARTS = frozenset(["T017", "T022", "T023", "T024", "T029", "T030"])
DRUGS = frozenset(["T121", "T195", "T200"])
BEHAVIOUR_OR_FINDING = frozenset(["T033", "T055"])
NO_LABEL = ("", "-", "none", "np")


def _label_map(**types: str) -> LabelMap:
    return {kind: label for label, kinds in types.items() for kind in kinds.split()}


_DISORDERS = "T019 T020 T033 T037 T046 T047 T048 T049 T050 T184 T190 T191"
DEFAULT_LABELS = _label_map(problem=_DISORDERS, treatment="T061 T200 T121 T195 T074 T203", test="T034 T059 T060")
PAPER_LABELS = _label_map(problem=_DISORDERS, treatment="T061 T200", test="T034 T059 T060")  # Tulkens et al., table 2


@cache
def groups() -> dict[str, list[str]]:
    """The types of each group, under its code and under its name, in capitals."""
    return {key.upper(): kinds.split() for *keys, kinds in data.rows("semantic-groups.tsv") for key in keys}


def is_type(name: str) -> bool:
    return re.fullmatch(r"T\d{3}", name) is not None


def expand_types(names: Iterable[str]) -> frozenset[str]:
    """The types that a flag's list of types and groups stands for."""
    kinds: set[str] = set()
    for name in map(str.upper, names):
        if not is_type(name) and name not in groups():
            raise UsageError(f"{name} is neither a semantic type, such as T047, nor a group, such as DISO")
        kinds.update(groups().get(name, [name]))
    return frozenset(kinds)


def read_label_map(path: Path) -> LabelMap:
    """A table of `type` and `label`. A row for a type outranks one for its group; otherwise earlier rows win."""
    by_type: LabelMap = {}
    by_group: LabelMap = {}
    for where, (kind, label) in read_cells(path, ["type", "label"]):
        kind, label = kind.upper(), "" if label.lower() in NO_LABEL else label
        if not kind or by_type.get(kind, label) != label:
            raise InputError(f"{where}: the type is empty, or already has another label; give each type one row")
        if kind in groups():
            by_group = dict.fromkeys(groups()[kind], label) | by_group
        else:
            by_type[kind] = label
    labels = by_type | {kind: label for kind, label in by_group.items() if kind not in by_type}
    if not any(labels.values()):
        raise InputError(f"{path}: no type has a label; add rows such as DISO,problem")
    return {kind: label for kind, label in labels.items() if label}


@cache
def _substance_use() -> frozenset[str]:
    names = (name for (row,) in data.rows("substance-use.txt") for name in row.split("|"))
    return frozenset(name_key(words(name), ENGLISH) for name in names)


def is_substance_use(preferred_name: str) -> bool:
    """No semantic type tells `Former smoker` from other findings, or `Vaping` from other behaviour."""
    return len(preferred_name) < 48 and name_key(words(without_clutter(preferred_name)), ENGLISH) in _substance_use()


def label_of(types: Iterable[str], labels: LabelMap) -> str | None:
    present = set(types)
    if not present:
        return UNTYPED_LABEL
    return next((label for kind, label in labels.items() if kind in present), None)
