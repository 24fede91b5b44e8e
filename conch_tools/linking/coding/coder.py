"""The choice of a mention's one standard code."""

from collections.abc import Sequence
from typing import NamedTuple

from conch_tools.index.file import Concept, Index


class Code(NamedTuple):
    code: str  # as in ICD10CM:M25.561
    name: str


class Coder:
    def __init__(self, index: Index, code_systems: Sequence[str]) -> None:
        self._systems = code_systems

    def code(self, words: tuple[str, ...], role: str | None, concept: Concept | None, score: float) -> Code | None:
        """`words` are the whole mention's, in lower case and with abbreviations spelt out."""
        for system in self._systems if concept else ():
            own = [code for code in concept.codes if code.startswith(f"{system}:")] if concept else []
            if concept and len(own) == 1:
                return Code(own[0], concept.name)
        return None
