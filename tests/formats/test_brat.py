import pytest

from conch_tools.errors import InputError
from conch_tools.formats.brat import read_brat
from conch_tools.formats.mentions import Mention
from conch_tools.reporting import ConchWarning


def mentions(sh, text, *lines):
    sh.write("n.txt", text)
    return read_brat(sh.write("n.ann", "\n".join(lines)))[0].mentions


def test_ids_are_paths_below_the_folder(sh):
    for name in ("b", "a/1.2", ".hidden/c"):
        sh.write(f"gold/{name}.txt", "Rash.")
        sh.write(f"gold/{name}.ann", "")
    assert [note.id for note in read_brat(sh.folder / "gold")] == ["a/1.2", "b"]


def test_attribute_entities_give_assertions_and_are_no_mentions(sh):
    assert mentions(
        sh,
        "No rash. Gout, no.",
        "T1\tnegation 0 2\tNo",
        "T2\tproblem 3 7\trash",
        "T3\tproblem 9 13\tGout",
        "T4\tnegation 15 17\tno",
        "R1\thasAttr Arg1:T2 Arg2:T1",
    ) == [Mention(3, 7, "problem", (), "absent"), Mention(9, 13, "problem", (), "present")]


@pytest.mark.parametrize(
    ("line", "assertion"),
    [
        ("A1\tAssertion T1 hypothetical", "hypothetical"),
        ("A1\tNegation T1", "absent"),
        ("A1\tPOLARITY E1 NEG", "absent"),
        ("A1\tResult T1 negative", None),
    ],
)
def test_attribute_and_concept_lines(sh, line, assertion):
    lines = "T1\tproblem 0 4\tRash", line, "E1\tproblem:T1", "N1\tReference T1 UMLS:C1\tRash"
    assert mentions(sh, "Rash.", *lines) == [Mention(0, 4, "problem", ("C1",), assertion)]


@pytest.mark.parametrize(
    ("text", "offsets", "start"),
    [("Ok\r\nrash", "4 8", 4), ("Ok\r\nrash", "3 7", 4), ("Ok\nrash", "4 8", 3), ("\ufeffOk rash.", "4 8", 3)],
)
def test_offsets_survive_changed_line_ends_and_a_counted_bom(sh, text, offsets, start):
    assert mentions(sh, text, f"T1\tproblem {offsets}\trash") == [Mention(start, start + 4, "problem")]


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        (["T1\tproblem 0 3;11 15\tArm pain"], "discontinuous"),
        (["T1\tproblem 0 15\tArm or leg pain", "T2\tproblem 0 16\tArm or leg pain "], "duplicate"),
        (["T1\tproblem 0 15\tArm or leg pain", "5"], "line 2: left out a line"),
    ],
)
def test_repairs_are_counted(sh, lines, warning):
    with pytest.warns(ConchWarning, match=rf"{warning}.*\(1 in all\)"):
        assert mentions(sh, "Arm or leg pain .", *lines) == [Mention(0, 15, "problem")]


@pytest.mark.parametrize(
    ("line", "message"),
    [("T1\tproblem 0 4\tGout", "most offsets miss"), ("T1\tproblem 0\tRash", "line 1: not a whole")],
)
def test_bad_entities_are_refused(sh, line, message):
    with pytest.raises(InputError, match=message):
        mentions(sh, "Rash.", line)


def test_a_missing_text_is_named(sh):
    with pytest.raises(InputError, match=r"put n\.txt beside it"):
        read_brat(sh.write("n.ann", ""))
