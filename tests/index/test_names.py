"""Names that would ruin precision, and the graph of the others. Every row here is invented."""

import numpy as np
import pytest

from conch_tools.index.file import Index
from conch_tools.index.names import without_clutter
from conch_tools.storage.matrices import unit


@pytest.mark.parametrize(
    "name", ["Fever (finding)", "Fever, NOS", "[D]Fever NOS", "Fever, unspecified (disorder)", "Fever <1>"]
)
def test_tags_are_no_part_of_a_name(name):
    assert without_clutter(name) == "Fever"


def test_other_brackets_stay():
    assert without_clutter("Lipoprotein (a)") == "Lipoprotein (a)"


def test_everyday_words_and_genes_make_no_mentions(site):
    names = {"C1": "Yes", "C2": "Normal", "C3": "Patient", "C4": "Not present", "C5": "WAS", "C6": "CAT", "C7": "Gout"}
    types = dict.fromkeys(names, "T033") | {"C5": "T028", "C6": "T060"}
    site.release([site.atom(*row) for row in names.items()], types)
    assert "names left out: everyday words: 4" in site.build()
    note = "Yes, the patient was normal. Her cat was not present. WAS GOUT. A CAT showed it."
    assert site.linked(note, "--chunker bundled") == ["C7", "C6"]  # the chunker proposes every phrase


def test_a_name_outside_the_graph_still_matches_exactly(site):
    long = "Gout " + "^panel:MCnc:Pt:Ser/Plas:Qn" * 8
    names = {"C1": "Kidney", "C2": "Acute kidney injury", "C3": "Fever", "C4": long}
    site.release([site.atom(*row) for row in names.items()], {"C1": "T023", "C2": "T047", "C3": "T184", "C4": "T059"})
    report = site.build("META --graph-names 1")
    assert "too long for the graph: 1" in report
    assert "past --graph-names: 2" in report
    assert [name.text for name in Index(site.sh.folder / "site.conch").names_at(0)] == ["Fever"]
    assert site.linked("Has acute kidney injury.") == ["C2"]
    assert site.find(long)["cui"] == "C4"


def test_a_crowd_of_names_with_one_vector_does_not_trap_the_search(sh, site):
    sh.write("terms.csv", "id,name\nother,gout\n" + "".join(f"C{n},asthma x{n}\n" for n in range(500)))
    site.build("terms.csv")
    index = Index(sh.folder / "site.conch")
    queries = unit(np.random.default_rng(0).random((50, index.vectors.dimensions)))
    found, wanted = (index.graph.nearest(queries, 1, exhaustive)[0] for exhaustive in (False, True))
    assert (found == wanted).all()
    assert len(np.unique(found)) == 2
