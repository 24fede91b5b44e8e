"""The bundled code tables: those that recipes/codes compiles, and the model-written ones beside them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgpack
import orjson

from conch_tools import data
from conch_tools.index.names import word_keys
from conch_tools.storage import model_file
from conch_tools.storage.model_file import unnest
from conch_tools.storage.packed import PackedBytes, PackedKeys

FOLDER = data.ENGLISH / "codes"
KIND = model_file.Kind("codes", 1, "python -m recipes.codes")
NO_CODE = "-"  # in a model-written table: these words look as if they had a code, and have none

Words = tuple[str, ...]


class Code(NamedTuple):
    code: str  # with its system: ICD10CM:I10
    name: str


class Match(NamedTuple):
    code: Code | None
    whole: bool  # every word that matters is accounted for, so nothing else need be tried


NO_MATCH = Match(None, False)


def load(path: Path) -> model_file.Stored:
    return model_file.load(path, KIND)


class Table:
    """A compiled mapping from strings to msgpack records. It is mapped, and a record is read when asked for."""

    def __init__(self, path: Path) -> None:
        stored = load(path)
        self.settings = stored.settings
        self._keys = PackedKeys(unnest("keys", stored.arrays))
        self._records = PackedBytes(unnest("records", stored.arrays))

    def get(self, key: str) -> Any:
        found = self._keys.get(key)
        return msgpack.unpackb(self._records[found[0]], use_list=False) if found else None


def compiled_wordings(path: Path) -> dict[str, Any]:
    """Model-written tables, as `python -m recipes.codes.usual` compiles them."""
    return dict(orjson.loads(path.read_bytes()))


def wordings(name: str) -> Iterator[tuple[list[str], list[str]]]:
    """For a model-written table whose last column has wordings between `|`: each one's words, and the other columns."""
    for *columns, listed in data.rows(f"codes/{name}"):
        for wording in listed.split("|"):
            yield wording.split(), columns


def word_list(name: str) -> frozenset[str]:
    return data.word_lists("codes/words.tsv")[name]


def keys_of(name: str) -> frozenset[str]:
    """A word list without plurals and British spellings."""
    return frozenset(word_keys(word_list(name), english=True))
