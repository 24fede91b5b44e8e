"""Check that the data sets which a target needs are in $CONCH_DATA, by the table in docs/data.md.

python -m recipes.datasets models
"""

import gzip
import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(os.environ.get("CONCH_DATA", "../shared/data")).resolve()
TABLE = Path(__file__).parent.parent / "docs/data.md"


class Dataset(NamedTuple):
    path: str
    origin: str
    preparation: str
    checksum: str
    targets: list[str]


def datasets() -> Iterator[Dataset]:
    for line in TABLE.read_text(encoding="utf-8").splitlines():
        if line.startswith("| `"):
            path, origin, preparation, checksum, targets = (cell.strip(" `") for cell in line.strip("|").split("|"))
            yield Dataset(path, origin, preparation, checksum, targets.split(", "))


def checksum(path: Path) -> str:
    """The start of the SHA-256 of the unzipped content. A folder's files count in the order of their names."""
    digest = hashlib.sha256()
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.is_file() and file.name != "README.md":
            digest.update(gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes())
    return digest.hexdigest()[:12]


def check(target: str) -> None:
    needed = [dataset for dataset in datasets() if target in dataset.targets]
    if missing := [f"  {own.path}: {own.origin}" for own in needed if not (FOLDER / own.path).exists()]:
        raise SystemExit("\n".join([f"{target} needs these in {FOLDER} (CONCH_DATA); see docs/data.md:", *missing]))
    for own in needed:
        if (found := checksum(FOLDER / own.path)) != own.checksum:
            print(f"{own.path} has the checksum {found}, not {own.checksum}, so figures may differ", file=sys.stderr)


if __name__ == "__main__":
    check(sys.argv[1])
