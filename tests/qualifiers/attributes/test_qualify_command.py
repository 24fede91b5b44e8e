"""conch-qualify in the pipe, and with a site's words. All notes here are invented."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conch_tools.errors import InputError
from conch_tools.qualifiers.attributes.compiler import compile_tables
from conch_tools.qualifiers.attributes.stage import Qualifier, qualify_spans
from conch_tools.qualifiers.attributes.words import Symbols

NOTE = "Takes aspirin, metformin 500 mg daily.\n\nLab\t3/14/2024\t3/15/2024\nSodium\t134\t136\nPotassium\t3.1\t4.0\n"
PIECES = (
    "5 0.5 0 1,200 1/2 1/0 120/80 03/14/2024 2019 9999999999999999999999 ٣ ² ½ one half hundred mg mL units % L K hr "
    "day x q every twice prn p.o. tablets - / . , ( ) [ ] < + : to from of and a was left knee RLL stage IV mild "
    "March ago pack ppd mother negative İ ß é 😀 ft lb oz"
).split()


def test_a_filter_hands_no_dose_to_another_drug_and_the_pipe_gives_the_same_bytes(sh):
    sh.write("n.txt", NOTE)
    sh("conch-chunk n.txt | conch-compose | conch-link | conch-assert > asserted.jsonl")
    assert sh("conch-qualify asserted.jsonl").stdout == sh("conch-extract n.txt | tee found.jsonl").stdout
    (aspirin,) = sh.records("""grep '"text":"aspirin"' asserted.jsonl | conch-qualify""")
    assert aspirin["attributes"] == []
    assert "neighbours" not in aspirin
    _, metformin, sodium, _ = sh.records("cat found.jsonl")
    assert [own["text"] for own in metformin["attributes"]] == ["500 mg", "daily"]
    assert [(own["value"], own["date"]) for own in sodium["attributes"]] == [(134, "2024-03-14"), (136, "2024-03-15")]


def test_records_without_a_sentence_in_another_language_or_none(sh):
    span = {"doc": "n", "start": 5, "end": 19, "text": "left knee pain", "label": "problem"}
    english, dutch = sh.records("conch-qualify", f"{json.dumps(span)}\n{json.dumps(span | {'language': 'DUT'})}\n")
    assert [(own["kind"], own["start"]) for own in english["attributes"]] == [("site", 5), ("side", 5)]
    assert dutch["attributes"] == []
    assert sh("conch-qualify").stdout == ""
    assert "stdin, line 1" in sh.error("conch-qualify", '{"doc": "n"}')


def test_a_site_adds_its_units_and_words(sh, qualify):
    rows = ["Kind;Words;Value", "unit;Wood units;[wood'U]", "Frequency;M-F;5/7", "route;via Zport;enteral"]
    rows += ["site;snuffbox;LOCAL:7", "result;QNS;insufficient", "none;top;", "none;L;"]
    own = Qualifier(sh.write("words.csv", "\ufeff" + "\r\n".join(rows)))
    sentences = "{t PVR} 2.6 wood units", "{d Zorb} via zport M-F", "{p snuffbox pain}", "{t HIV} QNS", "{d Zorb} top"
    found = qualify(*sentences, "L {p weakness}", qualifier=own)
    assert [[list(attribute.values())[4:] for attribute in record["attributes"]] for record in found] == [
        [[2.6, "[wood'U]"]],
        [["enteral"], [0.7143, "/d"]],
        [["LOCAL:7"]],
        [["insufficient"]],
        [],
        [],
    ]
    record, *_ = sh.records("conch-extract --attribute-words words.csv", "Takes metformin 500 mg M-F.")
    assert record["attributes"][-1]["value"] == 0.7143


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("colour,red,", "unknown kind"),
        ("route,,oral", "is empty"),
        ("unit,zorps,", "UCUM"),
        ("frequency,often,1/0", "times a day"),
        ("side,port,larboard", "left, right or bilateral"),
    ],
)
def test_a_bad_row_is_named(sh, row, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        Qualifier(sh.write("words.csv", f"kind,words,value\n{row}\n"))


@pytest.fixture(scope="module")
def qualifier():
    return Qualifier()


@settings(max_examples=500)
@given(
    pieces=st.lists(
        st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", " ", " ", "", "\t", "\r\n"])), max_size=12
    ),
    places=st.lists(st.tuples(st.integers(0, 40), st.integers(1, 12)), max_size=2),
    role=st.sampled_from(["problem", "treatment", "test", "social", None]),
    offset=st.integers(0, 9),
)
def test_every_attribute_quotes_its_note(qualifier, pieces, places, role, offset):
    sentence = "Zorb " + "".join(word + space for word, space in pieces)
    note = "😀" * offset + sentence
    extents = sorted({(0, 4), *((start, start + size) for start, size in places if start + size <= len(sentence))})
    shared = {"doc": "n", "label": role, "sentence": sentence, "sentence_start": offset, "assertion": "someone_else"}
    spans = [{"start": offset + a, "end": offset + b, "text": sentence[a:b], **shared} for a, b in extents]
    for record in qualify_spans(spans, qualifier):
        attributes = record["attributes"]
        assert all(note[own["start"] : own["end"]] == own["text"] == own["text"].strip() != "" for own in attributes)
        assert [own["start"] for own in attributes] == sorted(own["start"] for own in attributes)
        json.dumps(attributes, allow_nan=False)


def test_a_site_may_switch_off_the_only_word_of_a_class(sh):
    sh.write("words.csv", "kind,words,value\nnone,per,\n")
    (found,) = sh.records("conch-extract --attribute-words words.csv", "Takes metformin 500 mg.")
    assert [attribute["text"] for attribute in found["attributes"]] == ["500 mg"]


def test_every_class_that_the_bundled_tables_name_has_a_word(monkeypatch):
    mask, empty = Symbols._mask, set()

    def checked(symbols, union):
        empty.update(name for name in union.split("|") if not mask(symbols, name).any())
        return mask(symbols, union)

    monkeypatch.setattr(Symbols, "_mask", checked)
    compile_tables()
    assert not empty
