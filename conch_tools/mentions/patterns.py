"""Candidate phrases with i2b2's boundaries, as patterns over a letter for each token: its role.

D determiner      J adjective   N noun         V past participle   G gerund        R adverb   P possessive
C number          L cm or mm    + plus sign    T type or stage     O preposition   A and, or  Q degree
A comma and a slash are themselves, and X is anything else.
B and I begin and continue a noun phrase, from a tagger that was trained on chunks.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from conch_tools import data

MAX_PHRASE_TOKENS = 14

_PENN_ROLES = {
    **dict.fromkeys(["NN", "NNS", "NNP", "NNPS", "FW"], "N"),
    **dict.fromkeys(["JJ", "JJR", "JJS", "AFX"], "J"),
    "VBN": "V",
    "VBG": "G",
    "RB": "R",
    "POS": "P",
    "CD": "C",
    "PRP$": "D",
    ",": ",",
}
_CHUNK_ROLES = {"B-NP": "B", "I-NP": "I", "B-ADJP": "J", "I-ADJP": "J", "B-PP": "O"}

_MEASURE = r"(?:C(?:XC)*L|C(?:OC)?\+|TC)"
_MODIFIER = (
    rf"(?:[JNT]|R(?=[JV])|{_MEASURE}|(?<=[NC])P|(?<=[DJRPL])[VG]|(?<=[NO,])V(?=[JN])|(?<=[DJ])C|(?<=J)[A/](?=J+N))"
)
_UNIT = re.compile(
    rf"""(?=[^XOA,])(?:
      D?{_MODIFIER}{{0,9}}(?P<noun>N|(?<=[DJ])G|(?<=N)T(?!C))(?:,?TC(?![JN]))?  # her 2 cm left renal mass; CKD, stage 4
    | R?J{{0,3}}(?P<adjective>J)|(?P<verb>[GV])                                 # very tender; vomiting
    | (?:B|(?=I))I{{0,9}}
    )""",
    re.VERBOSE,
)
_RANGE_OF_DEGREES = re.compile("Q[OA]Q")  # mild to moderate; acute on chronic

Phrase = tuple[int, int, int]  # positions of tokens: the first, one past the last, and the head


def role_of_tag(tag: str) -> str:
    _, has_chunk, chunk = tag.rpartition("/")
    return _CHUNK_ROLES.get(chunk, "X") if has_chunk else _PENN_ROLES.get(tag, "X")


def english_roles() -> dict[str, str]:
    return {word: role for role, words in data.rows("phrase-words.tsv") for word in words.split()}


def phrases(roles: str) -> list[Phrase]:
    """Noun phrases and lone adjectives, and their joins, which overlap them: conch-link chooses."""
    if "Q" in roles:
        roles = _RANGE_OF_DEGREES.sub("JJJ", roles).replace("Q", "J")
    units = [(match.start(), match.end(), match.end(match.lastindex or 0) - 1) for match in _UNIT.finditer(roles)]
    more = _joins(units, roles) if len(units) > 1 else []
    if "JA" in roles:  # `diabetic and high cholesterol` are two findings, unlike `mild and brief pain`
        more += [(start, start + 1, start) for start, end, _ in units if roles.startswith("JA", start, end)]
    return sorted(units + more) if more else units


def _joins(units: Sequence[Phrase], roles: str) -> list[Phrase]:
    joins: list[Phrase] = []
    attached = (0, -1, 0)  # the latest join by a preposition
    for (start, gap, head), (second, end, second_head) in pairwise(units):
        if second - gap < 2 and end - start <= MAX_PHRASE_TOKENS:
            between, left, right = roles[gap:second], roles[head], roles[second_head]
            if between == "O":  # shortness of breath; a CT scan of the chest
                if left != "V" and right in "NGBI":
                    joins.append(attached := (start, end, head))
            elif between == "A" and left == right == "N":
                if attached[1] == gap and end - attached[0] <= MAX_PHRASE_TOKENS:  # CT of the chest and the abdomen
                    joins.append((attached[0], end, attached[2]))
                if roles[second] == "N":  # head and neck cancer
                    joins.append((start, end, second_head))
            elif not between and "G" in (left, right) and roles[second] != "D":  # difficulty swallowing; bleeding gums
                joins.append((start, end, second_head))
    return joins
