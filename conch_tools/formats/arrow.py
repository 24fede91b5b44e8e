"""A mention's columns in Arrow's types, for Parquet and Spark."""

import pyarrow as pa

from conch_tools.formats.columns import MENTION_COLUMNS

_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "texts": pa.list_(pa.string()),
    "candidates": pa.list_(pa.struct({"cui": pa.string(), "name": pa.string(), "score": pa.float64()})),
}
MENTION_SCHEMA = pa.schema({name: _TYPES[kind] for name, kind in MENTION_COLUMNS.items()})
