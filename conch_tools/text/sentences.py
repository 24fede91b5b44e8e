"""The tokenize stage: notes to sentences, in memory that does not grow with a note."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from conch_tools.schema import PAUSE, Note, Sentence
from conch_tools.text.batch import Tokenizer
from conch_tools.text.boundaries import LOOKAHEAD, MAX_SENTENCE, sentence_end
from conch_tools.text.sections import SUBHEADING, closes_section, ends_section, heading_at
from conch_tools.text.spacing import nonspace_length

_SPACE = re.compile(r"[\s\ufeff]*")
_WHOLE_LINE = re.compile(r"\S[^\n]*\n")


def split_sentences(notes: Iterable[Note | Sentence]) -> Iterator[Sentence]:
    """Split notes into sentences, however they are cut into pieces. Sentences pass unchanged."""
    splitter = None
    for record in notes:
        if record is PAUSE or "tokens" in record:
            yield cast("Sentence", record)
            continue
        note = cast("Note", record)
        splitter = splitter or _Splitter(note)
        yield from splitter.feed(note["text"], final=not note.get("continued"))
        if not note.get("continued"):
            splitter = None


def tokenize(notes: Iterable[Note | Sentence]) -> Iterator[Sentence]:
    """Sentences with their `tokens`, for what does not work on batches."""
    for batch in Tokenizer().batches(split_sentences(notes)):
        yield from batch.with_tokens()
        if batch.paused:
            yield PAUSE


def token_texts(sentence: Sentence) -> list[str]:
    text, offset = sentence["text"], sentence["start"]
    return [text[start - offset : end - offset] for start, end in sentence["tokens"]]


def note_starts(sentences: Sequence[Sentence], previous: Sentence | None) -> list[int]:
    """The positions of the sentences that begin a note. `previous` is the one before the first."""
    return [
        n
        for n, (before, own) in enumerate(zip([previous, *sentences], sentences, strict=False))
        if not before or "last" in before or before["doc"] != own["doc"] or before["end"] > own["start"]
    ]


def whole_notes(records: Iterable[Note | Sentence]) -> Iterator[Note]:
    """Notes in one piece each. One that comes as sentences gets line breaks between them."""
    pieces: list[str] = []
    end = 0
    for record in records:
        if record is PAUSE:
            continue
        if "tokens" in record:
            sentence = cast("Sentence", record)
            pieces += "\n" * (sentence["start"] - (end if pieces else 0)), sentence["text"]
            end = sentence["end"]
            record = {"id": sentence["doc"], "text": "", "continued": "last" not in sentence}
        pieces.append(record["text"])
        if not record.get("continued"):
            yield cast("Note", {**record, "text": "".join(pieces)})
            pieces = []


class _Splitter:
    """What is known of one note so far."""

    def __init__(self, note: Note) -> None:
        self.doc, self.meta = note["id"], note.get("meta")
        self.unread = ""
        self.offset = self.nonspace = self.column = 0  # all at the start of `unread`
        self.newlines = 2  # since the last sentence
        self.section: str | None = None
        self.held: Sentence | None = None  # until it is known whether it is the last

    def feed(self, piece: str, final: bool) -> Iterator[Sentence]:
        text, position = self.unread + piece, 0
        while (position := self._skip_space(text, position)) < len(text):
            if self.held:
                yield self.held
                self.held = None
            heading = heading_at(text, position, self.newlines)
            end = heading.end if heading else sentence_end(text, position, self.column)
            if not (final or len(text) > position + MAX_SENTENCE + LOOKAHEAD or _WHOLE_LINE.search(text, end)):
                break
            if heading and heading.section != SUBHEADING:
                self.section = heading.section
            elif not heading and self.newlines and ends_section(text, position, self.newlines):
                self.section = None
            self.held = self._sentence(text, position, end, heading is not None)
            position += len(self.held["text"])
            if closes_section(self.section, self.held["text"]):
                self.section = None
        self.unread, self.offset = text[position:], self.offset + position
        if final and self.held:
            self.held["last"] = True
            yield self.held

    def _skip_space(self, text: str, position: int) -> int:
        match = _SPACE.match(text, position)
        assert match
        self.newlines += match[0].count("\n")
        self._pass_over(match[0])
        return match.end()

    def _pass_over(self, text: str) -> None:
        newline = text.rfind("\n")
        self.column = self.column + len(text) if newline < 0 else len(text) - newline - 1

    def _sentence(self, text: str, start: int, end: int, is_heading: bool) -> Sentence:
        text, start = text[start:end].rstrip(), start + self.offset
        while text.endswith("\ufeff"):
            text = text[:-1].rstrip()
        sentence: Sentence = {
            "doc": self.doc,
            "start": start,
            "end": start + len(text),
            "text": text,
            "nonspace_start": self.nonspace,
            "section": self.section,
        }
        if is_heading:
            sentence["heading"] = True
        if self.meta:
            sentence["meta"] = self.meta
        self.nonspace += nonspace_length(text)
        self.newlines = 0
        self._pass_over(text)
        return sentence
