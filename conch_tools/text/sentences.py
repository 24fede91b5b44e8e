"""The tokenize stage: notes to sentences, in memory that does not grow with a note."""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import cast

import numpy as np

from conch_tools.schema import PAUSE, Note, Sentence
from conch_tools.text.batch import Tokenizer
from conch_tools.text.boundaries import LOOKAHEAD, LOOKBEHIND, MAX_SENTENCE, ORDINARY, sentence_end
from conch_tools.text.outline import Outline
from conch_tools.text.regexes import lazy_regex
from conch_tools.text.sections import Headings, load_headings

MAX_PRECEDING = 400  # characters
_MAX_PIECE = 1 << 16  # characters that are fed at once, each of which gets a count
_SPACE = re.compile(r"(\s*\n)?(\s*)")  # any line breaks, and what follows the last
_WHOLE_LINE = lazy_regex(r"\S[^\n]*\n")
_OTHER_BREAK = lazy_regex("[\f\v\x85\u2028\u2029]")
_OTHER_SPACE = lazy_regex("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000\ufeff]")
_IS_NONSPACE = bytes(not chr(code).isspace() for code in range(256))


def split_sentences(notes: Iterable[Note | Sentence], headings: Headings | None = None) -> Iterator[Sentence]:
    """Split notes into sentences, however they are cut into pieces. Sentences pass unchanged."""
    headings = headings or load_headings(None)
    splitter = None
    for record in notes:
        if record is PAUSE or "tokens" in record:
            yield cast("Sentence", record)
            continue
        note = cast("Note", record)
        splitter = splitter or _Splitter(note, headings)
        text, final = note["text"], not note.get("continued")
        for start in range(0, len(text) or 1, _MAX_PIECE):
            yield from splitter.feed(text[start : start + _MAX_PIECE], final and start + _MAX_PIECE >= len(text))
        if final:
            splitter = None


def tokenize(notes: Iterable[Note | Sentence], headings: Headings | None = None) -> Iterator[Sentence]:
    """Sentences with their `tokens`, for what does not work on batches."""
    for batch in Tokenizer().batches(split_sentences(notes, headings)):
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

    def __init__(self, note: Note, headings: Headings) -> None:
        self.doc, self.meta = note["id"], note.get("meta")
        self.outline = Outline(headings)
        self.unread, self.read = "", 0  # the text that is left, and how much of its start is there only as context
        self.offset = self.dropped = 0  # of `unread` in the note, and in the last text
        self.nonspace = memoryview(b"\0")  # the note's non-space characters before each position of the text in hand
        self.column = 0  # of the next sentence
        self.newlines = 2  # since the last sentence
        self.preceding = ""  # the end of the last sentence, if that was cut for its length
        self.held: Sentence | None = None  # until it is known whether it is the last

    def feed(self, piece: str, final: bool) -> Iterator[Sentence]:
        written, position = self.unread + piece, self.read
        text = _plain(written if final else written.removesuffix("\r").removesuffix("\r"))
        self.nonspace = _count_nonspace(text, self.nonspace[self.dropped])
        certain = len(text) if final else len(text) - MAX_SENTENCE - LOOKAHEAD  # what begins before this can be decided
        while (position := self._skip_space(text, position)) < len(text):
            if self.held:
                yield self.held
                self.held = None
            outline = self.outline if position < certain else copy(self.outline)
            if self.newlines:
                end = outline.begin_line(text, position, self.column, self.newlines > 1)
            else:
                end = outline.heading_in_line(text, position) if text.find(":", position, position + 90) > 0 else 0
            is_heading, is_cut = end > 0, False
            if not is_heading:
                end, is_cut = sentence_end(text, position, self.column, outline)
            if position >= certain and not _WHOLE_LINE.search(text, end):
                break
            self.outline = outline
            plain = text[position:end].rstrip()
            end = position + len(plain)
            self.held = self._sentence(written[position:end], plain, position, is_heading)
            position = end
            if is_heading:
                outline.end_heading(text, end)
            elif is_cut:
                self.preceding = plain[-MAX_PRECEDING:].partition(" ")[2]
            else:
                outline.end_sentence(plain, text, end)
                # The rest of a line of prose changes nothing in the outline.
                if text[end : end + 1] != "\n" and outline.is_in_prose() and outline.section != "allergies":
                    while position < certain and (ordinary := ORDINARY.match(text, position)):
                        yield self.held
                        start, end = ordinary.span(1)
                        self.column, position = self.column + start - position, end
                        self.held = self._sentence(written[start:end], ordinary[1], start, False)
        self.read = min(position, LOOKBEHIND)
        self.dropped = position - self.read
        self.unread, self.offset = written[self.dropped :], self.offset + self.dropped
        if final and self.held:
            self.held["last"] = True
            yield self.held

    def _skip_space(self, text: str, position: int) -> int:
        match = _SPACE.match(text, position)
        assert match
        breaks, space = match.groups()
        if breaks:
            self.newlines, self.column = self.newlines + breaks.count("\n"), 0
        if space:
            self.column += len(space) + 3 * space.count("\t") if self.newlines else len(space)
        return match.end()

    def _sentence(self, text: str, plain: str, position: int, is_heading: bool) -> Sentence:
        outline, start, size = self.outline, position + self.offset, len(text)
        sentence: Sentence = {
            "doc": self.doc,
            "start": start,
            "end": start + size,
            "text": text,
            "nonspace_start": self.nonspace[position],
            "section": outline.section,
        }
        if is_heading:
            sentence["heading"] = True
        else:
            if outline.lead_in:
                sentence["lead_in"] = outline.lead_in
            if outline.header and self.newlines:
                sentence["columns"] = outline.header.columns(plain, self.column)
        if self.preceding:
            sentence["preceding"], self.preceding = self.preceding, ""
        if self.meta:
            sentence["meta"] = self.meta
        self.newlines = 0
        self.column = size - plain.rfind("\n") - 1 if "\n" in plain else self.column + size
        return sentence


def _count_nonspace(plain: str, before: int) -> memoryview:
    """The running count of non-space characters, from `before`, at each position of a plain text and at its end."""
    counts = np.frombuffer(f" {plain}".encode("ascii", "replace").translate(_IS_NONSPACE), np.uint8).astype(np.intp)
    counts[0] = before
    return np.add.accumulate(counts, out=counts).data


def _plain(text: str) -> str:
    """The text with the same offsets, in which each line break is LF and each other space but a tab is a plain one."""
    if "\r" in text:
        text = text.replace("\r\r\n", "  \n").replace("\r\n", " \n").replace("\r", "\n")
    if "\f" in text or "\v" in text or not text.isascii():
        text = _OTHER_SPACE.sub(" ", _OTHER_BREAK.sub("\n", text))
    return text
