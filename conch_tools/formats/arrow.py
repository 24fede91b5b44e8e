"""A mention's columns in Arrow's types, for Parquet and Spark."""

from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import pyarrow as pa

from conch_tools.schema import COLUMNS

_PLAIN = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def _arrow_type(hint: Any) -> pa.DataType:
    if isinstance(hint, UnionType):  # every column may be null
        return _arrow_type(get_args(hint)[0])
    if get_origin(hint) is list:
        return pa.list_(_arrow_type(get_args(hint)[0]))
    return _PLAIN.get(hint) or pa.struct({name: _arrow_type(own) for name, own in get_type_hints(hint).items()})


MENTION_SCHEMA = pa.schema({name: _arrow_type(hint) for name, hint in COLUMNS.items()})
