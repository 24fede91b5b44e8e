import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.scheme import IOB2, IOBES, Entities

from conch_tools.errors import InputError
from conch_tools.formats.bio import Scheme, read_bio
from conch_tools.reporting import ConchWarning


def read(text):
    return list(read_bio(text.split("\n"), "gold.bio"))


def spans(text):
    return [(note.text[start:end], label) for note in read(text) for start, end, label, *_ in note.mentions]


def tagged(tags):
    return "\n".join(f"{word} {tag}" for word, tag in zip("abcdef", tags.split(), strict=False))


@pytest.mark.filterwarnings("ignore::conch_tools.reporting.ConchWarning")
@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-test B-test", [("a", "test"), ("b", "test")]),
        ("I-test B-test", [("a", "test"), ("b", "test")]),
        ("S-test S-test", [("a", "test"), ("b", "test")]),
        ("B-test I-test E-test I-test", [("a b c", "test"), ("d", "test")]),
        ("U-test B-test L-test", [("a", "test"), ("b c", "test")]),
        ("B-test I-problem", [("a", "test"), ("b", "problem")]),
        ("B-lab-test I-lab-test", [("a b", "lab-test")]),
        ("b-Test i-Test o", [("a b", "Test")]),
        ("B I O", [("a b", "")]),
    ],
)
def test_tag_schemes(tags, expected):
    assert spans(tagged(tags)) == expected


def test_a_blank_line_closes_a_span_and_repairs_are_counted():
    with pytest.warns(ConchWarning, match=r"line 3: opened a span.*\(2 in all\)"):
        assert spans("a B-x\n\nb I-x\nc O\nd I-x") == [("a", "x"), ("b", "x"), ("d", "x")]


def test_text_is_rebuilt_from_the_first_column():
    (note,) = read("# sent_id = 1\nNo DT O\nrash\tNN\tB-problem\t\n\n\n# SYM O\n \tO\n2 CD O\n")
    assert (note.id, note.text, note.verbatim) == (None, "No rash\n# 2", False)


@pytest.mark.parametrize(
    ("line", "note_id"),
    [
        ("-DOCSTART-", None),
        ("-DOCSTART- -X- -X- O", None),
        ("-DOCSTART-\tO", None),
        ("-DOCSTART- n1", "n1"),
        ("-DOCSTART- (123)", "123"),
        ("-DOCSTART- ward 3/n1 -X- O", "ward 3/n1"),
    ],
)
def test_note_ids(line, note_id):
    assert [note.id for note in read(f"{line}\n\nrash O")] == [note_id]


def test_a_heading_row_is_skipped():
    assert spans("token\ttag\nrash\tB-problem") == [("rash", "problem")]


@pytest.mark.parametrize("line", ["Smith", "Smith problem", "Smith B-", "B"])
def test_a_bad_line_is_named_but_not_quoted(line):
    with pytest.raises(InputError, match=r"gold\.bio, line 2") as error:
        read(f"Mr O\n{line}")
    assert "Smith" not in str(error.value)


def test_an_unfinished_span_is_a_counted_repair_and_no_span_when_strict(sh):
    sh.write("gold.bio", tagged("B-x E-x O S-x"))
    sh.write("found.bio", tagged("B-x I-x O S-x"))
    for flag, f1, warning in ("", 1, "line 2: closed a span that has no end tag"), ("--strict", 2 / 3, "left out a"):
        done = sh(f"conch-score gold.bio found.bio --json {flag}")
        assert json.loads(done.stdout)["exact"]["micro"]["f1"] == pytest.approx(f1, abs=1e-3)
        assert warning in done.stderr
        assert ("exact:strict" in done.stdout) == bool(flag)


@pytest.mark.filterwarnings("ignore::conch_tools.reporting.ConchWarning")
@given(st.lists(st.sampled_from(["O", *(f"{prefix}-{label}" for prefix in "BIES" for label in "xy")]), min_size=1))
def test_strict_spans_are_seqevals(tags):
    for kind, own in (IOBES, tags), (IOB2, [tag for tag in tags if tag[0] not in "ES"] + ["O"]):
        (note,) = read_bio([f"w {tag}" for tag in own], "gold.bio", Scheme(strict=True, has_end_tags=kind is IOBES))
        wanted = [(2 * span.start, 2 * span.end - 1, span.tag) for span in Entities([own], kind).entities[0]]
        assert [mention[:3] for mention in note.mentions] == wanted
