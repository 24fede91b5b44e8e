"""What a user can ask of the chunk stage."""

from pathlib import Path
from typing import NamedTuple

from conch_tools import data
from conch_tools.errors import UsageError
from conch_tools.schema import WINDOW


class FinderSettings(NamedTuple):
    chunker: Path | None = None
    grammar: Path | None = None
    tagger: Path | None = None
    abbreviations: Path | None = None
    window: int = WINDOW
    finder: Path | None = None
    sections: Path | None = None

    @property
    def uses_network(self) -> bool:
        other = self.chunker or self.grammar or self.tagger
        if other and self.finder:
            raise UsageError("--chunker, --grammar and --tagger take the finder's place; drop them, or else --finder")
        return not other


def chunker_file(path: Path | None) -> Path | None:
    """The word `bundled` stands for the English model."""
    return data.CHUNKER if path == Path("bundled") else path
