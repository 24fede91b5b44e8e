"""Candidate phrases with i2b2's boundaries, as patterns over a letter for each token: its role.

D determiner      J adjective   N noun         V past participle   G gerund        R adverb   P possessive
C number          L cm or mm    + plus sign    T type or stage     O preposition   A and, or  X none of these
B and I begin and continue a noun phrase, from a tagger that was trained on chunks.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from conch_tools import data

MAX_PHRASE_TOKENS = 14

_PENN_ROLES = {
    **dict.fromkeys(["NN", "NNS", "NNP", "NNPS", "FW"], "N"),
    **dict.fromkeys(["JJ", "JJR", "JJS", "AFX"], "J"),
    **{"VBN": "V", "VBG": "G", "RB": "R", "POS": "P", "CD": "C", "PRP$": "D", ",": ","},
}
_CHUNK_ROLES = {"B-NP": "B", "I-NP": "I", "B-ADJP": "J", "I-ADJP": "J", "B-PP": "O"}

_MEASURE = r"(?:C(?:XC)*L|C\+|TC)"
_MODIFIER = rf"(?:[JNT]|R(?=[JV])|{_MEASURE}|(?<=[NC])P|(?<=[DJRPL])[VG]|(?<=N)V(?=N)|(?<=[DJ])C|(?<=J)A(?=J+N))"
_UNIT = re.compile(
    rf"""
      D?{_MODIFIER}{{0,9}}(?P<noun>N|(?<=[DJ])G|(?<=N)T(?!C))(?:TC)?  # her 2 cm left renal mass; diabetes type 2
    | R?(?P<adjective>J)|(?P<verb>[GV])                               # very tender; vomiting
    | (?:B|(?=I))I{{0,9}}
    """,
    re.VERBOSE,
)


class Phrase(NamedTuple):
    """Positions of tokens, the end excluded."""

    start: int
    end: int
    head: int


def role_of_tag(tag: str) -> str:
    _, has_chunk, chunk = tag.rpartition("/")
    return _CHUNK_ROLES.get(chunk, "X") if has_chunk else _PENN_ROLES.get(tag, "X")


def english_roles() -> dict[str, str]:
    return {word: role for role, words in data.rows("phrase-words.tsv") for word in words.split()}


def phrases(roles: str) -> list[Phrase]:
    """Noun phrases and lone adjectives, and their joins, which overlap them: conch-link chooses."""
    units = [Phrase(*match.span(), match.end(match.lastgroup or 0) - 1) for match in _UNIT.finditer(roles)]
    if len(units) < 2:
        return units
    return sorted([*units, *_joins(units, roles)])


def _joins(units: Sequence[Phrase], roles: str) -> Iterator[Phrase]:
    first = units[0]
    for second in units[1:]:
        if second.start - first.end < 2 and second.end - first.start <= MAX_PHRASE_TOKENS:
            between, left, right = roles[first.end : second.start], roles[first.head], roles[second.head]
            if between == "O":  # shortness of breath; a CT scan of the chest
                if left != "V" and right in "NGBI":
                    yield Phrase(first.start, second.end, first.head)
            elif between == "A":  # head and neck cancer
                if left == right == "N" and roles[second.start] == "N":
                    yield Phrase(first.start, second.end, second.head)
            elif not between and "G" in (left, right):  # difficulty swallowing; bleeding gums
                if roles[second.start] != "D":
                    yield Phrase(first.start, second.end, second.head)
        first = second
