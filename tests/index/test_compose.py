"""Vectors small enough to work out by hand."""

import json
from base64 import b64decode

import numpy as np
import pytest

SPAN = {"doc": "n", "start": 0, "end": 10, "text": "Chest pain", "left": ["far", "near"], "right": ["near", "zzz"]}


@pytest.fixture(scope="module")
def compose(module_sh):
    module_sh.write("tiny.vec", "4 2\nchest 4 0\npain 0 2\nnear 8 8\nfar 16 0\n")
    module_sh.write("terms.csv", "id,name\n1,chest pain\n")
    module_sh("conch-index terms.csv --vectors tiny.vec --out tiny.conch")

    def run(how, **changes):
        (span,) = module_sh.records(f"conch-compose --index tiny.conch --composition {how}", json.dumps(SPAN | changes))
        assert span["space"].endswith(f"/{how}")
        return np.frombuffer(b64decode(span["vector"]), "<f2").tolist()

    return run


def test_focus_is_the_mean_of_the_words(compose):
    assert compose("focus") == [2, 1]


def test_an_unknown_word_is_a_zero_vector(compose):
    assert compose("focus", text="chest zzzz") == [2, 0]


def test_context_weighs_a_word_by_its_distance(compose):
    # left: ((8, 8) + (16, 0) / 2) / 2 = (8, 4); right: ((8, 8) + 0) / 2 = (4, 4)
    assert compose("context") == [6, 4]


def test_full_is_the_mean_of_three_parts_and_an_empty_part_is_zero(compose):
    assert compose("full") == pytest.approx([14 / 3, 3], abs=0.002)
    assert compose("full", left=[]) == pytest.approx([2, 5 / 3], abs=0.002)


def test_the_expansion_is_composed_instead_of_the_text(compose):
    assert compose("focus", expansion="far") == [16, 0]


def test_context_is_refused_for_a_record_without_it(sh):
    record = '{"doc":"n","start":0,"end":4,"text":"pain"}'
    assert "needs context" in sh.error("conch-compose --composition full", record)


def test_a_sentence_without_a_mention_gets_a_vector_like_any_record(sh):
    records = sh.records("conch-chunk | conch-compose", "She came with her son. Denies chest pain.")
    assert [(record["text"], len(record["vector"])) for record in records] == [("", 344), ("chest pain", 344)]
