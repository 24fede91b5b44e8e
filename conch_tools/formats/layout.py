"""How a user's notes and spans are stored."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

MAX_MARKUP_CHARACTERS = 32_000_000  # in one note


class NoteFormat(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    CSV = "csv"
    TSV = "tsv"
    PARQUET = "parquet"
    BIO = "bio"
    XLSX = "xlsx"
    FHIR = "fhir"


class Markup(StrEnum):
    HTML = "html"
    RTF = "rtf"
    ESCAPES = "escapes"


class SpanFormat(StrEnum):
    JSONL = "jsonl"
    BIO = "bio"
    BRAT = "brat"
    I2B2 = "i2b2"
    PUBTATOR = "pubtator"
    CSV = "csv"  # these four are only written
    PARQUET = "parquet"
    OMOP = "omop"
    FHIR = "fhir"


class NoteLayout(NamedTuple):
    format: NoteFormat | None = None  # by the file's ending
    encoding: str = "utf-8"
    id_field: str | None = None
    text_field: str | None = None
    keep: Sequence[str] = ()
    line_field: str | None = None
    markup: Markup | None = None  # by the file's ending
