"""Candidate phrases with i2b2's boundaries, as patterns over a letter for each token: its role.

D determiner      J adjective   N noun         V past participle   G gerund        R adverb   P possessive
C number          L cm or mm    + plus sign    T type or stage     O preposition   A and, or  Q degree
A comma and a slash are themselves, and X is anything else.
B and I begin and continue a noun phrase, from a tagger that was trained on chunks.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from conch_tools import data
from conch_tools.mentions.pos import PosTagger, with_edges
from conch_tools.schema import ENGLISH, Span
from conch_tools.storage.caches import RowCache
from conch_tools.storage.matrices import Array
from conch_tools.text.batch import Batch, Spans
from conch_tools.text.casing import is_shouted
from conch_tools.text.phrases import WORDS
from conch_tools.text.units import unit_words

MAX_PHRASE_TOKENS = 14
CACHED_TOKENS = 100_000
_LOOKAHEAD = 4  # candidates, for the one that ends where the join does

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

Extent = tuple[int, int, int]  # positions of tokens: the first, one past the last, and the head


class PatternFinder:
    """Proposes candidates from parts of speech: by our patterns, or by a user's grammar."""

    is_network = False

    def __init__(self, model: Path | None = None, grammar: Path | None = None) -> None:
        self._tagger = PosTagger.load(model or data.CHUNKER)
        self.language = self._tagger.language
        self._tag_roles = np.frombuffer("".join(map(role_of_tag, self._tagger.tags)).encode(), np.uint8)
        self._tags_chunks = any("/" in tag for tag in self._tagger.tags)
        self._word_roles = english_roles() if self.language == ENGLISH and not self._tags_chunks else {}
        self._cache = RowCache(self._describe, CACHED_TOKENS)
        self._grammar = None
        if grammar:
            from conch_tools.mentions.grammar import Grammar

            self._grammar = Grammar(grammar)

    def find(self, batch: Batch) -> Spans:
        written, lowered, parts = batch.written(), batch.lowered(), batch.parts()
        cased = [lowered if is_shouted(sentence["text"]) else written for sentence in batch.sentences]
        tokens, starts = with_edges([own[part] for own, part in zip(cased, parts, strict=True)])
        rows = self._cache.rows(tokens)
        tags = self._tagger.tag(self._cache.tables[0], rows)
        shifts = np.array(starts, np.intp) - batch.bounds[:-1]
        roles = self._roles(
            tags, rows, [n + shifts[batch.sentence_of[n]] for n, own in batch.abbreviations.items() if own.senses]
        )
        found: list[Extent] = []
        shift_of = shifts[batch.sentence_of].data
        for part in batch.cell_parts():
            own = slice(part.start + shift_of[part.start], part.stop + shift_of[part.start])
            extents = (
                self._grammar.phrases([self._tagger.tags[n] for n in tags[own]])
                if self._grammar
                else phrases(roles[own])
            )
            found += [(a + part.start, b + part.start, head + part.start) for a, b, head in extents]
        first, stop, heads = np.array(found, np.intp).reshape(-1, 3).T
        return Spans.of_tokens(batch, first, stop)._replace(heads=heads.tolist())

    def _describe(self, tokens: list[str]) -> tuple[Array, Array]:
        roles = "".join(self._word_roles.get(token.lower(), "\0") for token in tokens)
        return self._tagger.embed(tokens), np.frombuffer(roles.encode(), np.uint8)

    def _roles(self, tags: Array, rows: Array, abbreviated: list[int]) -> str:
        """A listed word has its own role, whatever its tag. An abbreviation is a noun, unless it is an adjective."""
        listed = self._cache.tables[1][rows]
        roles = bytearray(np.where(listed, listed, self._tag_roles[tags]))
        for position in abbreviated:
            if roles[position] not in b"JBI":
                roles[position] = ord("B" if self._tags_chunks else "N")
        return roles.decode()


def role_of_tag(tag: str) -> str:
    _, has_chunk, chunk = tag.rpartition("/")
    return _CHUNK_ROLES.get(chunk, "X") if has_chunk else _PENN_ROLES.get(tag, "X")


def english_roles() -> dict[str, str]:
    """A unit is no noun, unless it may be a word too, as in `hemoglobin G` or `the burn unit`."""
    units = {word: "X" for word in unit_words("dose", "measure", "time") if word not in WORDS["also_nouns"]}
    listed = {word: role for role, words in data.rows("phrase-words.tsv") for word in words.split()}
    return units | dict.fromkeys(unit_words("length"), "L") | listed


def phrases(roles: str) -> list[Extent]:
    """Noun phrases and lone adjectives, and their joins, which overlap them: conch-link chooses."""
    if "Q" in roles:
        roles = _RANGE_OF_DEGREES.sub("JJJ", roles).replace("Q", "J")
    units = [(match.start(), match.end(), match.end(match.lastindex or 0) - 1) for match in _UNIT.finditer(roles)]
    more = _joins(units, roles) if len(units) > 1 else []
    if "JA" in roles:  # `diabetic and high cholesterol` are two findings, unlike `mild and brief pain`
        more += [(start, start + 1, start) for start, end, _ in units if roles.startswith("JA", start, end)]
    return sorted(units + more) if more else units


def _joins(units: Sequence[Extent], roles: str) -> list[Extent]:
    joins: list[Extent] = []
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


def joints(spans: Sequence[Span], sentences: Sequence[int]) -> list[int]:
    """Find where each joined span splits: 4 for `pain in the chest`, after `pain`. A simple span gets 0.

    A record's `joint` says so. Without one, as in release 1's records, the spans beside it do.
    """
    found = [0] * len(spans)
    starts = [span["start"] for span in spans]
    for n in [n for n in range(1, len(spans) - 1) if starts[n] == starts[n - 1] and sentences[n] == sentences[n - 1]]:
        end = spans[n]["end"]
        for other in range(n + 1, min(n + 1 + _LOOKAHEAD, len(spans))):
            if spans[other]["end"] == end and sentences[other] == sentences[n] and spans[n - 1]["end"] < end:
                found[n] = spans[n - 1]["end"] - starts[n]
    return [span.get("joint", joint) for span, joint in zip(spans, found, strict=True)]
