"""Extraction from a pandas DataFrame, in this process."""

from typing import Any

import pandas as pd

from conch_tools.errors import InputError
from conch_tools.formats.columns import FIXED_COLUMNS, LATER_COLUMNS, kept_columns, later_columns
from conch_tools.formats.exports import Columns
from conch_tools.linking.fields import with_own_lists
from conch_tools.pipeline.stages import Stages
from conch_tools.schema import COLUMNS, Note, json_types
from conch_tools.storage.streams import undecoded_at

_DTYPES = {int: "Int64", float: "float64", bool: "boolean"}  # these hold nulls


def pandas_mentions(notes: pd.DataFrame, columns: Columns, stages: Stages) -> pd.DataFrame:
    """A row for each mention. `doc` and the kept columns are taken from the notes' rows, so they keep their types."""
    if not notes.columns.is_unique:
        raise InputError("two columns have the same name; rename one")
    notes = notes.rename(columns=str)
    texts = ([_note(text, number)] for number, text in enumerate(notes[columns.text], 1))
    found = [(position, with_own_lists(span)) for position, span in stages.mentions_by_note(texts)]
    rows = notes.drop(columns=[] if columns.text in columns.kept.values() else [columns.text])
    rows = rows.take([position for position, _ in found]).reset_index(drop=True)
    table = {
        name: pd.Series([span.get(name) for _, span in found], dtype=_DTYPES.get(json_types(hint)[0], "object"))
        for name, hint in COLUMNS.items()
    }
    kept = {column: rows[columns.kept[name]] for name, column in kept_columns(columns.kept).items()}
    later = {column: table[name] for name, column in later_columns(LATER_COLUMNS, kept).items()}
    return pd.DataFrame({**{name: table[name] for name in FIXED_COLUMNS}, "doc": rows[columns.id], **kept, **later})


def _note(text: Any, number: int) -> Note:
    if not isinstance(text, str):
        if pd.isna(text) is not True:
            raise InputError(f"row {number}: its text is not a string; name the notes' column with text_field")
        text = ""
    if undecoded_at(text.replace("\0", " ")) is not None:
        raise InputError(f"row {number}: its text has undecoded bytes; read it with the right encoding")
    return {"id": "", "text": text.removeprefix("\ufeff")}
