"""Abbreviations that a note defines, as in `left bundle branch block (LBBB)` (Schwartz and Hearst 2003), or in the
other order."""

import re
from collections.abc import Iterator

from conch_tools import data
from conch_tools.text.regexes import lazy_regex
from conch_tools.text.tokens import TOKEN

_SHORT_FORM = lazy_regex(r"[(\[] ?([^\W_][\w-]{1,9}) ?(?:[)\]]|[;,] )")
_BARRIER = lazy_regex(r"[;:()\[\]]")  # no long form reaches across one
_WORD_START = lazy_regex(r"(?<![^\W_])(?<!['’])[^\W_]")
_LONG_FORM = lazy_regex(r"(?<![\w/-])([^\W_][\w-]{1,9}) ?[(\[]([^\W\d_][\w '’-]{4,80})[)\]]")
_WORDS = data.word_lists("token-words.tsv")
_LINKING_WORDS = _WORDS["linking"]
_DISEASE_ENDINGS = tuple(_WORDS["disease_endings"])


def definitions_in(sentence: str) -> Iterator[tuple[str, str]]:
    """Each short form with the words that spell it out, whichever of them is in brackets."""
    if ")" in sentence or "]" in sentence:
        for match in _LONG_FORM.finditer(sentence):
            if _is_short_form(match[1]) and _spells_out(match[2], match[1]):
                yield match[1], match[2].strip()
    for match in _SHORT_FORM.finditer(sentence):
        short = match[1]
        if _is_short_form(short):
            before = _BARRIER.split(sentence[max(0, match.start() - 150) : match.start()])[-1]
            candidate = " ".join(before.split()[-min(len(short) + 5, 2 * len(short)) :])
            long = _long_form(short, candidate)
            if long and len(long) > len(short) + 2 and short not in TOKEN.findall(long):
                yield short, long


def _is_short_form(word: str) -> bool:
    capitals = sum(map(str.isupper, word))
    return capitals >= 2 or (capitals == 1 and not word.istitle())


def _spells_out(long: str, short: str) -> bool:
    """Brackets after a short form mostly hold a remark, as in `MR (moderate)`, so every word must begin a letter."""
    words = [word for word in re.split("[ -]+", long.lower()) if word and word not in _LINKING_WORDS]
    letters = "".join(filter(str.isalnum, short.removesuffix("s").lower()))
    is_compound = len(words) == 1 and words[0].endswith(_DISEASE_ENDINGS)  # `DM (dermatomyositis)`
    if (len(words) < 2 and not is_compound) or not _WORDS["remarks"].isdisjoint(words) or words[0][0] != letters[0]:
        return False
    if sum(1 + len(word) // 7 for word in words) < len(letters):  # only a long word gives several letters
        return False
    in_letters, in_words = iter(letters), iter(long.lower())
    return all(word[0] in in_letters for word in words) and all(letter in in_words for letter in letters)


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
