import pytest

from conch_tools.index.sources.obo import Synonym, Term, read_terms

ONTOLOGY = r"""format-version: 1.4
! a comment

[Term]
id: X:1 ! fever
name: Fever {source="a!b"} ! a comment
def: "A \"high\" temperature!\nOften {brief}." [PMID:1] {source="x"}
synonym: "Pyrexia" EXACT []
synonym: "Hot" BROAD layperson [PMID:2]
synonym: "Febris" []
narrow_synonym: "Ague" []
xref: UMLS:C1 "a description ! with a mark" {source="x"}
xref: url:http\://example.org/a
is_a: X:0 {is_inferred="true"} ! root
comment: anything "at all

[Typedef]
id: part_of
name: part of

[Term]
id: X:2
is_obsolete: true
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n", ""])
def test_reads_terms_and_skips_other_stanzas(ending):
    assert list(read_terms(line + ending for line in ONTOLOGY.split("\n"))) == [
        Term(
            "X:1",
            "Fever",
            [
                Synonym("Pyrexia", "EXACT"),
                Synonym("Hot", "BROAD", "layperson"),
                Synonym("Febris", "RELATED"),
                Synonym("Ague", "NARROW"),
            ],
            'A "high" temperature!\nOften {brief}.',
            ["UMLS:C1", "url:http://example.org/a"],
            ["X:0"],
        ),
        Term("X:2", obsolete=True),
    ]


@pytest.mark.parametrize(
    ("written", "name"),
    [(r"Stop\! now", "Stop! now"), (r"a\Wb\\", "a b\\"), ("2-{amino}", "2-{amino}"), ('5" nail ! note', '5" nail')],
)
def test_unquoted_values(written, name):
    (term,) = read_terms(["\ufeff[Term]", "id: X:1", f"name: {written}"])
    assert term.name == name


def test_empty_input():
    assert list(read_terms([])) == []


@pytest.mark.parametrize(
    "line",
    ["no colon here", 'synonym: "open EXACT []', "def: bare", "is_obsolete: yes", "is_a: ! x", "id: X:2", "[Term"],
)
def test_a_malformed_line_is_named(line):
    with pytest.raises(ValueError, match=r"^line 3: "):
        list(read_terms(["[Term]", "id: X:1", line]))


def test_a_stanza_without_an_id_is_named():
    with pytest.raises(ValueError, match=r"^line 2: .* no id"):
        list(read_terms(["", "[Term]", "name: Fever"]))
