"""Gold mentions as the candidates, which measures the later stages apart from the chunker."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.mentions.stage import Chunker
from conch_tools.schema import Sentence, Span
from conch_tools.text.abbreviations import Abbreviations, Definitions
from conch_tools.text.batch import Abbreviation
from conch_tools.text.casing import is_shouted
from conch_tools.text.phrases import head_word
from conch_tools.text.records import add_expansion
from conch_tools.text.sentences import token_texts, tokenize
from conch_tools.text.spacing import nonspace_length
from conch_tools.text.tokens import TOKEN

_LAYOUT = ("lead_in", "columns", "preceding")


def gold_spans(notes: Iterable[GoldNote], chunker: Chunker) -> Iterator[Span]:
    """A record for each mention. The whole note is at hand, so a definition also serves the text before it."""
    for note in notes:
        sentences = list(tokenize([{"id": note.id or "", "text": note.text}], chunker.headings))
        defined = Definitions()
        for sentence in sentences:
            defined.learn(sentence["text"])
        yield from _note_spans(note, sentences, defined, chunker)


def _note_spans(
    note: GoldNote, sentences: Sequence[Sentence], defined: Definitions, chunker: Chunker
) -> Iterator[Span]:
    window = chunker.window
    tokens = [token.lower() for sentence in sentences for token in token_texts(sentence)]
    starts = [start for sentence in sentences for start, _ in sentence["tokens"]]
    ends = [end for sentence in sentences for _, end in sentence["tokens"]]
    for mention in note.mentions:
        start, end = mention.start, mention.end
        first = sentences[bisect_right(sentences, start, key=lambda sentence: sentence["start"]) - 1]
        last = sentences[bisect_left(sentences, end, key=lambda sentence: sentence["end"])]
        before, after = bisect_right(ends, start), bisect_left(starts, end)
        span: Span = {
            "doc": first["doc"],
            "start": start,
            "end": end,
            "text": note.text[start:end],
            "nonspace_start": first["nonspace_start"] + nonspace_length(note.text[first["start"] : start]),
            "head": head_word(note.text[start:end]),
            "left": tokens[max(before - window, 0) : before],
            "right": tokens[after : after + window],
            "sentence": note.text[first["start"] : last["end"]],
            "sentence_start": first["start"],
            "section": first["section"],
        }
        if first is last:
            span.update(cast("Span", {field: first.get(field) for field in _LAYOUT if field in first}))
        add_expansion(span, _abbreviations_in(span, defined, chunker.abbreviations))
        _add_gold(span, mention)
        yield span


def _abbreviations_in(
    span: Span, defined: Definitions, lists: Abbreviations
) -> Iterator[tuple[int, int, Abbreviation]]:
    for token in TOKEN.finditer(span["text"]):
        if entry := defined.find(token[0]) or lists.listed(token[0], is_shouted(span["sentence"])):
            yield span["start"] + token.start(), span["start"] + token.end(), entry


def _add_gold(span: Span, mention: Mention) -> None:
    span["gold_label"], span["gold_cui"] = mention.label, list(mention.cuis)
    if mention.assertion:
        span["gold_assertion"] = mention.assertion
