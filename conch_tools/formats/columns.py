"""The columns of a table of mentions, whether CSV, Parquet, Spark or pandas, and attributes as plain cells."""

from collections.abc import Iterable, Sequence
from typing import Any

from conch_tools.schema import ATTRIBUTE_KINDS, COLUMNS, FIELDS, Attribute

LAST_FIXED = 27  # programs count on these columns' places, so all others follow the kept columns
FIXED_COLUMNS = [name for name in COLUMNS if FIELDS[name][1].column <= LAST_FIXED]
LATER_COLUMNS = list(COLUMNS)[len(FIXED_COLUMNS) :]

# The fields that get a column beside a kind's text, such as `result_unit`. The other kinds are just their word.
_PLAIN_FIELDS = {
    "strength": ("value", "high", "second", "unit"),
    "dose": ("value", "high", "unit"),
    "frequency": ("value", "high", "as_needed"),
    "duration": ("value", "high"),
    "result": ("value", "high", "second", "unit", "comparator", "date"),
    "site": ("value", "name"),
    "time": ("value",),
    "amount": ("value", "high", "unit", "comparator"),
}
PLAIN_COLUMNS = [
    column for kind in ATTRIBUTE_KINDS for column in (kind, *(f"{kind}_{own}" for own in _PLAIN_FIELDS.get(kind, ())))
]


def kept_columns(keys: Iterable[str]) -> dict[str, str]:
    """The column of each `--keep` key: its own name, or `meta_start` where a fixed column has that."""
    return {key: f"meta_{key}" if key.lower() in FIXED_COLUMNS else key for key in keys}


def later_columns(names: Iterable[str], kept: Iterable[str]) -> dict[str, str]:
    """The column of each later field: its own name, or `conch_code` where a kept column has that."""
    taken, columns = {column.lower() for column in kept}, {name: name for name in names}
    for name in columns:
        while columns[name] in taken:
            columns[name] = f"conch_{columns[name]}"
    return columns


def plain_cells(attribute: Attribute) -> dict[str, Any]:
    """`500 mg` gives `strength`, `strength_value` and `strength_unit`; `p.o.` gives `route`, which is `oral`."""
    kind = attribute["kind"]
    if kind not in _PLAIN_FIELDS:
        return {kind: attribute.get("value", attribute["text"])}
    fields = {f"{kind}_{name}": value for name, value in attribute.items() if name in _PLAIN_FIELDS[kind]}
    return {kind: attribute["text"], **fields}


def plain_row(attributes: Sequence[Attribute]) -> dict[str, Any]:
    """The cells of the first attribute of each kind. The 2.1 of `fell from 2.1 to 1.4` gives way to the 1.4."""
    firsts = {own["kind"]: own for own in sorted(attributes, key=lambda own: own.get("earlier", False))[::-1]}
    return {column: cell for own in firsts.values() for column, cell in plain_cells(own).items()}
