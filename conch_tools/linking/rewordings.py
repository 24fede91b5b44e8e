"""Plainer names for a phrase that is no name: `kidney disease` for `renal damage`, `diabetes` for `diabetic`."""

import re
from collections.abc import Sequence
from functools import cache

from conch_tools import data
from conch_tools.text.phrases import DETERMINERS, WORDS

_JOINS = frozenset(("of", "to", "in"))
_IGNORED = (DETERMINERS | WORDS["qualifiers"]) - _JOINS
_UNSAID = "disease", "disorder", "syndrome"
_LONGEST_ACRONYM = 3  # `H` is seldom H syndrome
_COMPOUND = re.compile(r"(\w+o)(toxic\w*)")


@cache
def _table(kind: str) -> dict[str, list[str]]:
    rows = data.rows("rewordings.tsv")
    return {word: names.split("|") for own, names, written in rows if own == kind for word in written.split()}


def rewordings(words: Sequence[str]) -> list[str]:
    """The closest first: as a noun, with a head that was left unsaid, or with a vague head made plain."""
    kept = [word for word in words if word not in _IGNORED]
    whole = " ".join(words)
    nouns = _nouns(kept[0]) if len(kept) == 1 else []
    completed = [f"{whole} {head}" for head in _UNSAID if len(whole) > _LONGEST_ACRONYM]
    return [*nouns, *completed, *_by_topic(kept)]


def _nouns(adjective: str) -> list[str]:
    return _table("adjective").get(adjective) or ([f"{adjective[:-1]}a"] if adjective.endswith("ic") else [])


def _by_topic(words: Sequence[str]) -> list[str]:
    """For `renal damage`, `damage to kidney` or `nephrotoxic`. All but the head must name one topic."""
    if len(words) == 1 and (compound := _COMPOUND.fullmatch(words[0])):
        words = compound.groups()
    elif len(words) == 3 and words[1] in _JOINS:
        words = words[2], words[0]
    topics = {tuple(_table("topic").get(word, ())) for word in words[:-1]}
    if len(topics) != 1:
        return []
    (spellings,) = topics
    return [name.replace("*", topic) for name in _table("head").get(words[-1], []) for topic in spellings]
