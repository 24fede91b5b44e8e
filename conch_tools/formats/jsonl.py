"""Records as JSON lines: the form in which they pass through pipes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import filterfalse
from pathlib import Path
from typing import (
    Any,
    BinaryIO,
    TypeVar,
    cast,
)

import orjson

from conch_tools.errors import InputError
from conch_tools.schema import FIELDS, PAUSE, SPAN_FIELDS, Span, is_placeholder, json_types
from conch_tools.storage.streams import place, read_text, split_lines

Parsed = TypeVar("Parsed")

MAX_DEPTH = 200  # of JSON
_NO_OBJECT = f"not a whole JSON object, or nested over {MAX_DEPTH} deep; give one object a line"
_ARRAY = "a JSON array; give one object a line, as jq -c '.[]' writes them"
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


@cache
def _type_check() -> Callable[[dict[str, Any]], str | None]:
    """Make the test that gives the first field whose value, to any depth, is not of its declared type."""
    import msgspec

    checked = [(name, hint, None) for name, (hint, field) in FIELDS.items() if field.checked]
    record = msgspec.defstruct("Record", checked, gc=False)

    def wrong_field(fields: dict[str, Any]) -> str | None:
        try:
            msgspec.convert(fields, record)
        except msgspec.ValidationError as error:  # its message ends in a path, such as `$.left[0]`
            return str(re.findall(r"`\$\.(\w+)", str(error))[-1])
        return None

    return wrong_field


def check_fields(fields: dict[str, Any], needs: Mapping[str, str]) -> None:
    """Refuse a record that lacks a field of `needs`, which maps each to its remedy, or that contradicts itself."""
    if not needs.keys() <= fields.keys():
        missing = next(field for field in needs if field not in fields)
        raise InputError(f'the record has no "{missing}"; {needs[missing]}')
    if field := _type_check()(fields):
        types = json_types(FIELDS[field][0])
        fault = "holds an item of the wrong type" if type(fields[field]) in types else f"is not {_TYPE_NAMES[types[0]]}"
        raise InputError(f'"{field}" {fault}; see conch-spans(5)')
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
