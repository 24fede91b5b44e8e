"""The records that pass between stages, and their JSONL form."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NotRequired, Required, TypedDict, TypeVar, cast

import orjson

from conch_tools.errors import InputError
from conch_tools.streams import place, read_text, split_lines


class Note(TypedDict):
    id: str
    text: str
    meta: NotRequired[dict[str, Any]]
    continued: NotRequired[bool]  # the next record holds more of this note's text


class Sentence(TypedDict):
    doc: str
    start: int
    end: int
    text: str
    nonspace_start: int
    section: str | None
    tokens: Sequence[Sequence[int]]
    heading: NotRequired[bool]
    meta: NotRequired[dict[str, Any]]
    last: NotRequired[bool]  # of its note


class Candidate(TypedDict):
    cui: str
    name: str
    score: float


class Span(TypedDict, total=False):
    doc: Required[str]
    start: Required[int]
    end: Required[int]
    text: Required[str]
    nonspace_start: int
    head: str
    left: list[str]
    right: list[str]
    sentence: str
    sentence_start: int
    section: str | None
    meta: dict[str, Any]
    expansion: str
    senses: list[str]
    shorthand: bool  # the expansion rests on the bundled English list
    last: bool  # of its sentence
    gold_label: str
    gold_cui: list[str]
    gold_assertion: str
    vector: str
    space: str
    cui: str | None
    name: str | None
    label: str | None
    confidence: float
    types: list[str]
    codes: list[str]
    score: float | None
    match: str | None
    matched_name: str | None
    term_start: int
    term_end: int
    candidates: list[Candidate]
    index: str
    language: str
    assertion: str
    historical: bool
    status: str | None
    cue: str | None


Record = TypeVar("Record", Note, Sentence, Span)
Parsed = TypeVar("Parsed")

ENGLISH = "ENG"  # UMLS's code, and the `language` of a span that has none
WINDOW = 10  # tokens in `left` and in `right`, by default
MAX_DEPTH = 200  # of JSON
_NO_OBJECT = f"not a whole JSON object, or nested over {MAX_DEPTH} deep; give one object a line"
_ARRAY = "a JSON array; give one object a line, as jq -c '.[]' writes them"

# Stands in a stream where the input has paused. A stage then emits all that it can decide, and passes it on.
PAUSE: Any = {}

_NONE = type(None)
_FIELD_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(["doc", "text", "head", "sentence", "expansion", "vector", "space"], (str,)),
    **dict.fromkeys(["start", "end", "nonspace_start", "sentence_start", "term_start", "term_end"], (int,)),
    **dict.fromkeys(["left", "right", "senses", "tokens"], (list,)),
    **dict.fromkeys(["codes", "types"], (list, _NONE)),
    **dict.fromkeys(["section", "cui", "label", "assertion"], (str, _NONE)),
    "meta": (dict, _NONE),
}
_TYPE_NAMES = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}
SPAN_FIELDS = dict.fromkeys(["doc", "start", "end", "text"], "give spans as conch-chunk writes them")


def batches(records: Iterable[Record], size: int) -> Iterator[tuple[list[Record], list[Record]]]:
    """Lists of up to `size` records, each with what to emit after it: PAUSE if a pause ended it, or nothing."""
    batch: list[Record] = []
    for record in records:
        if record is PAUSE:
            yield batch, [PAUSE]
            batch = []
        else:
            batch.append(record)
            if len(batch) == size:
                yield batch, []
                batch = []
    if batch:
        yield batch, []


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
        if field in _FIELD_TYPES and type(value) not in _FIELD_TYPES[field]:
            raise InputError(f'"{field}" is not {_TYPE_NAMES[_FIELD_TYPES[field][0]]}; see conch-spans(5)')
    length = fields["end"] - fields["start"]
    if fields["start"] < 0 or length < 0 or ("text" in fields and len(fields["text"]) != length):
        raise InputError('"start" and "end" do not fit "text"; count code points from 0, with the end excluded')


def read_spans(
    path: Path, needs: Mapping[str, str] = SPAN_FIELDS, check: Callable[[Span], None] | None = None
) -> Iterator[Span]:
    """The spans of a JSONL file, with PAUSE wherever a pipe pauses. `check` may refuse one with an InputError."""

    def convert(fields: dict[str, Any]) -> Span:
        check_fields(fields, needs)
        span = cast("Span", fields)
        if check:
            check(span)
        return span

    return parse_objects(read_text(path), place(path), convert)


def write_records(records: Iterable[Mapping[str, Any]], out: BinaryIO) -> None:
    for record in records:
        if record is PAUSE:
            out.flush()
        else:
            out.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
