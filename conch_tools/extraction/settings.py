"""What a user can ask of the whole pipe."""

from pathlib import Path
from typing import NamedTuple

from conch_tools.linking.settings import LinkSettings
from conch_tools.vectors.models import Composition


class Settings(NamedTuple):
    index: Path | None
    chunker: Path | None
    grammar: Path | None
    abbreviations: Path | None
    window: int
    composition: Composition
    link: LinkSettings
    rules: Path | None
