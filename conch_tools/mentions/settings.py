"""What a user can ask of the chunk stage."""

from pathlib import Path
from typing import NamedTuple

from conch_tools.schema import WINDOW


class FinderSettings(NamedTuple):
    chunker: Path | None = None
    grammar: Path | None = None
    tagger: Path | None = None
    abbreviations: Path | None = None
    window: int = WINDOW

    @property
    def uses_network(self) -> bool:
        return not (self.chunker or self.grammar or self.tagger)
