"""A site's own terms and overrides match, whatever the finder proposed. All sentences are invented."""

import pytest

from conch_tools.errors import InputError
from conch_tools.linking.overrides import read_overrides


@pytest.fixture(scope="module")
def linked(small_index):
    return small_index("Current smoker:T033, smokes:T033, One A Day:T121, CAP:T061, knee ache:T184", site=True)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("He smokes with [gout|problem].", [("smokes", "smokes"), ("gout", None)]),
        ("Current [smoker|social].", [("Current smoker", "Current smoker")]),
        ("Takes [One|treatment] A [Day|test].", [("One A Day", "One A Day")]),
        ("Has [a bad knee ache|problem].", [("a bad knee ache", "knee ache")]),
        ("Has [a knee|problem] ache.", [("a knee ache", "knee ache")]),
        ("[Gout|problem]: knee aches.", [("Gout", None), ("knee aches", "knee ache")]),
        ("[Gout|problem] in a knee, ache in a toe.", [("Gout", None)]),
        ("[Gout|problem]: CAP, cap.", [("Gout", None), ("CAP", "CAP")]),
    ],
)
def test_a_term_is_found(linked, sentence, expected):
    assert linked(sentence) == expected


def test_the_sites_label_outranks_the_finders(linked):
    assert linked("He [smokes|social].", fields=["label"]) == [("problem",)]


def test_an_override_is_found_and_none_drops_a_mention(small_index, tmp_path):
    (tmp_path / "own.csv").write_text("phrase,cui\nfeels off,C0\ngout,none\n")
    linked = small_index("malaise:T184, gout:T047")
    assert linked("With [gout|problem], he feels off.", overrides=tmp_path / "own.csv") == [("feels off", "malaise")]


def test_a_repeated_override_is_kept_once_and_a_contrary_one_is_refused(small_index, tmp_path):
    index, path = small_index("malaise:T184, gout:T047").index, tmp_path / "own.csv"
    path.write_text("phrase,cui\n" + "feels off,C0\n" * 50)
    assert [len(names) for names in read_overrides(path, index).values()] == [1]
    path.write_text("phrase,cui\nfeels off,C0\nfeels off,C1\n")
    with pytest.raises(InputError, match="line 3: an earlier row"):
        read_overrides(path, index)


def test_a_sites_term_displaces_a_terminologys_of_the_same_kind(sh):
    names = [("Smoking", "T055"), ("Gout", "T047"), ("Potassium", "T059")]
    atoms = [*enumerate(name for name, _ in names), (0, "smokes")]
    sh.write("META/MRCONSO.RRF", "".join(f"C{n}|ENG|P|L|PF|S|Y|A||||MSH|MH|{n}|{name}|0|N||\n" for n, name in atoms))
    sh.write("META/MRSTY.RRF", "".join(f"C{n}|{kind}|||||\n" for n, (_, kind) in enumerate(names)))
    sh.write("own.csv", "id,name,type\nS0,smokes,T033\nS1,Sore toe,T047\nS1,gout,\nS2,potassium,T121\n")
    sh("conch-index META own.csv --out own.conch")
    found = sh.records(
        "conch-extract --index own.conch", "He smokes daily. He has gout. Potassium was 4.1. Takes potassium."
    )
    assert [span["cui"] for span in found] == ["S0", "S1", "C2", "S2"]
