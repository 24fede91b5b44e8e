"""What conch-index reads. Every row here is invented."""

import gzip
import zipfile
from io import BytesIO

import pytest


def zipped(files):
    content = BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_a_release_is_read_however_it_was_shipped(sh, site):
    atoms = (site.atom("C1", "Asthma") + site.atom("C2", "Sjögren syndrome")).encode()
    types, cut = b"C1|T047|||||\nC2|T047|||||", atoms.index("ö".encode()) + 1
    parts = {
        "2099AB/META/MRCONSO.RRF.aa.gz": gzip.compress(atoms[:cut]),
        "2099AB/META/MRCONSO.RRF.ab.gz": gzip.compress(atoms[cut:]),
    }
    typed = {"2099AB/META/MRSTY.RRF.gz": gzip.compress(types)}
    for name, content in (parts | typed).items():
        sh.write(name, content)
    exported = {"2099AB/META/MRCONSO.RRF": atoms.replace(b"|\n", b"\r\n"), "2099AB/META/MRSTY.RRF": types}
    sh.write("meta.zip", zipped(exported))
    sh.write("full.zip", zipped({"x/2099ab-1-meta.nlm": zipped(parts), "x/2099ab-2-meta.nlm": zipped(typed)}))
    for source in ("2099AB/META", "2099AB", "meta.zip", "full.zip"):
        sh(f"LC_ALL=C conch-index {source} --vectors tiny.vec --out site.conch")
        assert site.info()["inputs"][0].endswith("2099AB")
        assert (site.find("C2")["name"], site.find("C2")["label"]) == ("Sjögren syndrome", "problem")


def test_a_missing_part_or_a_cut_off_zip_is_refused(sh, site):
    sh.write("META/MRCONSO.RRF.ab.gz", gzip.compress(site.atom("C1", "Asthma").encode()))
    assert "the part .aa is missing" in site.refusal()
    sh.write("cut.zip", zipped({"META/MRCONSO.RRF": site.atom("C1", "Asthma")})[:-30])
    assert "cut.zip: cut off" in site.refusal("cut.zip")


def test_an_archive_of_too_many_files_is_refused(sh, site):
    sh.write("many.zip", zipped(dict.fromkeys(map(str, range(100_001)), b"")))
    assert "over 100,000 files" in site.refusal("many.zip")


def test_rrf_has_no_quoting_and_only_lf_ends_a_row(site):
    names = ['"open quote', "null", "a\u2028b\x85c\rd"]
    site.release([site.atom("00123", name, code="007", preferred=not n) for n, name in enumerate(names)], {})
    assert 'without a semantic type, which get the label "concept": 1' in site.build()
    concept = site.find("00123")
    assert (concept["names"], concept["codes"], concept["label"]) == (names, ["MSH:007"], "concept")


def test_a_malformed_row_is_named_by_file_and_line(site):
    site.release([site.atom("C1", "Asthma"), "C2|ENG|Gout|\n"], {})
    assert "META/MRCONSO.RRF, line 2: not a row of 18 fields" in site.refusal()


def test_the_preferred_name_is_the_marked_one_or_else_the_best_ranked(site):
    atoms = [
        site.atom("C1", "Wheezy chest", preferred=False),
        site.atom("C1", "Asthma (disorder)"),
        site.atom("C2", "Old gout", suppress="O"),
        site.atom("C2", "Podagra", source="CHV", preferred=False),
        site.atom("C2", "Gout", source="NCI", preferred=False),
    ]
    site.release(atoms, {"C1": "T047", "C2": "T047"}, MRRANK=["0200|NCI|PT|N|\n", "0100|CHV|PT|N|\n"])
    assert "rows left out: suppressed: 1" in site.build()
    assert (site.find("C1")["name"], site.find("C2")["names"]) == ("Asthma", ["Gout", "Podagra"])
    site.build("META --suppressed")
    assert site.find("C2")["name"] == "Old gout"


def test_a_definition_is_in_the_language_of_its_atom(site):
    atoms = [site.atom("C1", "Fever", aui="A1"), site.atom("C1", "Koorts", "DUT", "MSHDUT", aui="A2")]
    definitions = ["C1|A1|||MSH|Too hot.|N||\n", "C1|A2|||MSHDUT|Te warm.|N||\n", "C1|A1|||MSH|Old.|O||\n"]
    site.release(atoms, {"C1": "T184"}, MRDEF=definitions)
    site.build()
    assert site.find("C1")["definitions"] == ["Too hot."]
    site.build("META --language dut")
    concept = site.find("C1")
    assert (concept["names"], concept["definitions"], concept["codes"]) == (
        ["Koorts"],
        ["Te warm."],
        ["MSH:1", "MSHDUT:1"],
    )
    assert "can be one of DUT, ENG" in site.refusal("META --language FRE")


def test_sources_select_concepts_and_name_sources_select_names(site):
    atoms = [
        site.atom("C1", "Asthma", source="SNOMEDCT_US", code="19"),
        site.atom("C1", "Wheezy chest", source="CHV", preferred=False),
        site.atom("C2", "Gout", source="CHV"),
    ]
    site.release(atoms, {"C1": "T047", "C2": "T184"})
    site.build("META --sources snomedct_us")
    assert (site.info()["concepts"], site.find("SNOMEDCT_US:19")["names"]) == (1, ["Asthma", "Wheezy chest"])
    site.build("META --name-sources CHV")
    assert (site.find("C1")["names"], site.find("C1")["codes"]) == (["Wheezy chest"], ["CHV:1"])
    assert "concepts left out: not of --types: 1" in site.build("META --types T184,CHEM")
    assert "the sources are CHV, SNOMEDCT_US" in site.refusal("META --sources SNOMED")


def test_a_label_map_takes_types_and_groups(sh, site):
    site.release([site.atom("C1", "Asthma"), site.atom("C2", "Fever")], {"C1": "T047", "C2": "T184"})
    sh.write("labels.csv", "type,label\nDISO,disease\nT184,symptom\n")
    site.build("META --label-map labels.csv")
    assert [site.find(cui)["label"] for cui in ("C1", "C2")] == ["disease", "symptom"]


def test_rxnorm_links_brands_and_products_to_their_ingredient(sh, site):
    rows = [("6809", "IN", "metformin"), ("15", "BN", "Glucophage"), ("86", "SCD", "metformin 500 MG Oral Tablet")]
    sh.write(
        "rrf/RXNCONSO.RRF", "".join(f"{n}|ENG||||||1||||RXNORM|{kind}|{n}|{name}||N||\n" for n, kind, name in rows)
    )
    links = [("6809", "RN", "15", "tradename_of"), ("86", "RO", "6809", "ingredient_of")]
    sh.write("rrf/RXNREL.RRF", "".join(site.relation(*link, source="RXNORM") for link in links))
    site.build("rrf")
    concept = site.find("RXNORM:6809")
    assert (concept["label"], list(concept["children"])) == ("treatment", ["15", "86"])


def test_under_follows_the_hierarchy_through_a_cycle_and_a_filtered_concept(site):
    names = {"C1": "Diabetes", "C2": "Hidden class", "C3": "Chronic diabetes", "C4": "Gout"}
    links = [("C1", "CHD", "C2"), ("C3", "PAR", "C2"), ("C3", "CHD", "C1", "isa"), ("C1", "RO", "C4", "co-occurs_with")]
    types = dict.fromkeys(names, "T047") | {"C2": "T170"}
    site.release([site.atom(*row) for row in names.items()], types, MRREL=[site.relation(*link) for link in links])
    site.build("META --types DISO")
    assert site.linked("Has chronic diabetes and gout.", "--under C1") == ["C3"]


def test_an_obo_file_a_table_and_a_release_make_one_index(sh, site):
    site.release([site.atom("C1", "Asthma")], {"C1": "T047"})
    sh.write("own.obo", '[Term]\nid: X:1\nname: gout\nsynonym: "podagra" EXACT []\nis_a: C1\nxref: ICD10CM:M10\n')
    sh.write("own.csv", "id,name\nC1,tight chest\n")
    site.build("META own.obo own.csv")
    assert site.find("tight chest")["names"] == ["Asthma", "tight chest"]
    assert (site.find("M10")["names"], site.find("M10")["parents"]) == (["gout", "podagra"], {"C1": "Asthma"})


@pytest.mark.parametrize(
    "table",
    [
        "id\tname\ttype\tcodes\n01\tGout\tT047\tICD:M10\n01\tPodagra\n",
        "\ufeffOur terms\r\n\r\nName;ID;Codes;Type\r\nGout;01;ICD:M10;t047\r\n;;;\r\nPodagra;01;;\r\n",
    ],
)
def test_a_table_as_people_save_it(sh, site, table):
    sh.write("terms.csv", table)
    site.build("terms.csv")
    concept = site.find("01")
    assert (concept["names"], concept["label"], concept["codes"]) == (["Gout", "Podagra"], "problem", ["ICD:M10"])


def test_without_types_rxnorms_dose_forms_and_excipients_have_no_label(sh, site):
    rows = [
        (1, "MTHSPL", "SU", "METFORMIN HCL"),
        (1, "RXNORM", "IN", "metformin"),
        (2, "RXNORM", "DF", "Pack"),
        (2, "RXNORM", "SY", "Packet"),
        (3, "MTHSPL", "SU", "CHICKEN"),
    ]
    sh.write(
        "rrf/RXNCONSO.RRF", "".join(f"{n}|ENG||||||1||||{by}|{kind}|{n}|{name}||N||\n" for n, by, kind, name in rows)
    )
    index = site.index("rrf")
    assert [index.with_id(cui).label for cui in "123"] == ["treatment", None, None]


def test_a_system_has_one_spelling_and_only_equivalent_references_count(sh, site):
    xrefs = [
        'SCTID:1 {source="DOID:9", source="MONDO:equivalentTo"}',
        "SNOMEDCT_US_2025_09_01:2",
        'SNOMEDCT_US:3 {source="MONDO:relatedTo"}',
        'MESH:4 {source="skos:broadMatch"}',
        "MESH:5",
    ]
    sh.write("own.obo", "[Term]\nid: X:1\nname: gout\n" + "".join(f"xref: {xref}\n" for xref in xrefs))
    sh.write("own.csv", "id,name,codes\nX:1,gout,LOINC:6|SNOMED CT:7|Local:8\n")
    index = site.index("own.obo", "own.csv")
    codes = ["LNC:6", "Local:8", "MSH:5", "SNOMEDCT_US:1", "SNOMEDCT_US:2", "SNOMEDCT_US:7", "X:1"]
    assert [concept.codes for concept in index.with_id_or_code("SCTID:2")] == [codes]


def test_only_chebis_related_synonyms_are_names(sh, site):
    synonyms = 'synonym: "aspirin" RELATED []\nsynonym: "C9H8O4" RELATED FORMULA []\n'
    sh.write("own.obo", f"[Term]\nid: CHEBI:1\nname: some acid\n{synonyms}\n[Term]\nid: X:1\nname: gout\n{synonyms}")
    index = site.index("own.obo")
    assert [index.names_of(index.concept(number)) for number in (0, 1)] == [["some acid", "aspirin"], ["gout"]]


def test_tags_are_dropped_and_a_bare_head_names_only_its_own_concept(site):
    names = [("C1", "Gout [VA Product]"), ("C1", "Podagra (clinical)"), ("C1", "Deficit"), ("C2", "Deficit")]
    site.release([site.atom(*row) for row in names], {"C1": "T047", "C2": "T033"})
    index = site.index()
    assert [index.names_of(index.concept(number)) for number in (0, 1)] == [["Gout", "Podagra"], ["Deficit"]]


def test_the_index_knows_which_names_a_site_listed(sh, site):
    site.release([site.atom("C1", "Asthma"), site.atom("C1", "GOUT"), site.atom("C2", "Fever")], {"C1": "T047"})
    sh.write("own.csv", "id,name\nC1,tight chest\nC1,Gout\n")
    assert site.index("META", "own.csv").site_names() == ["Gout", "tight chest"]
    assert site.index().site_names() == []


def test_substance_use_is_social_whatever_its_type_unless_there_is_a_label_map(sh, site):
    site.release([site.atom("C1", "Ex-smoker (finding)"), site.atom("C2", "Fever")], {"C1": "T033", "C2": "T033"})
    index = site.index()
    assert [index.with_id(cui).label for cui in ("C1", "C2")] == ["social", "problem"]
    sh.write("labels.csv", "type,label\nDISO,disease\n")
    site.build("META --label-map labels.csv")
    assert site.find("C1")["label"] == "disease"
