"""A sentence's mentions are qualified from that sentence alone, whatever lies beside it in the batch."""

import pytest

from conch_tools.qualifiers.assertion.rules import load_rules
from conch_tools.qualifiers.assertion.stage import assert_mentions
from conch_tools.qualifiers.attributes.stage import Qualifier
from conch_tools.text.batch import Spans, Tokenizer
from conch_tools.text.records import Mentions, span_records

# The other sentence, the sentence with its one mention in braces, the mention's label, and the sentence's fields.
CASES = [
    ("Seen today", "{tenofovir}   years   -", "treatment", {"columns": ["Drug", "Since", "Stopped"]}),
    ("Fever [ ] Yes [x] No", "[x] {Cough}", "problem", {}),
    ("Was on it", "{tenofovir}   May", "treatment", {"columns": ["Drug", "Stopped"]}),
    ("Change it", "{tenofovir}   2019", "treatment", {"columns": ["Drug", "Stopped"]}),
    ("Held", "{tenofovir}   2019", "treatment", {"columns": ["Drug", "Stopped"], "section": "procedure"}),
    ("Past history", "of {gout}: no", "problem", {}),
    ("Given", " if worse, {heparin}", "treatment", {}),
    ("Bed 12", ".5 mg {Xanax}", "treatment", {}),
]


@pytest.fixture(scope="module")
def qualified():
    rules, qualifier = load_rules(None), Qualifier()

    def qualified(texts, own, label, fields, with_mentions):
        """The record of the mention in `texts[own]`. Each other sentence begins with a mention, or has none."""
        plain = [text.replace("{", "").replace("}", "") for text in texts]
        sentences = [{"doc": "n", "start": 0, "end": len(text), "text": text} for text in plain]
        sentences[own] |= fields
        batch = Tokenizer().batch(sentences)
        places = dict.fromkeys(range(len(texts)) if with_mentions else (), (0, 1))
        places[own] = texts[own].index("{"), texts[own].index("}") - 1
        starts, ends = zip(*(batch.offsets[n] + place for n, place in places.items()), strict=True)
        spans = Spans.of_offsets(batch, starts, ends)._replace(labels=[label] * len(places))
        records = span_records(batch, spans)
        record = records[list(places).index(own)]
        list(qualifier.qualify(assert_mentions(Mentions(batch, spans, records), rules)))
        return record

    return qualified


@pytest.mark.parametrize("with_mentions", [False, True])
@pytest.mark.parametrize(("other", "marked", "label", "fields"), CASES)
def test_the_sentences_around_change_nothing(qualified, other, marked, label, fields, with_mentions):
    alone = qualified([marked], 0, label, fields, with_mentions)
    assert qualified([other, marked, other, other], 1, label, fields, with_mentions) == alone


def test_the_cases_are_decided_by_their_own_sentences(qualified):
    found = [qualified([marked], 0, label, fields, False) for _, marked, label, fields in CASES]
    assert [n for n, record in enumerate(found) if record["status"] == "stopped"] == [2, 3, 4]
    assert [record["assertion"] for record in found[-3:]] == ["present", "hypothetical", "present"]
    assert [attribute["text"] for attribute in found[-1]["attributes"]] == [".5 mg"]
