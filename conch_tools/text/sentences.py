"""The tokenize stage: notes to sentences, in memory that does not grow with a note."""

import re
from collections.abc import Iterable, Iterator
from typing import cast

from conch_tools.schema import PAUSE, Note, Sentence
from conch_tools.text.boundaries import LOOKAHEAD, MAX_SENTENCE, sentence_end
from conch_tools.text.sections import SUBHEADING, closes_section, ends_section, heading_at
from conch_tools.text.spacing import nonspace_length
from conch_tools.text.tokens import TOKEN, Tokens

_SPACE = re.compile(r"[\s\ufeff]*")
_WHOLE_LINE = re.compile(r"\S[^\n]*\n")


def tokenize(notes: Iterable[Note | Sentence]) -> Iterator[Sentence]:
    """Split notes into sentences and tokens, however they are cut into pieces. Sentences pass unchanged."""
    splitter = None
    for record in notes:
        if record is PAUSE or "tokens" in record:
            yield cast("Sentence", record)
            continue
        splitter = splitter or _Splitter(record)
        yield from splitter.feed(record["text"], final=not record.get("continued"))
        if not record.get("continued"):
            splitter = None


def token_texts(sentence: Sentence) -> list[str]:
    if type(tokens := sentence["tokens"]) is Tokens:
        return tokens.texts
    text, offset = sentence["text"], sentence["start"]
    return [text[start - offset : end - offset] for start, end in tokens]


def is_new_note(previous: Sentence | None, sentence: Sentence) -> bool:
    return (
        not previous or "last" in previous or previous["doc"] != sentence["doc"] or previous["end"] > sentence["start"]
    )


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
            yield {**record, "text": "".join(pieces)}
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
        tokens = TOKEN.findall(text, start, end)
        text, start = text[start : text.rindex(tokens[-1], start, end) + len(tokens[-1])], start + self.offset
        sentence: Sentence = {
            "doc": self.doc,
            "start": start,
            "end": start + len(text),
            "text": text,
            "nonspace_start": self.nonspace,
            "section": self.section,
            "tokens": Tokens(text, start, tokens),
        }
        if is_heading:
            sentence["heading"] = True
        if self.meta:
            sentence["meta"] = self.meta
        self.nonspace += nonspace_length(text)
        self.newlines = 0
        self._pass_over(text)
        return sentence
