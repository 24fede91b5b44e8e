"""From the text tables, and a site's own words, to what the stage runs on.

The result for the bundled tables is kept in data/en/attributes.compiled, so only a site's words need this module.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.qualifiers.attributes.notation import Notation
from conch_tools.qualifiers.attributes.phrases import OWN_CLASSES, STEPS
from conch_tools.qualifiers.attributes.quantities import terms_of
from conch_tools.qualifiers.attributes.rules import KINDS, MENTION_CLASSES, MODES
from conch_tools.qualifiers.attributes.words import Symbols, keys_of, squeezed
from conch_tools.storage.matrices import Array
from conch_tools.storage.model_file import nest
from conch_tools.storage.tables import read_cells
from conch_tools.text.phrase_table import PhraseTable
from conch_tools.text.tokens import TOKEN

NO_VALUE = "-"
_UNIT_CLASSES = {
    **dict.fromkeys(["dose", "dosing", "count", "serving"], "unit drug_unit"),
    **dict.fromkeys(["measure", "length", "reading"], "unit"),
    **dict.fromkeys(["time", "period"], "time_unit"),
    "use": "use_unit",
}
_SITE_CLASSES = {
    **{kind: kind for kind in ["route", "form", "frequency", "site", "side", "severity", "stage", "time", "relative"]},
    "unit": "unit drug_unit",
    "amount": "use_unit",
    "result": "finding",
    "course": "course outcome",
    "none": "word",
}
# Classes that only give values
_NOT_IN_PATTERNS = "aside_header", "value_header", "sided_site", "other_lineage", "length_mark"
_SIDES = "side", "letter_side", "before_site", "eye_side"  # the first that has a spelling gives its value
_RATE = re.compile(r"\d+(\.\d+)?(/[1-9]\d*)?|")


class Entry(NamedTuple):
    classes: str  # between spaces
    value: str
    spellings: list[str]


def compile_tables(own_words: Path | None = None) -> tuple[dict[str, Any], dict[str, Array]]:
    """The tables and the arrays that Words, PhraseFinder and Rules are made from."""
    listed, patterns = _Spellings(own_words), data.rows("attribute-patterns.tsv")
    named = [*OWN_CLASSES, *MENTION_CLASSES, *(classes for step, classes, _ in patterns if step in ("shape", *STEPS))]
    sets = dict.fromkeys([*(frozenset(own.split()) for own in named), *listed.classes.values(), *listed.cased.values()])
    symbols, numbers = Symbols(sets), {classes: symbol for symbol, classes in enumerate(sets)}
    spellings = {keys: numbers[classes] for keys, classes in listed.classes.items()}
    units = ["".join(keys) for keys, classes in listed.classes.items() if "unit" in classes]
    sides = {spelling: side for name in reversed(_SIDES) for spelling, side in listed.values[name].items()}
    tables = {
        "symbols": list(map(sorted, sets)),
        "listed": {" ".join(keys): symbol for keys, symbol in spellings.items()},
        "tokens": {"-".join(keys): symbol for keys, symbol in spellings.items()},
        "cased": {token: numbers[classes] for token, classes in listed.cased.items()},
        "values": listed.values | {"any_side": sides},
        "terms": terms_of(listed.values, units),
        "site_names": {concept: name for concept, name, _ in data.rows("body-sites.tsv")},
        **{name: regex for step, name, regex in patterns if step == "text"},
        "shapes": [[symbols.number(classes), shape] for step, classes, shape in patterns if step == "shape"],
    }
    arrays = nest("longer", PhraseTable.of(own for own in spellings.items() if len(own[0]) > 1).arrays)
    for step in STEPS:
        arrays |= nest(step, _step(step, patterns, symbols))
    return tables, arrays | _rules(data.rows("attribute-rules.tsv"), symbols)


def _step(name: str, rows: Sequence[Sequence[str]], symbols: Symbols) -> dict[str, Array]:
    """One pattern for all rows of a step. A match's label is the symbol that it becomes."""
    notation = _notation(rows, symbols)
    options = [notation.pattern(pattern, symbols.number(classes)) for step, classes, pattern in rows if step == name]
    return notation.arrays([notation.part(f"(?={name.upper()})").then(notation.choice(options))])


def _rules(rows: Sequence[Sequence[str]], symbols: Symbols) -> dict[str, Array]:
    notation, patterns, around, inside = _notation(rows, symbols), [], [], []
    for named_roles, named_kinds, pattern in (row for row in rows if row[0] != "define"):
        names = notation.definitions.get(named_kinds, named_kinds).split()
        mode = MODES.index(names.pop()) if names[-1] in MODES else 0
        roles = notation.mask("mention" if named_roles == "nobody" else named_roles.replace(" ", "|"))
        kinds = np.zeros(len(roles), np.int8)  # by symbol
        for kind, _, classes in (name.partition("=") for name in reversed(names)):
            kinds[notation.mask(classes or kind)] = KINDS.index(kind)
        if pattern == "inside":
            inside.append((roles, kinds))
        else:
            patterns.append(notation.pattern(pattern))
            around.append((roles, kinds, mode))
    roles, kinds, modes = map(np.array, zip(*around, strict=True))
    own = [next(kinds for roles, kinds in inside if roles[symbols.number(name)]) for name in MENTION_CLASSES]
    arrays = {"roles": roles, "kinds": kinds, "modes": modes.astype(np.int8), "inside": np.array(own)}
    return arrays | nest("rules", notation.arrays(patterns, [roles, kinds]))


def _notation(rows: Sequence[Sequence[str]], symbols: Symbols) -> Notation:
    return Notation(symbols, {name: pattern for first, name, pattern in rows if first == "define"})


class _Spellings:
    """The bundled words and a site's, as Words describes them, but with sets of classes in place of symbols."""

    def __init__(self, own: Path | None) -> None:
        self.classes: dict[tuple[str, ...], frozenset[str]] = {}
        self.cased: dict[str, frozenset[str]] = {}
        self.values: dict[str, dict[str, str]] = {}
        for entry in _bundled():
            self._add(entry)
        entries = list(_read_own(own)) if own else []
        for classes, _, (spelling,) in entries:
            if classes == "word":
                self.classes.pop(keys_of(spelling), None)
                self.cased = {token: own for token, own in self.cased.items() if token.lower() != spelling}
        for entry in entries:
            self._add(entry)

    def _add(self, entry: Entry) -> None:
        names = frozenset(entry.classes.split())
        for name in sorted(names) if entry.value != NO_VALUE else ():
            self.values.setdefault(name, {}).update(dict.fromkeys(map(squeezed, entry.spellings), entry.value))
        for spelling in entry.spellings if entry.classes not in _NOT_IN_PATTERNS else ():
            if spelling.islower() or not spelling.isalpha():
                keys = keys_of(spelling)
                self.classes[keys] = self.classes[keys] | names if keys in self.classes else names
            else:
                self.cased[spelling] = self.cased.get(spelling, names) | names


def _bundled() -> Iterator[Entry]:
    for code, kind, spellings in data.rows("units.tsv"):
        yield Entry(_UNIT_CLASSES[kind], code, [own.replace("_", " ") for own in spellings.split()])
    for concept, _, spellings in data.rows("body-sites.tsv"):
        yield Entry("site", concept, spellings.split(", "))
    for classes, value, spellings in data.rows("attribute-words.tsv"):
        yield Entry(classes, value, spellings.split(", "))


def _read_own(path: Path) -> Iterator[Entry]:
    for where, (kind, words, value) in read_cells(path, ["kind", "words"], ["value"]):
        kind = kind.lower()
        if kind not in _SITE_CLASSES:
            raise InputError(f"{where}: unknown kind; use one of {', '.join(sorted(_SITE_CLASSES))}")
        if not TOKEN.search(words):
            raise InputError(f"{where}: the column `words` is empty")
        if kind in ("unit", "amount") and not value:
            raise InputError(f"{where}: a unit needs its UCUM code as `value`")
        if kind == "frequency" and not _RATE.fullmatch(value):
            raise InputError(f"{where}: a frequency's value is the times a day, such as 2, 0.5 or 1/7")
        if kind == "side" and value.lower() not in ("left", "right", "bilateral"):
            raise InputError(f"{where}: a side's value is left, right or bilateral")
        yield Entry(_SITE_CLASSES[kind], (value.lower() if kind == "side" else value) or NO_VALUE, [words.lower()])
