"""When letter case tells shorthand from a word: `ALL` is a leukaemia, and `all` is not."""

from functools import cache

from conch_tools import data


@cache
def ordinary_words() -> frozenset[str]:
    """Short English words that mean nothing clinical in lower case."""
    return frozenset(word for (line,) in data.rows("ordinary-words.txt") for word in line.split())


def is_shouted(sentence: str) -> bool:
    """In a sentence of capitals, capitals are no sign of shorthand."""
    return sentence.isupper() and " " in sentence


def can_stand_for(written: str, short_form: str, shouted: bool) -> bool:
    """Whether a token that has the letters of a short form, in some case, can be that short form."""
    if written.lower() in ordinary_words():
        return written == short_form and not (shouted and written.isupper())
    return written == short_form or len(written) > 2 or short_form.islower() or (shouted and written.isupper())
