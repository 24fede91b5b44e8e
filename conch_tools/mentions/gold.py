"""Gold mentions as the candidates, which measures the later stages apart from the chunker."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.mentions.spans import add_expansion
from conch_tools.mentions.stage import Chunker
from conch_tools.schema import Sentence, Span
from conch_tools.text.abbreviations import Abbreviation, Abbreviations
from conch_tools.text.casing import is_shouted
from conch_tools.text.sentences import token_texts, tokenize
from conch_tools.text.spacing import nonspace_length
from conch_tools.text.terms import head_word
from conch_tools.text.tokens import TOKEN


def gold_spans(notes: Iterable[GoldNote], chunker: Chunker) -> Iterator[Span]:
    """A record for each mention. The whole note is at hand, so a definition also serves the text before it."""
    abbreviations = chunker.abbreviations()
    for note in notes:
        sentences = list(tokenize([{"id": note.id or "", "text": note.text}]))
        abbreviations.start_note()
        for sentence in sentences:
            abbreviations.learn(sentence["text"])
        yield from _note_spans(note, sentences, abbreviations, chunker.window)


def _note_spans(
    note: GoldNote, sentences: Sequence[Sentence], abbreviations: Abbreviations, window: int
) -> Iterator[Span]:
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
        add_expansion(span, _abbreviations_in(span, abbreviations))
        _add_gold(span, mention)
        yield span


def _abbreviations_in(span: Span, abbreviations: Abbreviations) -> dict[tuple[int, int], Abbreviation]:
    matches = list(TOKEN.finditer(span["text"]))
    tokens = [match[0] for match in matches]
    found = abbreviations.find(tokens, list(map(str.lower, tokens)), is_shouted(span["sentence"]))
    return {(span["start"] + matches[n].start(), span["start"] + matches[n].end()): entry for n, entry in found.items()}


def _add_gold(span: Span, mention: Mention) -> None:
    span["gold_label"], span["gold_cui"] = mention.label, list(mention.cuis)
    if mention.assertion:
        span["gold_assertion"] = mention.assertion
