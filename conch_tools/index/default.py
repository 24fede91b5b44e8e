"""Which index a command uses, and the building of the bundled one on first use."""

import os
from pathlib import Path

import xxhash

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.index.file import Index

# All that the bundled index is built from, besides the vocabulary, vectors and graph. A test checks the list.
BUILT_WITH = (
    "index/**/*.py",
    "schema.py",
    "storage/*.py",
    "text/casing.py",
    "text/words.py",
    "data/__init__.py",
    "data/en/generic-heads.txt",
    "data/en/generic-words.txt",
    "data/en/ordinary-words.txt",
    "data/en/semantic-groups.tsv",
    "data/en/substance-use.txt",
)


def open_index(path: Path | None = None) -> Index:
    """The index at the path, or else at $CONCH_INDEX, or else that of the bundled vocabulary."""
    if path is None and (named := os.environ.get("CONCH_INDEX")):
        path = Path(named)
        if not path.exists():
            raise InputError(f"{path}: no such file; set CONCH_INDEX to an index, or unset it for the bundled one")
    if path is not None:
        return Index(path)
    path = bundled_index()
    try:
        return Index(path)
    except InputError:
        raise InputError(f"{path}: damaged; delete it, and it will be built again") from None


def bundled_index() -> Path:
    path = _cache_folder() / f"bundled-{_recipe_fingerprint()}.conch"
    if not path.exists():
        from filelock import FileLock

        from conch_tools.index.build import BuildSettings, build_index
        from conch_tools.index.sources.read import BUNDLED

        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    build_index([BUNDLED], path, BuildSettings())
        except OSError as error:
            raise InputError(f"{path.parent}: {error.strerror}; set CONCH_CACHE to a writable folder") from None
    return path


def _cache_folder() -> Path:
    if folder := os.environ.get("CONCH_CACHE"):
        return Path(folder)
    from platformdirs import user_cache_path

    return user_cache_path("conch-tools")


def _recipe_fingerprint() -> str:
    """Changes with the data that the bundled index is built from, and with the code that builds it."""
    checksum, package = xxhash.xxh3_64(), data.ENGLISH.parents[1]
    for path in sorted(path for pattern in BUILT_WITH for path in package.glob(pattern)):
        checksum.update(path.read_bytes())
    for path in (*sorted(data.VOCABULARY.glob("*.gz")), data.VECTORS, data.GRAPH):
        with path.open("rb") as file:
            file.seek(-64, os.SEEK_END)  # gzip and our files end in a checksum
            checksum.update(file.read())
    return checksum.hexdigest()
