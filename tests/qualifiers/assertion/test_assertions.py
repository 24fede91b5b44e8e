"""Invented sentences with the mentions marked: `[problem|expected]`, or `[+treatment|expected]`."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.qualifiers.assertion import sentences, walk
from conch_tools.qualifiers.assertion.cues import CHOICE
from conch_tools.qualifiers.assertion.rules import load_rules
from conch_tools.qualifiers.assertion.stage import assert_spans
from conch_tools.qualifiers.assertion.table import ALL_EFFECTS, ASSERTIONS, BUNDLED, read_rules

RULES = load_rules(None)
MARK = re.compile(r"\[(\+?)([^|]+)\|([^]]+)\]")
SENTENCES = [
    # Scope
    "No [fever|absent],but [cough|present].",
    "No [rash|absent], mild [cough|present].",
    "No blood in [vomit|present].",
    "No [pain|absent] on walking or [swelling|absent].",
    "[Cough|present] (no [sputum|absent]) and [fever|present].",
    "Denies the following: [fever|absent], [chills|absent].",
    "Denies complications of [diabetes|present], including [neuropathy|absent].",
    "No problems with [+metformin|present].",
    "Denies [pain|absent], [diabetes|present] well controlled.",
    "No improvement in [cough|present] or [wheeze|present].",
    "No [change in hearing|absent] or [tinnitus|absent].",
    "Gram-negative [sepsis|present].",
    "He is [pain|absent]-free.",
    "[Fever|absent] and [chills|absent] were absent.",
    "[Haematuria|absent], now resolved.",
    "[Cough|present] has not resolved.",
    "She is not in [any distress|absent].",
    # Contractions
    "He doesn't take [+metformin|absent].",
    "They haven’t had [fever|absent].",
    "Didnt notice [a rash|absent].",
    "He hasn't stopped [+metformin|present].",
    # Answers and signs
    "[Rash|absent]: no, [cough|present]: yes",
    "[SOB|absent] - nil",
    "[SOB|absent] -, [cough|present] +, [fever|absent] -ve",
    "[Fever|absent] (-), [cough|present] (+)",
    "(-) [fever|absent], [chills|absent] (+) [cough|present]",
    "[Diabetes|present] - HbA1c: 52",
    "[Cough|present] - no [sputum|absent]",
    # Doubt and conditions
    "?[UTI|possible]",
    "DDx - [angina|possible], [reflux|possible]",
    "Possible [cystitis|possible], [diabetes|present].",
    "No [fracture|absent], possible [sprain|possible], [bruising|present].",
    "[Pneumonia|possible] cannot be excluded.",
    "[Chest pain|conditional] on exertion.",
    "Risks include [bleeding|hypothetical] and [infection|hypothetical].",
    # Other people
    "Her father has [diabetes|someone_else] and takes [+metformin|someone_else].",
    "[Asthma|someone_else] and [eczema|someone_else] in the patient's mother.",
    "Has [asthma|present] and father has [gout|someone_else].",
    "Lives with his wife and two sons, has [diabetes|present].",
    "Mother reports [fever|present].",
    "No family history of [diabetes|absent].",
    # Time and status
    "[Stroke|present historical] (history of)",
    "[Gout|present historical] (prior), [TB|present historical] (personal history of)",
    "[Seizures|present historical], history of",
    "h;o [asthma|present historical]",
    "h\\o [asthma|present historical]",
    "History of [stroke|present historical], now with [cough|present].",
    "Hx of [anxiety|present historical], on [+sertraline|present].",
    "A 2 day hx of [cough|present].",
    "[Weight loss|present] in the past 6 months.",
    "Previously on [+metformin|present historical stopped].",
    "[+Aspirin|present stopped] and [+warfarin|present stopped] were stopped.",
    "Stop [+naproxen|present stopped] and start [+omeprazole|present].",
    "[+Penicillin|present allergy] allergy.",
    "Not allergic to [+penicillin|absent].",
]


def span_of(sentence, start, end, label="problem", origin=0):
    place = {"doc": "n", "start": origin + start, "end": origin + end, "text": sentence[start:end]}
    return {**place, "sentence": sentence, "sentence_start": origin, "label": label}


def decided(spans):
    return [(s["assertion"], s["historical"], s["status"], s["cue"]) for s in assert_spans(spans, RULES)]


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize("marked", SENTENCES)
def test_the_marked_mentions_get_their_assertions(marked, case):
    sentence = case(MARK.sub(r"\2", marked))
    for mark in MARK.finditer(marked):
        start = len(MARK.sub(r"\2", marked[: mark.start()]))
        span = span_of(sentence, start, start + len(mark[2]), "treatment" if mark[1] else "problem")
        ((assertion, historical, status, _),) = decided([span])
        assert " ".join(filter(None, [assertion, historical and "historical", status])) == mark[3], mark[2]


def test_the_cue_is_quoted_as_written():
    assert decided([span_of("İ: NEGATIVE\n for gout", 17, 21)]) == [("absent", False, None, "NEGATIVE\n for")]


def test_a_cue_counts_inside_the_phrase_but_not_inside_the_term():
    before_term = {**span_of("possible gout", 0, 13), "term_start": 9, "term_end": 13}
    in_term = {**span_of("non-Hodgkin lymphoma", 0, 20), "term_start": 0, "term_end": 20}
    assert [found[0] for found in decided([before_term, in_term])] == ["possible", "present"]


WORDS = ["no", "NOT", "isn't", "mother", "hx", "of", "if", "off", "İ", "’", "gout", "-", "+", "?", ":", ",", "(", ")"]
WORDS += ["[ ]", "[x]", "\t", "|", "yes", "stopped", "change", "to", "quit", "2", "non", "°", "watch", "for", "."]


@st.composite
def spans(draw):
    pieces = st.tuples(st.sampled_from(WORDS) | st.text(max_size=3), st.sampled_from(["", " ", " ", "\r\n"]))
    sentence = "".join(map("".join, draw(st.lists(pieces, max_size=12))))
    start, end = sorted(draw(st.integers(0, len(sentence))) for _ in range(2))
    return sentence, start, end, draw(st.sampled_from(["problem", "treatment", "test", "social", None]))


@given(st.lists(spans(), max_size=4), st.integers(0, 10**6))
def test_a_record_is_decided_alone_wherever_its_sentence_lies(drawn, origin):
    together = decided([span_of(*fields, origin) for fields in drawn])
    assert together == [decided([span_of(*fields)])[0] for fields in drawn]
    for (sentence, *_), (assertion, _, _, cue) in zip(drawn, together, strict=True):
        assert assertion in ASSERTIONS
        assert cue in sentence if cue else assertion == "present"


def test_a_comma_in_another_note_does_not_undo_a_denial_under_a_lead_in():
    denied = {**span_of("no fracture", 3, 11), "lead_in": "Possible:"}
    assert decided([denied, span_of("gout, rash", 0, 4)])[0][0] == "absent"


def test_mentions_that_are_walked_in_several_parts_are_all_decided(monkeypatch):
    monkeypatch.setattr(sentences, "MAX_WALKED", 2)
    texts = ["gout: no", "if gout", "mother has gout", "gout is likely", "no gout"]
    found = decided([span_of(text, text.index("gout"), text.index("gout") + 4) for text in texts])
    assert [own[0] for own in found] == ["absent", "hypothetical", "someone_else", "possible", "absent"]


def without_short_cuts(made):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sentences, "decide_plain", lambda _, spans, *__: np.zeros(len(spans), bool))
        patch.setattr(walk, "passing", lambda *_: ALL_EFFECTS)
        return decided([span_of(*fields) for fields in made])


@given(st.lists(spans(), max_size=4))
def test_the_short_cuts_change_no_result(drawn):
    assert decided([span_of(*fields) for fields in drawn]) == without_short_cuts(drawn)


def test_the_short_cuts_change_no_result_beside_any_bundled_cue():
    rules = read_rules(BUNDLED)
    cues = {CHOICE.sub(lambda choice: choice[1].partition("|")[0], cue) for rule in rules for cue in rule.cues}
    cues = sorted(cue.replace("<n>", "2") for cue in cues)
    texts = [
        form.format(cue)
        for cue in cues
        for form in ("{} gout", "gout {}", "gout: {}.", "no rash {} gout", "{} no gout", "has no rash, gout {}")
    ]
    made = [(text, text.index("gout"), text.index("gout") + 4, own) for text in texts for own in ("problem", "drug")]
    assert decided([span_of(*fields) for fields in made]) == without_short_cuts(made)


@pytest.mark.parametrize(
    "sentence",
    [
        "Prior Lasix",
        "s/p Lasix",
        "Lasix in the past",
        "Was on Lasix until May",
        "Took Lasix in 2019",
        "Lasix made him dizzy",
    ],
)
def test_only_a_coded_drug_is_stopped_by_being_past(sentence):
    span = span_of(sentence, sentence.index("Lasix"), sentence.index("Lasix") + 5, "treatment")
    found = [decided([span | fields])[0][2] for fields in ({"code": "RXNORM:4603"}, {}, {"label": None})]
    assert found == ["stopped", None, None]


def test_a_past_tense_alone_stops_no_drug():
    assert decided([span_of("He was on Lasix at home", 10, 15, "drug")])[0][2] is None
