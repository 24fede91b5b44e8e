"""Finding the cues of many sentences at once, whatever their case and spacing.

Cues are matched over pieces, which are finer than tokens: `pain-free` has three, and `doesn't` is the piece `not`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.storage.matrices import Array
from conch_tools.text.batch import Batch
from conch_tools.text.phrase_table import Matches, PhraseTable, key_hashes

WORDS = data.word_lists("assertion-words.tsv")
ANY_NUMBER = "<n>"
# The marks of structure, numbered like cues. A break is a dash or a gap between cells.
OPEN, CLOSE, COLON, BREAK, STOP = STRUCTURE = range(5)

_PIECE = re.compile(
    r"[a-z]+n['’]t\b|[a-z](?:\.[a-z]\b)+\.?|[a-z](?:[/\\][a-z]\b)+|\d+(?:[.,:]\d+)*|[^\W_]+|['’]s\b|<n>|[^\s\ufeff]",
    re.IGNORECASE,
)
_SPELLINGS = {written: meant.split("_") for written, meant in (pair.split("=") for pair in WORDS["spellings"])}
_MARKS = {"(": OPEN, "[": OPEN, ")": CLOSE, "]": CLOSE, ":": COLON, "-": BREAK, "|": BREAK, ".": STOP, "?": STOP}
_SAME_MARKS = str.maketrans("’–—−‐‑\\", "'-----/")


def pieces_of(run: str) -> list[tuple[str, int, int]]:
    """The key, start and end of each piece in a run of non-space characters."""
    word = run.rstrip(",.;:").lower()
    if len(word) > 1 and run.isascii() and word.isalpha() and word not in _SPELLINGS and len(run) - len(word) < 2:
        return [(word, 0, len(word))] + ([(run[-1], len(word), len(run))] if len(run) > len(word) else [])
    pieces = []
    for piece in _PIECE.finditer(run):
        key = piece[0].lower()
        if not key.isalnum():
            key = key.translate(_SAME_MARKS)
            key = key.replace(".", "") if key[0].isalpha() else key
        for meant in _SPELLINGS.get(key.replace("'", "") if key.endswith("n't") else key, (key,)):
            pieces.append((meant, *piece.span()))
    return pieces


def cue_key(cue: str) -> str:
    """What all spellings of one cue share: its pieces, between spaces."""
    if cue.isascii() and cue.replace(" ", "").isalpha() and _SPELLINGS.keys().isdisjoint(words := cue.lower().split()):
        return " ".join(words)
    return " ".join(key for run in cue.split() for key, _, _ in pieces_of(run))


def is_number(key: str) -> bool:
    return key[:1].isdigit() or key in WORDS["numbers"]


class Events(NamedTuple):
    """Cues and marks of structure, ordered by their ends. Of those that end together, the weightiest is last."""

    first: Array  # pieces
    stop: Array
    cue: Array  # a number from STRUCTURE, or a cue's


class CueFinder:
    """Finds every limit, and the leftmost, then longest, triggers. They are numbered in that order, after STRUCTURE."""

    def __init__(self, limits: Sequence[str], triggers: Sequence[str]) -> None:
        self.first_trigger = len(STRUCTURE) + len(limits)
        numbers: dict[str, list[int]] = {}
        for number, cue in enumerate([*limits, *triggers], len(STRUCTURE)):
            numbers.setdefault(cue, [-1, -1])[number >= self.first_trigger] = number
        self._numbers = np.array(list(numbers.values()), np.intp).reshape(-1, 2)
        self._is_suffix = np.array([cue.startswith("- ") for cue in numbers], np.bool_)  # `-free`, `-ve`
        phrases = [(cue.split(" "), row) for row, cue in enumerate(numbers)]
        self._literal = PhraseTable.of(phrase for phrase in phrases if ANY_NUMBER not in phrase[0])
        self._numbered = PhraseTable.of(phrase for phrase in phrases if ANY_NUMBER in phrase[0])

    def find(self, batch: Batch) -> Events:
        """`batch` has pieces for tokens."""
        both = (
            self._literal.find(batch, batch.lexicon.table(_hashes)),
            self._numbered.find(batch, batch.lexicon.table(_hashes_of_numbers)),
        )
        first, stop, rows = map(np.concatenate, zip(*both, strict=True))
        order = np.lexsort((-stop, first)) if len(both[1].first) else slice(None)
        found = Matches(first[order], stop[order], rows[order])
        apart = batch.starts[np.minimum(found.first + 1, len(batch) - 1)] > batch.ends[found.first]
        found = found.where(~(self._is_suffix[found.value] & apart))  # the list item `- free`
        limits, triggers = (found._replace(value=own).where(own >= 0) for own in self._numbers[found.value].T)
        marks, gaps = _structure(batch)
        kinds = marks, limits.where(slice(None, None, -1)), triggers.apart(), gaps
        first, stop, cue = map(np.concatenate, zip(*kinds, strict=True))
        order = np.argsort(stop, kind="stable")
        return Events(first[order], stop[order], cue[order])


def _structure(batch: Batch) -> tuple[Matches, Matches]:
    """The marks, and the gaps between cells, which hold no piece."""
    kinds = batch.per_token(_kinds_of_marks)
    at = np.flatnonzero(kinds[:-1] >= 0)
    joined = batch.starts[at + 1] == batch.ends[at]
    at = at[~joined | (kinds[at] < BREAK) | (kinds[at + 1] == BREAK)]  # not the hyphen of `x-ray`
    is_short = (batch.ends[at - 1] - batch.starts[at - 1] <= 3) & (batch.ends[at - 1] == batch.starts[at])
    at = at[~(is_short & (batch.words[at] == batch.lexicon.number(".")))]  # St. John's wort
    if len(batch) and kinds[-1] >= 0:
        at = np.append(at, len(batch) - 1)
    gaps = (
        np.flatnonzero((np.diff(batch.cell_of) != 0) & (batch.cell_of[:-1] >= 0) & (np.diff(batch.sentence_of) == 0))
        + 1
    )
    return Matches(at, at + 1, kinds[at]), Matches(gaps, gaps, np.full(len(gaps), BREAK))


def _kinds_of_marks(keys: list[str]) -> Array:
    return np.array([_MARKS.get(key, -1) for key in keys], np.int8)


def _hashes(keys: list[str]) -> Array:
    return key_hashes(keys)


def _hashes_of_numbers(keys: list[str]) -> Array:
    return key_hashes(ANY_NUMBER if is_number(key) else key for key in keys)
