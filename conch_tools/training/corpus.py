"""Unlabelled text as the word-vector trainer reads it: a file with a line of words for each passage."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from conch_tools.schema import Note, Sentence
from conch_tools.text.words import words_and_marks

LINE_WORDS = 1000  # gensim drops what a line has past 10,000 words
MARKER_CHARACTERS = 200
_MARKER = re.compile(rf"\[\*\*[^\[]{{0,{MARKER_CHARACTERS - 6}}}?\*\*\]")  # where MIMIC took out a name or a date


@contextmanager
def corpus_file(notes: Iterable[Note | Sentence], drop_markers: bool) -> Iterator[Path]:
    """A private temporary file, since it holds patient data."""
    with TemporaryDirectory(prefix="conch-") as folder:
        path = Path(folder, "corpus")
        with path.open("w", encoding="utf-8") as file:
            for text in _passages(notes, drop_markers):
                found = words_and_marks(text)
                file.writelines(
                    " ".join(found[start : start + LINE_WORDS]) + "\n" for start in range(0, len(found), LINE_WORDS)
                )
        yield path


def _passages(notes: Iterable[Note | Sentence], drop_markers: bool) -> Iterator[str]:
    """A long note comes in pieces. The end of each waits for the next, so that no word or marker is cut."""
    held = ""
    for note in filter(None, notes):
        text = held + note["text"]
        if drop_markers:
            text = _MARKER.sub(" ", text)
        cut = len(text)
        if note.get("continued"):
            cut = max(cut - MARKER_CHARACTERS, 0)
            cut = max(text.rfind(space, 0, cut) for space in " \n") + 1 or cut
        yield text[:cut]
        held = text[cut:]
