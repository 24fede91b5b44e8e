"""Mentions as rows: CSV for people, and Parquet for programs."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import TextIOWrapper
from itertools import chain, islice
from typing import Any, BinaryIO

import orjson

from conch_tools.errors import InputError
from conch_tools.reporting import warn
from conch_tools.schema import COLUMNS, Span

PARQUET_ROWS = 50_000  # in a row group
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def _rows(spans: Iterable[Span]) -> tuple[list[str], Iterator[dict[str, Any]]]:
    """The first record's `meta` gives more columns, which are text."""
    spans = iter(spans)
    first = list(islice(spans, 1))
    kept = {key: f"meta_{key}" if key.lower() in COLUMNS else key for s in first for key in s.get("meta") or {}}

    def rows() -> Iterator[dict[str, Any]]:
        left_out: set[str] = set()
        for span in chain(first, spans):
            meta = span.get("meta") or {}
            left_out.update(span.keys() - COLUMNS.keys(), (f"meta.{key}" for key in meta.keys() - kept.keys()))
            yield {**span, **{column: _as_text(meta.get(key)) for key, column in kept.items()}}
        if left_out := left_out - {"meta"}:
            warn(f"left out the fields that have no column: {', '.join(sorted(left_out))}")

    return list(kept.values()), rows()


def _as_text(value: object) -> str | None:
    return value if isinstance(value, str | None) else orjson.dumps(value).decode()


def write_rows(rows: Iterable[Sequence[object]], out: BinaryIO) -> None:
    text = TextIOWrapper(out, encoding="utf-8", newline="")
    try:
        csv.writer(text).writerows(rows)
    finally:
        text.detach()


def write_csv(spans: Iterable[Span], out: BinaryIO) -> None:
    kept, rows = _rows(spans)
    columns = ["doc", *kept, *list(COLUMNS)[1:]]
    write_rows(chain([list(map(_cell, columns))], ([_cell(row.get(name)) for name in columns] for row in rows)), out)


def _cell(value: object) -> str:
    """An apostrophe goes before text that a spreadsheet would take for a formula."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "|".join(value)
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))):
        return f"'{value}"
    return _as_text(value) or ""


def write_parquet(spans: Iterable[Span], out: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    from conch_tools.formats.arrow import MENTION_SCHEMA

    kept, rows = _rows(spans)
    schema = pa.schema([*MENTION_SCHEMA, *(pa.field(name, pa.string()) for name in kept)])
    writer = ParquetWriter(out, schema, compression="zstd")
    while some := list(islice(rows, PARQUET_ROWS)):
        try:
            writer.write_batch(pa.RecordBatch.from_pylist(some, schema))
        except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
            raise InputError("a field of a record is not of its column's type; see conch-spans(5)") from None
    writer.close()
