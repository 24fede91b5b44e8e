"""Invented files, in the layout of i2b2's 2010 release."""

import pytest

from conch_tools.errors import InputError
from conch_tools.formats.gold import read_gold

TEXT = "Admission Date :\r\n\r\nMother had  Chest Pain .\r\nStarted aspirin\r\n"
PAIN, ASPIRIN = 'c="chest pain" 3:2 3:3||t="problem"', 'c="aspirin" 4:1 4:1||t="treatment"'


def mentions(path):
    return [
        (note.id, note.text[m.start : m.end], m.label, m.assertion) for note in read_gold(path) for m in note.mentions
    ]


@pytest.mark.parametrize(
    ("given", "txt", "con", "ast"),
    [
        ("train", "train/beth/txt", "train/beth/concept", "train/beth/ast"),
        ("reference", "test_data", "reference/concepts", "reference/ast"),
        ("flat/record-1.con", "flat", "flat", "flat"),
    ],
)
def test_the_releases_layouts(sh, given, txt, con, ast):
    sh.write(f"{txt}/record-1.txt", TEXT)
    sh.write(f"{con}/record-1.con", f"{ASPIRIN}\n{PAIN}\n")
    sh.write(f"{ast}/record-1.ast", f'{PAIN}||a="associated_with_someone_else"\n')
    assert mentions(sh.folder / given) == [
        ("record-1", "Chest Pain", "problem", "someone_else"),
        ("record-1", "aspirin", "treatment", None),
    ]
    scored = sh.records(
        f"conch-extract {txt}/record-1.txt | conch-score {given} --by assertion --labels problem --json"
    )
    assert scored[0]["accuracy"] == 1


def test_duplicates_and_wrong_positions_are_mended_and_counted(sh):
    sh.write("a.txt", TEXT)
    sh.write(
        "a.con", "\n".join([ASPIRIN, ASPIRIN, PAIN.replace("3:2 3:3", "3:3 3:4"), 'c="gout" 4:7 4:7||t="problem"'])
    )
    with pytest.warns() as warned:
        assert [text for _, text, _, _ in mentions(sh.folder)] == ["Chest Pain", "aspirin"]
    assert [str(warning.message).split(": ")[1][:18] for warning in warned] == [
        "moved a mention to",
        "left out a mention",
        "left out a duplica",
    ]


def test_a_missing_note_and_a_broken_row_are_named(sh):
    sh.write("a.con", f"{PAIN}\nsecret\n")
    with pytest.raises(InputError, match=r"a\.con: its note is missing"):
        read_gold(sh.folder)
    sh.write("a.txt", TEXT)
    with pytest.raises(InputError, match=r"a\.con, line 2: not a row(?!.*secret)"):
        read_gold(sh.folder)


def test_a_misplaced_mention_is_sought_only_nearby_so_that_a_long_line_takes_linear_time(sh):
    sh.write("n.txt", "rash " + "and " * 500 + "gout")
    con = sh.write("n.con", 'c="gout" 1:499 1:499||t="problem"\nc="rash" 1:498 1:498||t="problem"\n')
    with pytest.warns(UserWarning, match="moved a mention|kept the position"):
        (note,) = read_gold(con)
    assert [note.text[start:end] for start, end, *_ in note.mentions] == ["and", "gout"]
