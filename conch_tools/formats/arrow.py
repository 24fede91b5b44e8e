"""A mention's columns in Arrow's types, for Parquet and Spark."""

from collections.abc import Mapping, Sequence
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import pyarrow as pa

from conch_tools.schema import COLUMNS, Attribute

_PLAIN = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def _arrow_type(hint: Any) -> pa.DataType:
    if isinstance(hint, UnionType):  # every column may be null
        return _arrow_type(get_args(hint)[0])
    if get_origin(hint) is list:
        return pa.list_(_arrow_type(get_args(hint)[0]))
    if hint in _PLAIN:
        return _PLAIN[hint]
    hints = get_type_hints(hint) | ({"value_text": str} if hint is Attribute else {})
    return pa.struct({name: _arrow_type(own) for name, own in hints.items()})


MENTION_SCHEMA = pa.schema({name: _arrow_type(hint) for name, hint in COLUMNS.items()})


def mention_batch(spans: Sequence[Mapping[str, Any]]) -> pa.RecordBatch:
    """The records in MENTION_SCHEMA. An attribute's `value` is a number there, and a word goes to `value_text`."""
    rows = [
        {**span, "attributes": list(map(_typed, own))} if (own := span.get("attributes")) else span for span in spans
    ]
    return pa.RecordBatch.from_pylist(rows, MENTION_SCHEMA)


def _typed(attribute: dict[str, Any]) -> dict[str, Any]:
    value = attribute.get("value")
    return {**attribute, "value": None, "value_text": value} if isinstance(value, str) else attribute
