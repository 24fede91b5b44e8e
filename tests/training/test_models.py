"""Tiny models, which must learn. All notes and names here are invented."""

import random

import pytest

from conch_tools.index.vectors.words import WordVectors
from conch_tools.storage.matrices import unit
from conch_tools.training.treebanks import read_treebanks

PROBLEMS = ["asthma", "gout", "eczema", "migraine", "anemia", "colitis"]
DRUGS = ["aspirin", "insulin", "heparin", "digoxin", "codeine", "lithium"]


@pytest.fixture(scope="module")
def site(module_sh):
    rng = random.Random(0)
    frames = [("He suffers from {} again. ", PROBLEMS), ("She was given {} twice. ", DRUGS)] * 100
    notes = ("".join(frame.format(rng.choice(names)) for _ in range(20)) for frame, names in frames)
    module_sh.write("notes.csv", "text\n" + "\n".join(notes))
    module_sh("conch-train vectors notes.csv --dimensions 16 --epochs 30 --out site.vectors")
    return module_sh


def cosine(path, first, second):
    rows = unit(WordVectors.load(path).means([first.split(), second.split()]))
    return rows[0] @ rows[1]


def test_words_that_are_used_alike_are_near_and_a_misspelling_has_a_vector(site):
    path = site.folder / "site.vectors"
    assert cosine(path, "asthma", "gout") > cosine(path, "asthma", "heparin") + 0.3
    assert cosine(path, "migraines", "migraine") > cosine(path, "migraines", "heparin") + 0.3


def test_a_seed_gives_the_same_vectors(site):
    site("PYTHONHASHSEED=3 conch-train vectors notes.csv --dimensions 16 --epochs 30 --out again.vectors")
    assert (site.folder / "again.vectors").read_bytes() == (site.folder / "site.vectors").read_bytes()


def test_tuning_brings_synonyms_together(site):
    pairs = list(zip(PROBLEMS, DRUGS, strict=True))
    site.write("pairs.csv", "id,name,type\n" + "".join(f"{pair[0]},{name},T047\n" for pair in pairs for name in pair))
    site("conch-train vectors --vectors site.vectors --synonyms pairs.csv --steps 300 --out tuned.vectors")

    def paired(name):
        return [max(DRUGS, key=lambda drug: cosine(site.folder / name, drug, problem)) for problem in PROBLEMS]

    assert paired("site.vectors") != DRUGS
    assert paired("tuned.vectors") == DRUGS


def test_the_labeller_tells_a_names_senses_apart_by_context(site):
    rows = [f"{name},{name},{kind}\n" for names, kind in ((PROBLEMS, "T047"), (DRUGS, "T121")) for name in names]
    site.write("terms.csv", "id,name,type\nP,zorbax,T047\nD,zorbax,T121\n" + "".join(rows))
    site("conch-index terms.csv --vectors site.vectors --out site.conch")
    site("conch-train labeller notes.csv --index site.conch --out site.labeller")
    note = "He suffers from zorbax again. She was given zorbax twice."

    def senses(flags):
        found = site.records(f"conch-extract --index site.conch {flags}", note)
        return [(span["cui"], span["label"]) for span in found if "zorbax" in span["text"]]

    assert senses("--chunker bundled") == [("D", "treatment")] * 2
    assert senses("--labeller site.labeller") == [("P", "problem"), ("D", "treatment")]
    assert "other word vectors" in site.error("conch-extract --labeller site.labeller")


def test_penn_trees_and_genia_xml_give_the_same_tags(sh):
    sh.write("a.tree", "( (S (NP (DT A) (JJ (NN dose) (HYPH -) (VBN related)) (NN rash)) (-NONE- *) (. .)))\n")
    tokens = [("A", "DT"), ("dose-related", "JJ"), ("rash", "NN"), (".", "PERIOD")]
    sh.write("b.xml", "<a><sentence>" + "".join(f'<tok cat="{t}">{w}</tok>' for w, t in tokens) + "</sentence></a>")
    penn, genia = read_treebanks([sh.folder / "a.tree", sh.folder / "b.xml"])
    assert penn == genia == [*tokens[:3], (".", ".")]


def test_too_little_text_and_a_missing_folder_are_refused(sh):
    assert "give more notes" in sh.error("conch-train vectors --out x.vectors", "One note.")
    assert "cannot write there" in sh.error("conch-train vectors --out absent/x.vectors", "One note.")


def test_the_papers_preset_drops_mimics_markers(sh):
    sh("conch-train vectors --preset paper --dimensions 4 --out v", "Seen by [**Last Name 12**] for gout. " * 9)
    vectors = WordVectors.load(sh.folder / "v")
    assert (sorted(vectors.words.strings()), len(vectors.buckets)) == ([".", "by", "for", "gout", "seen"], 0)
