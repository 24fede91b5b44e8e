"""Mentions as typed columns, for Parquet and Spark."""

import pyarrow as pa

_TEXT, _OFFSET, _TEXTS = pa.string(), pa.int64(), pa.list_(pa.string())

MENTION_SCHEMA = pa.schema(
    {
        "doc": _TEXT,
        "start": _OFFSET,
        "end": _OFFSET,
        "text": _TEXT,
        "label": _TEXT,
        "cui": _TEXT,
        "name": _TEXT,
        "assertion": _TEXT,
        "historical": pa.bool_(),
        "status": _TEXT,
        "cue": _TEXT,
        "section": _TEXT,
        "score": pa.float64(),
        "match": _TEXT,
        "matched_name": _TEXT,
        "types": _TEXTS,
        "codes": _TEXTS,
        "term_start": _OFFSET,
        "term_end": _OFFSET,
        "expansion": _TEXT,
        "confidence": pa.float64(),
        "candidates": pa.list_(pa.struct({"cui": _TEXT, "name": _TEXT, "score": pa.float64()})),
        "sentence": _TEXT,
        "sentence_start": _OFFSET,
        "nonspace_start": _OFFSET,
        "index": _TEXT,
        "language": _TEXT,
    }
)
