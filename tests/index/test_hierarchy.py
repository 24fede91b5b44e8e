"""Whose links count, and how they are walked. Every row here is invented."""

import pytest

from conch_tools.errors import InputError, UsageError
from conch_tools.index.inspection import descendants


def below(index, root, sources=()):
    return [concept["cui"] for concept in descendants(index, [root], frozenset(sources))]


def release(site, *links):
    ids = sorted({cui for first, _, second, *_ in links for cui in (first, second)})
    atoms = [site.atom(cui, f"gout {cui}", code=cui) for cui in ids]
    site.release(atoms, dict.fromkeys(ids, "T047"), MRREL=[site.relation(*link) for link in links])


def test_a_path_stays_within_one_source(site):
    release(
        site,
        ("C1", "CHD", "C2", "isa", "NCI"),
        ("C2", "CHD", "C3", "", "MSH"),
        ("C2", "CHD", "C4", "isa", "NCI"),
        ("C1", "CHD", "C5", "", "MSH"),
    )
    index = site.index()
    assert below(index, "C1") == ["C1", "C2", "C4", "C5"]
    assert below(index, "C2") == ["C2", "C3", "C4"]
    assert below(index, "C1", ["MSH"]) == ["C1", "C5"]
    with pytest.raises(UsageError, match="its links are from MSH, NCI"):
        below(index, "C1", ["HPO"])


def test_products_and_a_sites_terms_extend_any_path(sh, site):
    release(
        site,
        ("C1", "CHD", "C2", "isa", "ATC"),
        ("C2", "CHD", "C3", "member_of", "ATC"),
        ("C3", "RN", "C4", "tradename_of", "RXNORM"),
    )
    sh.write("own.csv", "id,name,parents\nS1,house brand,C4\n")
    sh.write("own.obo", "[Term]\nid: X:1\nname: generic\nis_a: C3\n")
    assert below(site.index("META", "own.csv", "own.obo"), "C1") == ["C1", "C2", "C3", "C4", "S1", "X:1"]


@pytest.mark.parametrize(
    ("link", "is_below"),
    [
        (("C1", "CHD", "C2", "", "OMIM"), False),
        (("C1", "CHD", "C2", "isa", "OMIM"), True),
        (("C1", "CHD", "C2", "", "ICD10CM"), True),
        (("C1", "CHD", "C2", "part_of", "SNOMEDCT_US"), False),
        (("C2", "PAR", "C1", "has_member", "ATC"), True),
        (("C1", "CHD", "C2", "has_parent", "MED-RT"), True),
        (("C2", "PAR", "C1", "parent_of", "MED-RT"), True),
        (("C1", "RN", "C2", "mapped_to", "MSH"), True),
        (("C2", "RB", "C1", "", "MSH"), True),
        (("C1", "RN", "C2", "", "NCI"), False),
    ],
)
def test_which_relations_are_links(site, link, is_below):
    release(site, link)
    index = site.index()
    assert (below(index, "C1"), below(index, "C2")) == (["C1", "C2"] if is_below else ["C1"], ["C2"])


def test_hierarchy_sources_replace_the_default_ones(site):
    release(site, ("C1", "CHD", "C2", "", "OMIM"), ("C1", "CHD", "C3", "isa", "NCI"))
    assert "links left out: not from --hierarchy-sources: 1" in site.build("META --hierarchy-sources omim")
    assert site.sh("conch-index site.conch --descendants C1").stdout == "C1\tgout C1\tproblem\nC2\tgout C2\tproblem\n"
    with pytest.raises(InputError, match="the sources with links are NCI, OMIM"):
        site.index(hierarchy_sources=frozenset(["MSH"]))


def test_a_link_that_two_sources_state_counts_once(site):
    release(site, ("C1", "CHD", "C2", "isa", "NCI"), ("C1", "CHD", "C2", "", "MSH"))
    hierarchy = site.index().hierarchy
    assert (hierarchy.children(0), hierarchy.parents(1)) == ([1], [0])


def test_not_under_leaves_a_branch_out(site):
    names = {"C1": "Diabetes", "C2": "Chronic diabetes", "C3": "Acute diabetes", "C4": "Gout"}
    links = [site.relation("C1", "CHD", child) for child in ("C2", "C3")]
    site.release([site.atom(*row) for row in names.items()], dict.fromkeys(names, "T047"), MRREL=links)
    site.index()
    note = "Has chronic diabetes. Has acute diabetes. Has gout."
    assert site.linked(note, "--not-under C1") == ["C4"]
    assert site.linked(note, "--under C1 --not-under C3") == ["C2"]
    refusal = site.sh.error("conch-link --index site.conch --not-under C9", status=2)
    assert "--not-under: no concept has the id or code C9" in refusal


def test_python_looks_concepts_up_and_compares_them(site):
    from conch_tools import Extractor

    release(site, ("C1", "CHD", "C2"), ("C2", "CHD", "C3"))
    extractor = Extractor(site.index().path)
    pairs = [("C3", "C1"), ("C1", "C1"), ("MESH:C3", "C2"), ("C1", "C3"), (None, "C1")]
    assert [extractor.is_a(*pair) for pair in pairs] == [True, True, True, False, False]
    assert [concept["parents"] for concept in extractor.find("Gout C2")] == [{"C1": "gout C1"}]
    assert extractor.find("asthma") == []
    with pytest.raises(UsageError, match="is_a: no concept has the id or code C9"):
        extractor.is_a("C1", "C9")
