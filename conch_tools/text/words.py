"""The words that stand for a text in vectors and look-ups. Index files depend on them, unlike on tokens."""

import re
import unicodedata

_WORD = r"\d+\.\d+|(?<!\w['’])[^\W_](?:[^\W_]|[\u0300-\u036f])*|(?![sS]\b)[^\W_]+"
WORD = re.compile(_WORD)
_WORD_OR_MARK = re.compile(rf"{_WORD}|[^\w\s\ufeff]")


def words(text: str) -> list[str]:
    """The lower-case words of a text: `Crohn's X-ray` has crohn, x and ray."""
    return written_words(lower(text))


def written_words(text: str) -> list[str]:
    return text.split() if text.replace(" ", "").isalnum() else WORD.findall(text)


def words_and_marks(text: str) -> list[str]:
    """As `words`, with punctuation too: it tells much about the word beside it."""
    return _WORD_OR_MARK.findall(lower(text))


def lower(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.lower())
