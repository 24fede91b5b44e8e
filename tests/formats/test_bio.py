import pytest

from conch_tools.errors import InputError
from conch_tools.formats.bio import read_bio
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
