"""The tokenize stage: notes to sentences, in memory that does not grow with a note."""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Any, cast

from conch_tools.schema import PAUSE, Note, Sentence
from conch_tools.text.batch import Tokenizer
from conch_tools.text.boundaries import LOOKAHEAD, LOOKBEHIND, MAX_SENTENCE, ORDINARY, sentence_end
from conch_tools.text.outline import Outline
from conch_tools.text.regexes import lazy_regex
from conch_tools.text.sections import Headings, load_headings

MAX_PRECEDING = 400  # characters
_MAX_PIECE = 1 << 16  # characters that are fed at once
_SPACE = re.compile(r"(\s*\n)?(\s*)")  # any line breaks, and what follows the last
_WHOLE_LINE = lazy_regex(r"\S[^\n]*\n")
_OTHER_BREAK = lazy_regex("[\f\v\x85\u2028\u2029]")
_OTHER_SPACE = lazy_regex("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000\ufeff]")
_CONTROL_SPACES = "\n\t\x1c\x1d\x1e\x1f"  # all the space but the plain one that `_plain` leaves

_Found = tuple[int, int, str | None, Any]  # a sentence's start and end in the text in hand, section, and further fields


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
        self.offset = 0  # of `unread` in the note
        self.nonspace = 0  # characters before the next sentence
        self.column = 0  # of the next sentence
        self.newlines = 2  # since the last sentence
        self.preceding = ""  # the end of the last sentence, if that was cut for its length
        self.held: list[Sentence] = []  # the latest sentence, until it is known whether it is the last

    def feed(self, piece: str, final: bool) -> list[Sentence]:
        """The sentences that can be decided with this further piece of the note."""
        written = self.unread + piece
        text = _plain(written if final else written.removesuffix("\r").removesuffix("\r"))
        found, position = self._split(text, len(text) if final else len(text) - MAX_SENTENCE - LOOKAHEAD)
        sentences = self.held + self._records(written, text, found)
        self.read = min(position, LOOKBEHIND)
        self.unread, self.offset = written[position - self.read :], self.offset + position - self.read
        if final and sentences:
            sentences[-1]["last"] = True
        self.held = [sentences.pop()] if sentences and not final and position == len(text) else []
        return sentences

    def _split(self, text: str, certain: int) -> tuple[list[_Found], int]:
        """The sentences of a plain text, and where what is left begins. What begins before `certain` can be decided."""
        found: list[_Found] = []
        position, column, newlines, outline = self.read, self.column, self.newlines, self.outline
        while True:
            skipped = _SPACE.match(text, position)
            assert skipped
            (breaks, space), start = skipped.groups(), skipped.end()
            if breaks:
                newlines, column = newlines + breaks.count("\n"), 0
            if space:
                column += len(space) + 3 * space.count("\t") if newlines else len(space)
            if start == len(text):
                break
            before = outline if start < certain else copy(outline)  # to go back to
            if newlines:
                end = outline.begin_line(text, start, column, newlines > 1)
            else:
                colon = text.find(":", start, start + 90)
                may_be_heading = colon > 0 and text.find("\n", start, colon) < 0
                end = outline.heading_in_line(text, start) if may_be_heading else 0
            is_heading, is_cut = end > 0, False
            if not is_heading:
                end, is_cut = sentence_end(text, start, column, outline)
            if start >= certain and not _WHOLE_LINE.search(text, end):
                outline = before
                break
            plain = text[start:end].rstrip()
            position = start + len(plain)
            more: dict[str, Any] = {}
            if is_heading:
                more["heading"] = True
            else:
                if outline.lead_in:
                    more["lead_in"] = outline.lead_in
                if outline.header and newlines:
                    more["columns"] = outline.header.columns(plain, column)
            if self.preceding:
                more["preceding"], self.preceding = self.preceding, ""
            found.append((start, position, outline.section, more))
            column = len(plain) - plain.rfind("\n") - 1 if "\n" in plain else column + len(plain)
            newlines = 0
            if is_heading:
                outline.end_heading(text, position)
            elif is_cut:
                self.preceding = plain[-MAX_PRECEDING:].partition(" ")[2]
            else:
                outline.end_sentence(plain, text, position)
                # The rest of a line of prose changes nothing in the outline.
                section = outline.section
                if text[position : position + 1] != "\n" and outline.is_in_prose() and section != "allergies":
                    more, end = {"lead_in": outline.lead_in} if outline.lead_in else {}, position
                    while position < certain and (ordinary := ORDINARY.match(text, position)):
                        start, position = ordinary.span(1)
                        found.append((start, position, section, more))
                    column += position - end
        self.column, self.newlines, self.outline = column, newlines, outline
        return found, start

    def _records(self, written: str, text: str, found: list[_Found]) -> list[Sentence]:
        doc, meta, offset, nonspace = self.doc, self.meta, self.offset, self.nonspace
        for space in _CONTROL_SPACES:
            text = text.replace(space, " ")
        sentences = []
        for start, end, section, more in found:
            sentence: Sentence = {
                "doc": doc,
                "start": start + offset,
                "end": end + offset,
                "text": written[start:end],
                "nonspace_start": nonspace,
                "section": section,
            }
            if more:
                sentence.update(more)
            if meta:
                sentence["meta"] = meta
            sentences.append(sentence)
            nonspace += end - start - text.count(" ", start, end)
        self.nonspace = nonspace
        return sentences


def _plain(text: str) -> str:
    """The text with the same offsets, in which each line break is LF and each other space but a tab is a plain one."""
    if "\r" in text:
        text = text.replace("\r\r\n", "  \n").replace("\r\n", " \n").replace("\r", "\n")
    if "\f" in text or "\v" in text or not text.isascii():
        text = _OTHER_SPACE.sub(" ", _OTHER_BREAK.sub("\n", text))
    return text
