"""Records as JSON lines: the form in which they pass through pipes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import filterfalse
from pathlib import Path
from types import UnionType
from typing import (
    Annotated,
    Any,
    BinaryIO,
    NotRequired,
    Required,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
    is_typeddict,
)

import orjson

from conch_tools.errors import InputError
from conch_tools.schema import FIELDS, PAUSE, SPAN_FIELDS, Span, is_placeholder, json_types
from conch_tools.storage.streams import place, read_text, split_lines

Parsed = TypeVar("Parsed")

MAX_DEPTH = 200  # of JSON
_NO_OBJECT = f"not a whole JSON object, or nested over {MAX_DEPTH} deep; give one object a line"
_ARRAY = "a JSON array; give one object a line, as jq -c '.[]' writes them"
_CHECKED = {name: json_types(hint) for name, (hint, field) in FIELDS.items() if field.checked}
_TYPE_NAMES = {
    str: "a string",
    int: "a whole number",
    list: "a list",
    dict: "an object",
    float: "a number",
    bool: "a boolean",
}
_SURROGATE = re.compile("[\ud800-\udfff]")


def numbered_lines(pieces: Iterable[str], name: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers, and PAUSE wherever a pipe pauses."""
    number = 0
    for lines in split_lines(pieces, name):
        if not lines:
            yield PAUSE
        for line in lines:
            number += 1
            if line := line.strip().lstrip("\ufeff"):  # `cat` leaves a BOM wherever a file began
                yield number, line


def parse_objects(pieces: Iterable[str], name: str, convert: Callable[[dict[str, Any]], Parsed]) -> Iterator[Parsed]:
    """One record for each line of JSON. An InputError from `convert` gains the file and line."""
    for numbered in numbered_lines(pieces, name):
        try:
            record = convert(parse_object(numbered[1])) if numbered else PAUSE
        except InputError as error:
            raise InputError(f"{name}, line {numbered[0]}: {error}") from None
        yield record


def parse_object(line: str, as_typed: bool = False) -> dict[str, Any]:
    """Parse one line. orjson rounds an integer of over 64 bits; `as_typed` keeps its digits, as a string."""
    try:
        fields = _lenient_json(line) if as_typed else orjson.loads(line)
    except orjson.JSONDecodeError:  # also when it lacks memory, and then Python's parser says so
        fields = _lenient_json(line)
    if type(fields) is not dict or (line.count("[") + line.count("{") > MAX_DEPTH and _is_deep(fields)):
        raise InputError(_ARRAY if line.startswith("[") else _NO_OBJECT)
    return fields


def _lenient_json(line: str) -> object:
    """Read what Python's own json writes: NaN as null, and half of a cut emoji as U+FFFD. None if it is no JSON."""
    import json

    def integer(digits: str) -> int | str:
        return int(digits) if len(digits) < 21 and -(2**63) <= int(digits) < 2**64 else digits

    try:
        parsed = json.loads(line, parse_int=integer, parse_constant=lambda _: None)
        if "\\ud" in line or "\\uD" in line:
            parsed = json.loads(_SURROGATE.sub("\ufffd", json.dumps(parsed, ensure_ascii=False)))
    except (ValueError, RecursionError):
        return None
    return parsed


def _is_deep(fields: dict[str, Any]) -> bool:
    level: list[Any] = [fields]
    for _ in range(MAX_DEPTH):
        inside = (item for outer in level for item in (outer.values() if type(outer) is dict else outer))
        if not (level := [item for item in inside if type(item) in (dict, list)]):
            return False
    return True


def _item_check(hint: Any) -> Callable[[Any], bool]:
    """Make the test of whether a JSON value has a type such as `list[str]`, to any depth."""
    arguments, origin = get_args(hint), get_origin(hint)
    if origin in (Annotated, Required, NotRequired):
        return _item_check(arguments[0])
    if origin in (UnionType, Union):
        checks = list(map(_item_check, arguments))
        return lambda value: any(check(value) for check in checks)
    if is_typeddict(hint):
        own, required = {name: _item_check(kind) for name, kind in hint.__annotations__.items()}, hint.__required_keys__
        return lambda value: (
            type(value) is dict
            and value.keys() >= required
            and all(own[name](item) for name, item in value.items() if name in own)
        )
    if origin is list and arguments[0] in (str, int):
        return lambda value: type(value) is list and set(map(type, value)) <= {arguments[0]}
    if origin in (list, dict):
        check = _item_check(arguments[-1])
        return lambda value: type(value) is origin and all(map(check, value.values() if origin is dict else value))
    return (lambda _: True) if hint is Any else lambda value: type(value) is hint or (hint, type(value)) == (float, int)


# `meta` holds anything, and `tokens` is checked against its sentence.
_ITEM_CHECKS = {
    name: _item_check(FIELDS[name][0])
    for name, types in _CHECKED.items()
    if types[0] in (list, dict) and name not in ("meta", "tokens")
}


def check_fields(fields: dict[str, Any], needs: Mapping[str, str]) -> None:
    """Refuse a record that lacks a field of `needs`, which maps each to its remedy, or that contradicts itself."""
    if not needs.keys() <= fields.keys():
        missing = next(field for field in needs if field not in fields)
        raise InputError(f'the record has no "{missing}"; {needs[missing]}')
    for field, value in fields.items():
        if field in _CHECKED and type(value) not in _CHECKED[field]:
            raise InputError(f'"{field}" is not {_TYPE_NAMES[_CHECKED[field][0]]}; see conch-spans(5)')
        if field in _ITEM_CHECKS and not _ITEM_CHECKS[field](value):
            raise InputError(f'"{field}" holds an item of the wrong type; see conch-spans(5)')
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
