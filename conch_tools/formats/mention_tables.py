"""Mentions as rows: CSV for people, and Parquet for programs."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import TextIOWrapper
from itertools import chain, islice, starmap
from typing import BinaryIO

import orjson

from conch_tools.errors import InputError
from conch_tools.formats.columns import (
    FIXED_COLUMNS,
    LATER_COLUMNS,
    PLAIN_COLUMNS,
    kept_columns,
    later_columns,
    plain_row,
)
from conch_tools.reporting import warn
from conch_tools.schema import COLUMNS, FIELDS, Span

PARQUET_ROWS = 50_000  # in a row group
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_NOT_FOR_TABLES = {"meta", *(name for name, (_, field) in FIELDS.items() if field.removed_by)}


def _rows(spans: Iterable[Span]) -> tuple[list[str], Iterator[tuple[Span, list[str | None]]]]:
    """The kept columns, which the first record's `meta` gives, and each record with its cells in them, as text."""
    spans = iter(spans)
    first = list(islice(spans, 1))
    kept = kept_columns(key for span in first for key in span.get("meta") or {})

    def rows() -> Iterator[tuple[Span, list[str | None]]]:
        left_out: set[str] = set()
        for span in chain(first, spans):
            meta = span.get("meta") or {}
            left_out.update(span.keys() - COLUMNS.keys(), (f"meta.{key}" for key in meta.keys() - kept.keys()))
            yield span, [_as_text(meta.get(key)) for key in kept]
        if left_out := left_out - _NOT_FOR_TABLES:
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
    later = later_columns([*LATER_COLUMNS, *PLAIN_COLUMNS], kept)

    def cells(span: Span, own: list[str | None]) -> list[object]:
        plain = plain_row(span.get("attributes") or ())
        return [span["doc"], *own, *map(span.get, FIXED_COLUMNS[1:] + LATER_COLUMNS), *map(plain.get, PLAIN_COLUMNS)]

    header = ["doc", *kept, *FIXED_COLUMNS[1:], *later.values()]
    table: Iterable[Sequence[object]] = chain([header], starmap(cells, rows))
    write_rows((list(map(_cell, row)) for row in table), out)


def _cell(value: object) -> str:
    """Format a CSV cell, with an apostrophe before text that a spreadsheet would take for a formula."""
    if value is None:
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "|".join(value)
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))):
        return f"'{value}"
    return _as_text(value) or ""


def write_parquet(spans: Iterable[Span], out: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    from conch_tools.formats.arrow import mention_batch

    kept, rows = _rows(spans)
    names = [*FIXED_COLUMNS, *kept, *later_columns(LATER_COLUMNS, kept).values()]

    def batch(some: Sequence[tuple[Span, list[str | None]]]) -> pa.RecordBatch:
        columns, fixed = mention_batch([span for span, _ in some]).columns, len(FIXED_COLUMNS)
        columns[fixed:fixed] = [pa.array([own[n] for _, own in some], pa.string()) for n in range(len(kept))]
        return pa.RecordBatch.from_arrays(columns, names)

    writer = ParquetWriter(out, batch([]).schema, compression="zstd")
    while some := list(islice(rows, PARQUET_ROWS)):
        try:
            writer.write_batch(batch(some))
        except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
            raise InputError("a field of a record is not of its column's type; see conch-spans(5)") from None
    writer.close()
