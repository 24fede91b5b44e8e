"""The batch, and its way to records and back. All notes are invented."""

import re

from hypothesis import given
from hypothesis import strategies as st

from conch_tools.schema import PAUSE
from conch_tools.storage.packed import key_hashes
from conch_tools.text import batch as batches
from conch_tools.text.batch import Spans, Tokenizer
from conch_tools.text.phrase_table import PhraseTable
from conch_tools.text.records import Mentions, add_neighbours, by_sentence, rebuild, span_records
from conch_tools.text.sentences import split_sentences
from conch_tools.text.tokens import Lexicon, tokens_of

NOTES = st.lists(st.sampled_from(["a", "b", "c", "E", "coli", ".", " ", " ", "\n", "İ", "\u3000"]), max_size=40).map(
    "".join
)
PHRASES = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(tuple), max_size=5, unique=True)


def batch_of(*notes, tokenizer=None):
    sentences = split_sentences({"id": str(n), "text": note} for n, note in enumerate(notes))
    return (tokenizer or Tokenizer()).batch(list(sentences))


@given(st.lists(NOTES, max_size=3))
def test_tokens_lie_at_their_offsets(notes):
    batch = batch_of(*notes)
    assert [batch.text[start:end] for start, end in zip(batch.starts, batch.ends, strict=True)] == batch.written()
    for sentence, part in zip(batch.sentences, batch.parts(), strict=True):
        assert "".join(batch.written()[part]) == "".join(sentence["text"].split())


def vowels_thrice(run):
    """A cut that can give no token, or more tokens than the run has characters."""
    return [(own.upper(), n, n + 1) for n, own in enumerate(run) if own in "aeiou"] * 3


@given(
    st.lists(st.text() | st.text("ab.é\ud800😀 \t\x1f\x85\u3000\ufeff\0")), st.sampled_from([tokens_of, vowels_thrice])
)
def test_a_lexicon_gives_the_tokens_of_each_run_and_cuts_it_once(texts, cut):
    asked = []
    lexicon = Lexicon(lambda run: asked.append(run) or cut(run))
    texts = [*texts, " ".join(f"a{n}" for n in range(600)), *texts]  # which makes the hash table grow
    for text in texts:
        numbers, starts, ends = lexicon.split(text)
        assert list(zip(lexicon.table(batches.as_written)[numbers], starts, ends, strict=True)) == [
            (token, run.start() + start, run.start() + end)
            for run in re.finditer(r"\S+", text)
            for token, start, end in cut(run[0])
        ]
    assert asked == list(dict.fromkeys(" ".join(texts).split()))


def test_a_genus_keeps_its_stop():
    assert batch_of("Grew E. coli. Takes vitamin D.").written() == "Grew E. coli . Takes vitamin D .".split()


def test_each_token_is_described_once_until_the_lexicon_is_full(monkeypatch):
    asked, tokenizer = [], Tokenizer()

    def describe(tokens):
        asked.extend(tokens)
        return key_hashes(tokens)

    for note in ("no gout", "no rash, no gout"):
        batch_of(note, tokenizer=tokenizer).per_token(describe)
    assert asked.count("gout") == 1
    monkeypatch.setattr(batches, "MAX_LEXICON", 3)
    assert batch_of("gout", tokenizer=tokenizer).per_token(describe).tolist() == key_hashes(["gout"]).tolist()
    assert asked.count("gout") == 2


@given(PHRASES, st.lists(st.lists(st.sampled_from("abc"), max_size=12).map(" ".join), max_size=3))
def test_a_phrase_table_finds_what_a_regular_expression_does(phrases, notes):
    batch = batch_of(*notes)
    matches = PhraseTable.of((own, n) for n, own in enumerate(phrases)).find(batch, batch.lexicon.table(key_hashes))
    pattern = "|".join(" ".join(own) for own in sorted(phrases, key=len, reverse=True)) or "none"
    first, stop, value = matches.apart()
    found = [
        (batch.starts[a], batch.ends[b - 1], " ".join(phrases[n])) for a, b, n in zip(first, stop, value, strict=True)
    ]
    assert found == [(*match.span(), match[0]) for match in re.finditer(pattern, batch.text)]


@given(PHRASES, st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=12), max_size=3))
def test_a_phrase_table_finds_every_match_inside_a_cell_and_the_longest_first(phrases, cells):
    batch = batch_of("\t".join(map(" ".join, cells)))
    matches = PhraseTable.of((own, n) for n, own in enumerate(phrases)).find(batch, batch.lexicon.table(key_hashes))
    tokens = [(token, n) for n, cell in enumerate(cells) for token in cell]
    assert list(zip(*matches, strict=True)) == [
        (first, stop, phrases.index(phrase))
        for first in range(len(tokens))
        for stop in range(len(tokens), first, -1)
        if (phrase := tuple(token for token, _ in tokens[first:stop])) in phrases
        and tokens[first][1] == tokens[stop - 1][1]
    ]


@given(st.lists(NOTES, max_size=3), st.data())
def test_records_give_back_their_sentences_mentions_whichever_are_taken_out(notes, drawn):
    batch = batch_of(*notes)
    spans = Spans.of_offsets(batch, batch.starts, batch.ends)
    spans = spans._replace(labels=["test"] * len(batch), confidence=[1.0] * len(batch))
    records = span_records(batch, spans)
    add_neighbours(Mentions(batch, spans, records))
    kept = [record for record in records if drawn.draw(st.booleans())]
    places = []
    for again in rebuild(kept, Tokenizer()):
        assert again.written() == kept
        for n, start in zip(again.spans.sentence, again.spans.start, strict=True):
            places.append((again.batch.sentences[n]["doc"], start + again.batch.shifts[n]))
    sentences = {(record["doc"], record["sentence_start"]) for record in kept}
    assert places == [(own["doc"], own["start"]) for own in records if (own["doc"], own["sentence_start"]) in sentences]


def test_a_pause_splits_no_sentence_that_is_waited_for():
    first = {"doc": "n", "start": 0, "end": 1, "sentence_start": 0}
    second = first | {"start": 2, "end": 3, "last": True}
    assert list(by_sentence([first, PAUSE, second, PAUSE], wait=True)) == [[], [first, second], []]
    assert list(by_sentence([first, PAUSE, second], wait=False)) == [[first], [], [second]]


@given(st.lists(st.text("ab. \n\t\xa0\u3000\ufeff\x1fé", max_size=30), max_size=3))
def test_a_record_counts_the_non_space_characters_before_it(notes):
    batch = batch_of(*notes)
    for record in span_records(batch, Spans.of_offsets(batch, batch.starts, batch.ends)):
        before = notes[int(record["doc"])][: record["start"]]
        assert record["nonspace_start"] == sum(not char.isspace() and char != "\ufeff" for char in before)
