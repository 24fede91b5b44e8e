"""Abbreviations that a note defines, as in `left bundle branch block (LBBB)` (Schwartz and Hearst 2003)."""

import re
from collections.abc import Iterator

from conch_tools.text.tokens import TOKEN

_SHORT_FORM = re.compile(r"[(\[] ?([^\W_][\w-]{1,9}) ?(?:[)\]]|[;,] )")
_BARRIER = re.compile(r"[;:()\[\]]")  # no long form reaches across one
_WORD_START = re.compile(r"(?<![^\W_])(?<!['’])[^\W_]")
_LINKING_WORDS = {"a", "an", "the", "of", "and", "or", "in", "with", "for", "to", "on", "is", "was", "has", "had", "no"}


def definitions_in(sentence: str) -> Iterator[tuple[str, str]]:
    """Each short form in brackets, with the words before it that spell it out."""
    for match in _SHORT_FORM.finditer(sentence):
        short = match[1]
        capitals = sum(map(str.isupper, short))
        if capitals >= 2 or (capitals and not short.istitle()):
            before = _BARRIER.split(sentence[max(0, match.start() - 150) : match.start()])[-1]
            candidate = " ".join(before.split()[-min(len(short) + 5, 2 * len(short)) :])
            long = _long_form(short, candidate)
            if long and len(long) > len(short) + 2 and short not in TOKEN.findall(long):
                yield short, long


def _long_form(short: str, text: str) -> str | None:
    letters = [letter.lower() for letter in short.removesuffix("s") if letter.isalnum()]
    starts = [match.start() for match in _WORD_START.finditer(text)]
    initials = [text[start].lower() for start in starts[-len(letters) :]]
    if initials == letters:
        return text[starts[-len(letters)] :]
    for start in reversed(starts):
        long = text[start:]
        rest = iter(long[1:].lower())
        if long[0].lower() == letters[0] and all(letter in rest for letter in letters[1:]):
            if long.split()[0].lower() not in _LINKING_WORDS:
                return long
    # Some short forms keep another language's order, as DM does for myotonic dystrophy.
    return text[starts[-len(letters)] :] if sorted(initials) == sorted(letters) else None
