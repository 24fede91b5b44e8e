"""A site's own terms: a table with a row for each name."""

import re
from pathlib import Path

from conch_tools.errors import InputError
from conch_tools.index.hierarchy import Origin
from conch_tools.index.semantic_types import DEFAULT_LABELS, NO_LABEL
from conch_tools.index.sources.collection import Terminology
from conch_tools.storage.tables import read_cells

_DEFAULT_LABEL_NAMES = set(DEFAULT_LABELS.values())


def _items(cell: str) -> list[str]:
    return [item.strip() for item in re.split(r"[|,;]", cell) if item.strip()]


def read_term_table(path: Path, source: str, into: Terminology) -> None:
    """A concept's first row has its preferred name. Its other rows may repeat its details or leave them out."""
    rows = read_cells(path, ["id", "name"], ["type", "label", "codes", "definition", "parents"])
    for where, (concept, name, types, label, codes, definition, parents) in rows:
        if not concept or not name:
            raise InputError(f"{where}: the {'name' if concept else 'id'} is empty; fill it in, or delete the row")
        into.add_atom(concept, " ".join(name.split()), source, "", 0, listed=True)
        for code in _items(codes):
            into.add_reference(concept, code)
        for kind in _items(re.sub(r"(?<=\d) (?=[Tt]\d)", ",", types)):
            into.add_type(concept, kind.upper())
        for parent in _items(parents):
            into.add_link(concept, parent, Origin(source, extends=True))
        if definition:
            into.add_definition(concept, definition)
        if label:
            label = label.lower() if label.lower() in _DEFAULT_LABEL_NAMES else label
            label = "" if label.lower() in NO_LABEL else label
            if into.labels.setdefault(into.number(concept), label) != label:
                raise InputError(f"{where}: an earlier row gave {concept} another label; give a concept one label")
