"""The finder's corpus, and the varied copies that are made of it."""

import json
import re
from itertools import pairwise

from conch_tools.schema import ROLES
from conch_tools.training.finder.dataset import examples_of
from recipes.finder.augmentation import Augmenter
from recipes.finder.corpus import CORPUS, invented_lines, invented_notes, unmarked

NAMES = {"drug": ["aspirin", "Lasix"], "therapy": ["dialysis"], "disorder": ["gout"], "test": ["ECG"], "site": ["knee"]}


def test_every_mark_of_the_invented_text_is_well_formed():
    for note in invented_notes() + invented_lines():
        assert not re.search("[{}]", note.text), note.id
        assert all(own.label in ROLES and note.text[own.start : own.end].strip() for own in note.mentions), note.id


def test_corrected_passages_hold_ordered_offsets_and_no_text():
    rows = [json.loads(line) for path in CORPUS.glob("*/*.jsonl") for line in path.read_text().splitlines()]
    assert len(rows) > 1000
    for row in rows:
        assert row.keys() == {"source", "id", "start", "end", "mentions"}
        offsets = [row["start"], *(offset for mention in row["mentions"] for offset in mention[:2]), row["end"]]
        assert all(first <= second for first, second in pairwise(offsets))


def test_varied_copies_keep_each_label_on_its_words():
    note = unmarked("n", "No {chest pain|problem absent}, {gout|problem}; on {aspirin|treatment} today.")
    examples = list(examples_of(note))
    varied = list(Augmenter(examples, NAMES, seed=0).varied(examples * 300))
    texts = {(own.sentence["text"][start:end], label) for own in varied for start, end, label in own.mentions}
    assert {("lasix", "treatment"), ("CHEST PAIN", "problem"), ("CP", "problem")} <= texts
    for text, label in texts:
        assert re.fullmatch(r"(?i)gout|cp|chest\spain" if label == "problem" else r"(?i)lasix|a[aspirin]+", text)
