"""Names as terminologies write them, made fit for matching against notes."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from conch_tools import data
from conch_tools.schema import ENGLISH
from conch_tools.storage.caches import memoized

_TAGS = (
    "disorder|finding|procedure|situation|event|substance|product|medicinal product(?: form)?|clinical drug|"
    "body structure|morphologic abnormality|organism|physical object|observable entity|qualifier value|"
    "regime/therapy|specimen|cell|attribute|person|occupation|environment|assessment scale|tumor staging|"
    "navigational concept|context-dependent category|diagnosis|symptom|physical finding|history|treatment|"
    "medication|lab test|disease|disease/finding|chemical/ingredient|ambiguous|dup|epc|moa|brand name|"
    "cell structure|disposition|dose form|ethnic group|racial group|geographic location|life style|physical force|"
    "record artifact|role|social concept|staging scale|unit of presentation|"
    "va product|va class|clinical|pe|pk|tc|apc|cs|ext|supplier|real clinical drug|intended site|virtual clinical drug"
)
_PREFIX = re.compile(r"\[[DMQSVX]O?\] ?")
_ENDING = re.compile(
    rf"(?: ?[(\[](?i:{_TAGS})[)\]]|,? \(?NOS\)?|, NEC| <\d>"
    r"|, (?i:unspecified|not otherwise specified|not elsewhere classified))$"
)
_LAST_LETTERS = (")", "]", ">", "NOS", "NEC", "fied", "FIED")  # of an ending; few names have them
_LONGEST_ENDING = 32
_BRITISH = re.compile(r"[ao](?=e.)|(?<=o)u(?=r$)")
_ACRONYM = re.compile(r"[A-Z][a-z]?[A-Z]{1,4}s?|[A-Z][a-z]")


def without_clutter(name: str) -> str:
    """`Fever (finding)`, `Fever, NOS` and `[D]Fever` are all `Fever`."""
    name = name.strip()
    start, end = prefix.end() if (prefix := _PREFIX.match(name)) else 0, len(name)
    while name.endswith(_LAST_LETTERS, start, end):
        ending = _ENDING.search(name, max(start, end - _LONGEST_ENDING), end)
        if not ending:
            break
        end = ending.start()
    return name[start:end].strip()


def is_acronym(name: str) -> bool:
    """Short names such as ALL, CAT or Mg, whose letter case tells them from words."""
    return len(name) <= 6 and _ACRONYM.fullmatch(name) is not None


@cache
def generic_words(in_phrases: bool = False) -> frozenset[str]:
    """The keys of English words that name nothing clinical alone, or not even in a phrase of such words."""
    lines = (line for line, *only_alone in data.rows("generic-words.txt") if not (in_phrases and only_alone))
    return frozenset(_english_stem(word) for line in lines for word in line.split())


@cache
def generic_heads() -> frozenset[str]:
    """The keys of nouns such as `deficit`, which say what is wrong only with other words."""
    return frozenset(_english_stem(word) for (line,) in data.rows("generic-heads.txt") for word in line.split())


def name_key(words: Iterable[str], language: str) -> str:
    """What an exact look-up compares. Index files hold its hashes, so changing it changes their format."""
    return " ".join(word_keys(words, language == ENGLISH))


def word_keys(words: Iterable[str], english: bool) -> tuple[str, ...]:
    return tuple(map(_english_stem if english else _unaccented, words))


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))


def _stem_of(word: str) -> str:
    """Without accents, a regular plural or a British spelling."""
    word = _unaccented(word)
    if len(word) > 3 and word[-1] == "s" and word[-2] not in "siu":
        if word.endswith("ies") and len(word) > 4:
            word = word[:-3] + "y"
        else:
            word = word[:-2] if word.endswith(("sses", "shes", "xes", "tches")) else word[:-1]
    return _BRITISH.sub("", word) if len(word) > 5 else word


_english_stem = memoized(_stem_of, 60_000)
