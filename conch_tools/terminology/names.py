"""Names as terminologies write them, made fit for matching against notes."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from conch_tools import data

ENGLISH = "ENG"

_TAGS = (
    "disorder|finding|procedure|situation|event|substance|product|medicinal product(?: form)?|clinical drug|"
    "body structure|morphologic abnormality|organism|physical object|observable entity|qualifier value|"
    "regime/therapy|specimen|cell|attribute|person|occupation|environment|assessment scale|tumor staging|"
    "navigational concept|context-dependent category|diagnosis|symptom|physical finding|history|treatment|"
    "medication|lab test|disease|disease/finding|chemical/ingredient|ambiguous|dup|epc|moa|brand name"
)
_CLUTTER = re.compile(
    rf"^\[[DMQSVX]O?\] ?|(?: ?[(\[](?i:{_TAGS})[)\]]|,? \(?NOS\)?|, (?i:unspecified|not otherwise specified))+$"
)
_ACRONYM = re.compile(r"[A-Z][a-z]?[A-Z]{1,4}s?|[A-Z][a-z]")


def without_clutter(name: str) -> str:
    """`Fever (finding)`, `Fever, NOS` and `[D]Fever` are all `Fever`."""
    return _CLUTTER.sub("", name).strip()


def is_acronym(name: str) -> bool:
    """Short names such as ALL, CAT or Mg, whose letter case tells them from words."""
    return len(name) <= 6 and _ACRONYM.fullmatch(name) is not None


@cache
def generic_words() -> frozenset[str]:
    return frozenset(_english_stem(word) for (line,) in data.rows("generic-words.txt") for word in line.split())


def name_key(words: Iterable[str], language: str) -> str:
    """What an exact look-up compares. Index files hold its hashes, so changing it changes their format."""
    return " ".join(map(_english_stem if language == ENGLISH else _unaccented, words))


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))


@lru_cache(maxsize=200_000)
def _english_stem(word: str) -> str:
    """Without accents, a regular plural or a British spelling."""
    word = _unaccented(word)
    if len(word) > 3 and word[-1] == "s" and word[-2] not in "siu":
        if word.endswith("ies") and len(word) > 4:
            word = word[:-3] + "y"
        else:
            word = word[:-2] if word.endswith(("sses", "shes", "xes", "tches")) else word[:-1]
    return re.sub(r"[ao]e(?=.)|(?<=o)u(?=r$)", lambda match: match[0][1:], word) if len(word) > 5 else word
