"""What an annotation format can hold comes back from it. All notes here are invented."""

import warnings
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.formats.annotated import annotated_notes, write_folder, write_text
from conch_tools.formats.gold import read_gold
from conch_tools.formats.layout import SpanFormat
from conch_tools.formats.mentions import GoldNote, Mention, trimmed
from conch_tools.text.spacing import nonspace_length, without_space

PIECES = [
    "chest",
    "Pain",
    "0.5mg",
    "b.i.d.",
    "İ",
    "痛",
    "#",
    "|",
    '"',
    "||",
    "O",
    ".",
    ":",
    " ",
    " ",
    "\n",
    "\r\n",
    "\t",
]
ASSERTIONS = ["present", "absent", "possible", "conditional", "hypothetical", "someone_else"]


@st.composite
def note(draw, name):
    text = "x" + "".join(draw(st.lists(st.sampled_from(PIECES), max_size=25)))
    cuts = sorted(draw(st.sets(st.integers(0, len(text)), max_size=8)))
    labels, cuis = st.sampled_from(["problem", "lab-test"]), st.sampled_from([(), ("C0018099",), ("MESH:D1", "17")])
    mentions = [
        trimmed(Mention(start, end, draw(labels), draw(cuis), draw(st.sampled_from(ASSERTIONS))), text)
        for start, end in pairwise(cuts)
        if text[start:end].strip() and draw(st.booleans())
    ]
    return GoldNote(name, text, mentions)


NOTES = st.tuples(note("007"), note("b.2"))


def through(notes, form):
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="error"):
        path = Path(folder, "out")
        if form in ("brat", "i2b2"):
            write_folder(annotated_notes(notes), SpanFormat(form), path)
        else:
            with path.open("wb") as file:
                write_text(annotated_notes(notes), SpanFormat(form), file)
        return read_gold(path)


def unspaced(note, **changes):
    def count(offset):
        return nonspace_length(note.text[:offset])

    mentions = [own._replace(start=count(own.start), end=count(own.end), **changes) for own in note.mentions]
    return note.id, without_space(note.text), mentions


@given(NOTES)
def test_brat_keeps_everything(notes):
    assert through(notes, "brat") == list(notes)


@given(NOTES)
def test_bio_keeps_boundaries_and_labels(notes):
    assert list(map(unspaced, through(notes, "bio"))) == [unspaced(own, cuis=(), assertion=None) for own in notes]


@given(NOTES)
def test_i2b2_keeps_assertions_too_and_its_own_files_exactly(notes):
    once = through(notes, "i2b2")
    assert list(map(unspaced, once)) == [unspaced(own, cuis=()) for own in notes]
    assert through(once, "i2b2") == once


@given(NOTES)
def test_pubtator_keeps_offsets_and_concepts(notes):
    for wanted, back in zip(notes, through(notes, "pubtator"), strict=True):
        assert back.mentions == [mention._replace(assertion=None) for mention in wanted.mentions]
        assert back.text.split() == wanted.text.split()


@pytest.mark.parametrize("form", ["bio", "brat", "i2b2", "pubtator"])
def test_the_pipes_spans_come_back_at_their_offsets(examples, form):
    found = examples.records("conch-extract notes | tee found.jsonl")
    examples(f"conch-convert found.jsonl --notes notes --to {form} --out converted")
    back = examples.records(f"conch-convert converted --from {form} --notes notes --to jsonl")
    fields = ["doc", "start", "end", "text", "nonspace_start", "label"]
    fields += {"bio": [], "brat": ["cui", "assertion"], "i2b2": ["assertion"], "pubtator": ["cui"]}[form]
    assert [[span[field] for field in fields] for span in back] == [[span[field] for field in fields] for span in found]


def test_overlaps_that_a_format_cannot_hold_are_counted(sh):
    sh.write("n.txt", "Has shortness of breath.")
    span = '{"doc":"n","start":%d,"end":%d,"text":"%s"}\n'
    given = span % (4, 13, "shortness") + span % (4, 23, "shortness of breath") + span % (17, 23, "breath")
    done = sh("conch-convert --to bio --notes n.txt", given)
    assert "shortness\tB\nof\tI\nbreath\tI\n" in done.stdout
    assert "overlaps another (2 in all)" in done.stderr


def test_an_id_cannot_lead_out_of_the_folder_and_nothing_is_replaced(sh):
    sh.write("in/notes.csv", "id,text\n../escaped,Gout.\n/tmp/root,Rash.\n")
    convert = "conch-convert --notes in/notes.csv --to brat --out in/out"
    assert "no safe file name (2 in all)" in sh(convert).stderr
    assert sorted(path.parent.name for path in sh.folder.rglob("*.ann")) == ["out", "out"]
    assert "already there" in sh.error(convert)


def test_spans_of_other_notes_are_refused(sh):
    sh.write("n.txt", "Has rash.")
    span = '{"doc":"%s","start":4,"end":8,"text":"gout"}'
    assert "text differs" in sh.error("conch-convert --to bio --notes n.txt", span % "n")
    assert "doc m: no note has this id" in sh.error("conch-convert --to brat --notes n.txt --out out", span % "m")
    assert [path.name for path in sh.folder.iterdir()] == ["n.txt"]
    assert "--notes" in sh.error("conch-convert --to bio", span % "n", status=2)


def test_a_brat_reference_has_the_concepts_name_or_else_the_mentions_text(sh):
    sh.write("n.txt", "Has gout.")
    span = '{"doc":"n","start":%d,"end":%d,"text":"%s","cui":"%s","name":%s}\n'
    given = span % (0, 3, "Has", "X:1", "null") + span % (4, 8, "gout", "X:2", '"Gouty\\narthritis"')
    lines = sh("conch-convert --to brat --notes n.txt --out out && grep ^N out/n.ann", given).stdout.splitlines()
    assert [line.split("\t")[2] for line in lines] == ["Has", "Gouty arthritis"]
