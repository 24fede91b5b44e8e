"""Unlabelled text as the word-vector trainer reads it: a file with a line of words for each passage."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from conch_tools.text.tokens import words_and_marks

LINE_WORDS = 1000  # gensim drops what a line has past 10,000 words


@contextmanager
def corpus_file(texts: Iterable[str]) -> Iterator[Path]:
    """A private temporary file, since it holds patient data."""
    with TemporaryDirectory(prefix="conch-") as folder:
        path = Path(folder, "corpus")
        with path.open("w", encoding="utf-8") as file:
            for text in texts:
                found = words_and_marks(text)
                file.writelines(
                    " ".join(found[start : start + LINE_WORDS]) + "\n" for start in range(0, len(found), LINE_WORDS)
                )
        yield path
