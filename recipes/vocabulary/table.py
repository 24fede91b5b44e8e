"""Read the recipe's tab-separated tables, and those of its sources."""

import csv
import gzip
from collections.abc import Iterator
from pathlib import Path


def read_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and fields of each row that is neither blank nor a `#` comment."""
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield number, [field.strip() for field in line.split("\t")]


def read_source(folder: Path, name: str) -> list[dict[str, str]]:
    """The rows of a source's gzipped table, which has a header and no quoting."""
    with gzip.open(folder / f"{name}.tsv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))
