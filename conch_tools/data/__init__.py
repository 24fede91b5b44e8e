"""Bundled models, vocabulary and word lists. NOTICE gives their sources and terms."""

from pathlib import Path

FOLDER = Path(__file__).parent
CHUNKER = FOLDER / "english.chunker"
VECTORS = FOLDER / "english.vectors"
LABELLER = FOLDER / "english.labeller"
VOCABULARY = FOLDER / "vocabulary"


def rows(name: str) -> list[list[str]]:
    """The tab-separated rows of a bundled word list, without its comments."""
    lines = (FOLDER / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]
