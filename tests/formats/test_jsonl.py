"""Span records, which are read a block at a time. All notes are invented."""

import json

import pytest

from conch_tools.errors import InputError
from conch_tools.formats.jsonl import read_spans
from conch_tools.schema import SPAN_FIELDS
from conch_tools.storage import streams

SPAN = b'{"doc":"n","start":4,"end":8,"text":"gout"}'


def with_field(field):
    return SPAN[:-1] + b"," + field + b"}"


@pytest.fixture(params=[7, 100, 1 << 18])
def read(request, tmp_path, monkeypatch):
    """Reads a line that stands fifth among good ones, whether blocks hold part of a line, a few, or all."""
    monkeypatch.setattr(streams, "BLOCK_BYTES", request.param)

    def read(line, **options):
        (path := tmp_path / "spans.jsonl").write_bytes(b"\n".join([*[SPAN] * 4, line, SPAN, b""]))
        return list(read_spans(path, **options))

    return read


@pytest.mark.parametrize(
    "field",
    [
        b'"left":["a","b"]',
        b'"ward":{"bed":[1]}',
        b'"attributes":[{"kind":"dose","start":0,"end":1,"text":"1","value":1,"own":2}]',
        b' "label" : "probl\\u00e8me" ',
    ],
)
def test_every_field_is_kept_as_it_is(read, field):
    assert list(map(json.dumps, read(with_field(field)))) == [
        json.dumps(json.loads(line)) for line in [*[SPAN] * 4, with_field(field), SPAN]
    ]


def test_blank_lines_a_bom_and_crlf_are_passed_over(read):
    assert read(b"\n\xef\xbb\xbf" + SPAN + b"\r") == [json.loads(SPAN)] * 6


def test_a_number_too_long_to_be_written_is_rounded(read):
    assert type(read(with_field(b'"meta":{"n":' + b"9" * 30 + b"}"))[4]["meta"]["n"]) is float


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (SPAN[:-1], "not a whole JSON object"),
        (SPAN + SPAN, "not a whole JSON object"),
        (with_field(b'\n"label":null'), "not a whole JSON object"),
        (with_field(b'"name":' + b"[" * 300 + b"]" * 300), "not a whole JSON object, or nested"),
        (with_field(b'"name":' + b"[" * 30_000 + b"]" * 30_000), "not a whole JSON object, or nested"),
        (b"[" + SPAN + b"]", "a JSON array"),
        (b"{}", 'the record has no "doc"'),
        (with_field(b'"left":[1]'), '"left" holds an item of the wrong type'),
        (SPAN.replace(b"4", b"4.0"), '"start" is not a whole number'),
        (SPAN.replace(b"8", b"9"), '"start" and "end" do not fit'),
        (SPAN.replace(b"g", b"\xe9"), "not UTF-8 text"),
        (SPAN.replace(b"g", b"\0"), "not UTF-8 text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named(read, line, message):
    with pytest.raises(InputError) as caught:
        read(line)
    assert f"spans.jsonl, line 5: {message}" in str(caught.value)


def test_a_stages_own_demands_name_the_line(read):
    def check(span):
        if "label" in span:
            raise InputError("labelled")

    with pytest.raises(InputError, match="line 5: labelled"):
        read(with_field(b'"label":"test"'), check=check)
    with pytest.raises(InputError, match='line 1: the record has no "left"; chunk it'):
        read(SPAN, needs=SPAN_FIELDS | {"left": "chunk it"})


def test_a_line_without_end_is_refused(read, monkeypatch):
    monkeypatch.setattr(streams, "MAX_LINE_CHARACTERS", 1000)
    with pytest.raises(InputError, match="line 5: longer than 1,000 characters"):
        read(b" " * (1 << 19))
