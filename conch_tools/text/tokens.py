"""Clinical tokens, and the words that stand for a text in vectors and look-ups."""

import re
import unicodedata

_LETTER = r"[\w\u0300-\u036f]"  # with combining accents
TOKEN = re.compile(
    rf"""(?=[^ ]) (?:
      [A-Za-z]{{2,}}+ (?![^ ,.:]) | [,.:]                                   # most tokens, only for speed
    | [A-Za-z]{_LETTER}+ (?:-{_LETTER}+)* (?:['’](?:t|[^\W\d]{{3,}})\b)?    # x-ray, doesn't, O'Brien
    | [A-Z]\.(?=[ ]?[a-z]{{4}})                                           # E. coli
    | [A-Za-z] (?: (?:\.[A-Za-z]\b)+\.? | (?:[/&][A-Za-z]\b)+ )             # b.i.d., c/o, I&D
    | \d+ (?:[./:]\d+|,\d{{3}}\b)* (?:(?:st|nd|rd|th|[A-Z])\b)? (?:-{_LETTER}+)*  # 0.125, 120/80, 5-FU; not a unit
    | {_LETTER}+ (?:-{_LETTER}+)*
    | ['’][sS]\b
    | [^\s\ufeff]
    )""",
    re.VERBOSE,
)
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
