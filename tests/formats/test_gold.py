import gzip

import pytest

from conch_tools.errors import InputError
from conch_tools.formats.gold import read_gold, relabel
from conch_tools.formats.mentions import GoldNote, Mention


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gold.bio", b"-DOCSTART- 7\nGout B-problem\n"),
        ("gold.txt", b"\xef\xbb\xbf-DOCSTART- 7\r\n\r\nGout\tB-problem\r\n"),
        ("gold.tsv", b"-docstart-\t7\r\tGout\tB-problem\r"),
        ("gold.conll.gz", gzip.compress(b"-DOCSTART- 7\nGout NN B-problem", mtime=0)),
        ("gold.txt", b"\r\n7|t|Gout\r\n7\t0\t4\tGout\tproblem\r\n"),
    ],
)
def test_the_content_tells_the_format(sh, name, content):
    (note,) = read_gold(sh.write(name, content))
    assert note[:3] == ("7", "Gout", [Mention(0, 4, "problem")])


@pytest.mark.parametrize(("content", "message"), [("\n", "holds no notes"), ('{"doc": "n"}', "holds JSON")])
def test_what_is_no_gold_is_refused(sh, content, message):
    with pytest.raises(InputError, match=message):
        read_gold(sh.write("gold", content))


def test_relabel_renames_then_selects():
    mentions = [Mention(0, 1, "drug"), Mention(0, 1, "treatment"), Mention(2, 3, "test"), Mention(4, 5, "")]
    (note,) = relabel([GoldNote("n", "a b c", mentions)], {"drug": "treatment"}, ["treatment"])
    assert note.mentions == [Mention(0, 1, "treatment"), Mention(4, 5, "")]
