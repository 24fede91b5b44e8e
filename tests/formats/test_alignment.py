import pytest
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.errors import InputError
from conch_tools.evaluation.scores import score
from conch_tools.formats import alignment
from conch_tools.formats.alignment import GoldPlacer, align
from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.text.spacing import nonspace_length

GAPS = st.sampled_from(["", "", " ", "\n", "\r\n", "\t ", "\u00a0", "\ufeff", "\x1e"])


def record(doc, text, start, end):
    span = {"doc": doc, "start": start, "end": end, "text": text[start:end], "label": "x"}
    return {**span, "nonspace_start": nonspace_length(text[:start])}


@st.composite
def respaced_notes(draw):
    """Gold notes, and the same notes spaced another way. Each begins with a mention that no other has."""
    both = [], []
    for number in range(draw(st.integers(1, 4))):
        characters = str(number) + draw(st.text("abİµ😀.", max_size=10))
        places = st.integers(0, len(characters) - 1)
        extents = sorted({(0, 0), *(tuple(sorted(pair)) for pair in draw(st.lists(st.tuples(places, places))))})
        for notes in both:
            text, offsets = "", []
            for character in characters:
                text += draw(GAPS) + character
                offsets.append(len(text) - 1)
            mentions = [Mention(offsets[first], offsets[last] + 1, "x") for first, last in extents]
            notes.append(GoldNote(f"n{number}", text + draw(GAPS), mentions, verbatim=False))
    return both


def joined(notes):
    text, mentions = "", []
    for note in notes:
        mentions += [Mention(len(text) + start, len(text) + end, "x") for start, end, *_ in note.mentions]
        text += note.text + "\n"
    return GoldNote(None, text, mentions, verbatim=False)


@given(respaced_notes(), st.sampled_from(["ids", "order", "cat", "unmarked gold"]))
def test_spacing_never_matters(both, how):
    gold, notes = both
    if how == "order":
        gold = [note._replace(id=None) for note in gold]
    elif how == "cat":
        notes = [joined(notes)._replace(id="stdin")]
    elif how == "unmarked gold":
        gold = [joined(gold)]
    records = [record(note.id, note.text, start, end) for note in notes for start, end, *_ in note.mentions]
    assert score(gold, records).exact.micro.f1 == 1
    placer = GoldPlacer(gold)
    assert [placer.mentions(note.id, note.text) for note in notes] == [note.mentions for note in notes]


def unnamed(*texts):
    return [GoldNote(None, text, [], verbatim=False) for text in texts]


def test_notes_without_spans_are_skipped():
    records = [record("a", "Gout.", 0, 4), record("c", "A rash.", 2, 6)]
    assert [len(spans) for spans in align(unnamed("Gout .", "Well .", "A rash ."), records)] == [1, 0, 1]


def test_the_sentence_tells_similar_notes_apart():
    span = {**record("b", "Pain: yes", 0, 4), "sentence": "Pain: yes", "sentence_start": 0}
    assert [len(spans) for spans in align(unnamed("Pain : no", "Pain : yes"), [span])] == [0, 1]


def test_a_span_that_runs_into_the_next_note_is_not_exact():
    gold = [GoldNote("a", "gout", [Mention(0, 4, "x")]), GoldNote("b", "flare", [])]
    scores = score(gold, [record("stdin", "gout flare", 0, 10)])
    assert (scores.exact.micro.right, scores.overlap.micro.right) == (0, 1)


@pytest.mark.parametrize("doc", ["n", "stdin"])
def test_the_placer_refuses_another_text(doc):
    with pytest.raises(InputError, match=f"doc {doc}, offset 4: the text differs"):
        GoldPlacer([GoldNote("n", "No rash", [])]).mentions(doc, "No  gout")


def test_the_placer_accepts_an_empty_note():
    assert GoldPlacer([GoldNote("n", "Rash", [Mention(0, 4, "x")])]).mentions("other", "\n") == []


def test_the_search_for_notes_without_ids_is_linear(monkeypatch):
    def places_tried(count):
        tried = []
        monkeypatch.setattr(alignment, "_onwards", lambda *given: (tried.append(0) or own for own in onwards(*given)))
        gold = [GoldNote(None, "has gout", [], False)] * count
        sentence = "Has gout"  # which differs from the gold's
        span = {"start": 4, "end": 8, "text": "gout", "nonspace_start": 3, "sentence": sentence, "sentence_start": 0}
        assert all(align(gold, [span | {"doc": str(n)} for n in range(count)]))
        return len(tried)

    onwards = alignment._onwards
    assert places_tried(1000) < 6 * places_tried(200)
