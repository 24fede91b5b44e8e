"""Read the recipe's tab-separated tables."""

from collections.abc import Iterator
from pathlib import Path


def read_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and fields of each row that is neither blank nor a `#` comment."""
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield number, [field.strip() for field in line.split("\t")]
