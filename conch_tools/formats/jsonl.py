"""Records as JSON lines: the form in which they pass through pipes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import filterfalse
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

import orjson

from conch_tools.errors import InputError
from conch_tools.schema import FIELDS, PAUSE, SPAN_FIELDS, Span, is_placeholder, json_types
from conch_tools.storage.streams import place, read_text, split_lines

Parsed = TypeVar("Parsed")

MAX_DEPTH = 200  # of JSON
_NO_OBJECT = f"not a whole JSON object, or nested over {MAX_DEPTH} deep; give one object a line"
_ARRAY = "a JSON array; give one object a line, as jq -c '.[]' writes them"
_CHECKED = {name: json_types(hint) for name, (hint, field) in FIELDS.items() if field.checked}
_TYPE_NAMES = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}


def parse_objects(
    pieces: Iterable[str],
    name: str,
    convert: Callable[[dict[str, Any]], Parsed],
    refuse: Callable[[str, str, str], Parsed] | None = None,
) -> Iterator[Parsed]:
    """One record for each line of JSON. An InputError from `convert` gains the file and line.

    With `refuse`, a bad line is no error: its record is what that makes of the place, the fault and the line.
    """
    number = 0
    for lines in split_lines(pieces, name):
        if not lines:
            yield PAUSE
        for line in lines:
            number += 1
            try:
                fields = orjson.loads(line)
            except orjson.JSONDecodeError:
                line = line.strip().lstrip("\ufeff")  # `cat` leaves a BOM wherever a file began
                if not line:
                    continue
                fields = _parse(line)
            try:
                if type(fields) is not dict or (line.count("[") + line.count("{") > MAX_DEPTH and _is_deep(fields)):
                    raise InputError(_ARRAY if line.lstrip().startswith("[") else _NO_OBJECT)
                record = convert(fields)
            except InputError as error:
                if refuse is None:
                    raise InputError(f"{name}, line {number}: {error}") from None
                record = refuse(f"{name}, line {number}", str(error), line)
            yield record


def _is_deep(fields: dict[str, Any]) -> bool:
    level: list[Any] = [fields]
    for _ in range(MAX_DEPTH):
        inside = (item for outer in level for item in (outer.values() if type(outer) is dict else outer))
        if not (level := [item for item in inside if type(item) in (dict, list)]):
            return False
    return True


def _parse(line: str) -> object:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        return None


def check_fields(fields: dict[str, Any], needs: Mapping[str, str]) -> None:
    """Refuse a record that lacks a field of `needs`, which maps each to its remedy, or that contradicts itself."""
    if not needs.keys() <= fields.keys():
        missing = next(field for field in needs if field not in fields)
        raise InputError(f'the record has no "{missing}"; {needs[missing]}')
    for field, value in fields.items():
        if field in _CHECKED and type(value) not in _CHECKED[field]:
            raise InputError(f'"{field}" is not {_TYPE_NAMES[_CHECKED[field][0]]}; see conch-spans(5)')
    length = fields["end"] - fields["start"]
    if fields["start"] < 0 or length < 0 or ("text" in fields and len(fields["text"]) != length):
        raise InputError('"start" and "end" do not fit "text"; count code points from 0, with the end excluded')


def read_spans(
    path: Path,
    needs: Mapping[str, str] = SPAN_FIELDS,
    check: Callable[[Span], None] | None = None,
    placeholders: bool = False,
) -> Iterator[Span]:
    """The spans of a JSONL file, with PAUSE wherever a pipe pauses. `check` may refuse one with an InputError.

    The records that only carry a sentence to conch-link are no spans, and come only if `placeholders` is set.
    """

    def convert(fields: dict[str, Any]) -> Span:
        check_fields(fields, needs)
        span = cast("Span", fields)
        if check:
            check(span)
        return span

    spans = parse_objects(read_text(path), place(path), convert)
    return spans if placeholders else filterfalse(is_placeholder, spans)


def write_records(records: Iterable[Mapping[str, Any]], out: BinaryIO) -> None:
    for record in records:
        if record is PAUSE:
            out.flush()
        else:
            out.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
