"""How a user's notes are stored."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class NoteFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"
    TSV = "tsv"
    PARQUET = "parquet"
    BIO = "bio"


class NoteLayout(NamedTuple):
    format: NoteFormat | None = None  # by the file's ending
    encoding: str = "utf-8"
    id_field: str | None = None
    text_field: str | None = None
    keep: Sequence[str] = ()
