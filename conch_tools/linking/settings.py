"""What a user can ask of the link stage."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple


class Boundary(StrEnum):
    PHRASE = "phrase"
    TERM = "term"


class LinkSettings(NamedTuple):
    labeller: Path | None = None
    overrides: Path | None = None
    top: int = 0
    min_score: float = 0
    labels: Sequence[str] = ()
    types: Sequence[str] = ()
    sources: Sequence[str] = ()
    under: Sequence[str] = ()
    boundary: Boundary = Boundary.PHRASE
    keep_all: bool = False
    exhaustive: bool = False
    code_systems: Sequence[str] = ()
    not_under: Sequence[str] = ()
