"""Records as JSON lines: the form in which they pass through pipes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, filterfalse, groupby, repeat, starmap
from pathlib import Path
from typing import Any, BinaryIO, Required, TypedDict, TypeVar, cast

import orjson

from conch_tools.errors import InputError
from conch_tools.schema import FIELDS, PAUSE, SPAN_FIELDS, Span, is_placeholder, json_types
from conch_tools.storage.streams import only_text, place, read_line_blocks, split_lines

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


def numbered_lines(pieces: Iterable[str], name: str, first: int = 1) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers, and PAUSE wherever a pipe pauses."""
    number = first - 1
    for lines in split_lines(pieces, name):
        if not lines:
            yield PAUSE
        for line in lines:
            number += 1
            if line := line.strip().lstrip("\ufeff"):  # `cat` leaves a BOM wherever a file began
                yield number, line


def parse_objects(
    pieces: Iterable[str], name: str, convert: Callable[[dict[str, Any]], Parsed], first_line: int = 1
) -> Iterator[Parsed]:
    """One record for each line of JSON. An InputError from `convert` gains the file and line."""
    for numbered in numbered_lines(pieces, name, first_line):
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
            parsed = json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(parsed, ensure_ascii=False)))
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
def _record_type(*needed: str) -> Any:
    """The type, for msgspec, of a record with these fields. Parsing by it drops the fields that we do not know."""
    hints = {name: hint if field.checked else Any for name, (hint, field) in FIELDS.items()}
    hints |= {name: Required[hints[name]] for name in needed}
    return cast("Any", TypedDict)("Record", hints, total=False)


def _wrong_field(fields: dict[str, Any]) -> str | None:
    """The first field whose value, to any depth, is not of its declared type."""
    import msgspec

    try:
        msgspec.convert(fields, _record_type())
    except msgspec.ValidationError as error:  # its message ends in a path, such as `$.left[0]`
        return str(re.findall(r"`\$\.(\w+)", str(error))[-1])
    return None


def _offsets_fit(fields: Mapping[str, Any]) -> bool:
    start, end = fields["start"], fields["end"]
    return 0 <= start <= end and ("text" not in fields or len(fields["text"]) == end - start)


def check_fields(fields: dict[str, Any], needs: Mapping[str, str]) -> None:
    """Refuse a record that lacks a field of `needs`, which maps each to its remedy, or that contradicts itself."""
    if not needs.keys() <= fields.keys():
        missing = next(field for field in needs if field not in fields)
        raise InputError(f'the record has no "{missing}"; {needs[missing]}')
    if field := _wrong_field(fields):
        types = json_types(FIELDS[field][0])
        fault = "holds an item of the wrong type" if type(fields[field]) in types else f"is not {_TYPE_NAMES[types[0]]}"
        raise InputError(f'"{field}" {fault}; see conch-spans(5)')
    if not _offsets_fit(fields):
        raise InputError('"start" and "end" do not fit "text"; count code points from 0, with the end excluded')


def read_spans(
    path: Path,
    needs: Mapping[str, str] = SPAN_FIELDS,
    check: Callable[[Span], None] | None = None,
    placeholders: bool = False,
) -> Iterator[Span]:
    """The spans of a JSONL file, with PAUSE wherever a pipe pauses. `check` may refuse one with an InputError.

    It sees each as soon as it is parsed, and may also change it. The records that only carry a sentence to conch-link
    are no spans, and come only if `placeholders` is set.
    """
    name = place(path)

    def convert(fields: dict[str, Any]) -> Span:
        check_fields(fields, needs)
        span = cast("Span", fields)
        if check:
            check(span)
        return span

    def parse(line: int, block: bytes) -> Iterable[Span]:
        if not block:
            return [PAUSE]
        if spans := _parse_at_once(block, needs, check):
            return spans
        text = only_text([block.decode(errors="surrogateescape")], name, "utf-8", line)
        return parse_objects(text, name, convert, line)

    spans = chain.from_iterable(starmap(parse, read_line_blocks(path)))
    return spans if placeholders else filterfalse(is_placeholder, spans)


def _parse_at_once(block: bytes, needs: Iterable[str], check: Callable[[Span], None] | None) -> list[Span] | None:
    """Parse and check lines that are just as a stage writes them. None if any is not, and so needs a closer look."""
    import msgspec

    try:
        spans: list[Span] = msgspec.json.Decoder(_record_type(*needs)).decode_lines(block)
        # Giving back the same bytes shows that no field was dropped, and that every value can be written again.
        if orjson.dumps(spans)[1:-1] != block[:-1].replace(b"\n", b",") or not all(map(_offsets_fit, spans)):
            return None
        if check:
            for span in spans:
                check(span)
    except (msgspec.DecodeError, UnicodeError, RecursionError, orjson.JSONEncodeError, InputError):
        return None
    return spans


def write_records(records: Iterable[Mapping[str, Any]], out: BinaryIO) -> None:
    """A line for each record. PAUSE, which is the only empty one, flushes them."""
    for are_records, run in groupby(records, bool):
        if are_records:
            out.writelines(map(orjson.dumps, run, repeat(None), repeat(orjson.OPT_APPEND_NEWLINE)))
        else:
            out.flush()
