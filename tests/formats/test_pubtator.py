import pytest

from conch_tools.errors import InputError
from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.formats.pubtator import read_pubtator
from conch_tools.reporting import ConchWarning

PASSAGES = ["7|t|Gout.", "7|a|A|B rash."]


@pytest.mark.parametrize(
    ("ids", "cuis"), [(" D1", ("D1",)), ("D1|OMIM:2+D3", ("D1", "OMIM:2", "D3")), ("-1", ()), ("D1|-1", ("D1",))]
)
def test_mentions_and_their_ids(ids, cuis):
    lines = [*PASSAGES, f"7\t10\t14\trash\tDisease\t{ids}", "7\tCID\tD1\tD2", ""]
    assert read_pubtator(lines, "gold") == [GoldNote("7", "Gout. A|B rash.", [Mention(10, 14, "Disease", cuis)])]


def test_a_repeated_document_is_read_once():
    with pytest.warns(ConchWarning, match="line 4: left out a repeated document"):
        assert len(read_pubtator([*PASSAGES, "", *PASSAGES], "gold")) == 1


@pytest.mark.parametrize("line", ["8\t0\t4\tGout\tDisease", "7\t0\t99\tGout\tDisease", "7\t0\t4\tGout", "7|t|Other."])
def test_bad_lines_are_named(line):
    with pytest.raises(InputError, match="gold, line 3"):
        read_pubtator([*PASSAGES, line], "gold")
