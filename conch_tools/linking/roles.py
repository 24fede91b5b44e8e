"""What an index's labels stand for. Rules speak of roles, so that renaming a label changes nothing else."""

from conch_tools.index.file import Index
from conch_tools.index.semantic_types import DEFAULT_LABELS
from conch_tools.index.vectors.models import Method
from conch_tools.schema import ENGLISH, PROBLEM, ROLES, TEST, TREATMENT

_TYPICAL = {PROBLEM: "T047", TREATMENT: "T061", TEST: "T059"}  # a disease, a therapy and a laboratory procedure


class Roles:
    """A label has the role of a typical semantic type, if the label map gives it to that type alone of the three."""

    def __init__(self, index: Index) -> None:
        label_map = index.settings["label_map"]
        named = [label_map.get(kind) for kind in _TYPICAL.values()]
        self._labels = {role: role for role in ROLES}
        self._labels |= {role: own for role, own in zip(_TYPICAL, named, strict=True) if own and named.count(own) == 1}
        self._roles = {label: role for role, label in self._labels.items()}
        renamed = {kind: self.label(role) for kind, role in DEFAULT_LABELS.items()}
        # Whether the bundled models' labels are this index's, perhaps under other names.
        self.are_default: bool = index.settings["default_labels"] or (
            label_map == renamed != DEFAULT_LABELS and not self._roles.keys().isdisjoint(index.settings["labels"])
        )
        has_ontology = any(source["format"] == "obo" for source in index.settings["inputs"])
        self.suit_finder = (
            self.are_default and not has_ontology and (index.language, index.method) == (ENGLISH, Method.NAMES)
        )

    def label(self, role: str) -> str:
        """The index's label for a role. Anything else is its own label."""
        return self._labels.get(role, role)

    def role(self, label: str | None) -> str | None:
        return self._roles.get(label, label) if label else None
