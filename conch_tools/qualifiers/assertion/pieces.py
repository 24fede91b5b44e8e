"""The pieces that cues are matched over, which are finer than tokens: `pain-free` has three, and `doesn't` is `not`."""

from collections.abc import Container
from functools import lru_cache
from itertools import chain

import numpy as np

from conch_tools import data
from conch_tools.storage.matrices import Array, ranges
from conch_tools.text.batch import Batch, as_written, in_lower_case
from conch_tools.text.layout import among
from conch_tools.text.regexes import lazy_regex
from conch_tools.text.tokens import tokens_of

WORDS = data.word_lists("assertion-words.tsv")
ANY_NUMBER = "<n>"

_NUMBER = lazy_regex(r"\d+(?:[.,:]\d+)*")
_PIECE = lazy_regex(
    r"(?i)[a-z]+n't\b|[a-z](?:\.[a-z]\b)+\.?|[a-z](?:/[a-z]\b)+|\d+(?:[.,:]\d+)*|[^\W_]+|'s\b|[^\s\ufeff]"
)
_SPELLINGS = {written: meant.split("_") for written, meant in (pair.split("=") for pair in WORDS["spellings"])}
_SAME_MARKS = str.maketrans("’–—−‐‑\\", "'-----/")
_MARKS = frozenset(",.;:()-/%\"'#&+*?[]")  # that are their own keys
_PADDING = np.zeros(2, np.int16)  # empty pieces at the end, so that every piece has neighbours


@lru_cache(8192)
def pieces_of(token: str) -> list[tuple[str, int, int]]:
    """The key, start and end of each piece of a token."""
    if token.isalpha() and token.lower() not in _SPELLINGS:
        return [(token.lower(), 0, len(token))]
    pieces = []
    for piece in _PIECE.finditer(token.translate(_SAME_MARKS)):
        key, (start, end) = piece[0].lower(), piece.span()
        if "." in key and key[0].isalpha():
            key = key.replace(".", "")
        if spelt := _SPELLINGS.get(key.replace("'", "") if key[-3:] == "n't" else key):
            pieces += [(meant, start, end) for meant in spelt]
        else:
            pieces.append((key, start, end))
    return pieces


def keys_of(cue: str) -> list[str]:
    """What all spellings of a cue share: the keys of its pieces."""
    if cue == ANY_NUMBER or (cue.isalpha() and cue.islower() and cue not in _SPELLINGS):
        return [cue]
    return [key for run in cue.split() for token, _, _ in tokens_of(run) for key, _, _ in pieces_of(token)]


def is_number(key: str) -> bool:
    return key[:1].isdigit() or key in WORDS["numbers"]


class PieceArrays:
    """The pieces of some sentences of a batch, and then of a second batch, which shares its lexicon."""

    def __init__(self, batch: Batch, sentences: Array, extra: Batch) -> None:
        self.text, self.lexicon, shift = f"{batch.text}\n{extra.text}", batch.lexicon, len(batch.text) + 1
        self.offsets = np.concatenate([batch.offsets[sentences], extra.offsets + shift])  # of each sentence
        self.limits = np.concatenate([batch.offsets[sentences + 1], extra.offsets[1:] + shift]) - 1  # and its end
        tokens, beyond = ranges(batch.bounds[sentences], np.diff(batch.bounds)[sentences]), len(self.text) + 2
        words = np.concatenate([batch.words.take(tokens), extra.words, _PADDING])
        counts = self.lexicon.table(_count_pieces).take(words)
        cut = np.flatnonzero(counts)
        sizes = counts[cut]
        own = np.repeat(np.arange(len(words)), np.maximum(counts, 1))  # each piece's token
        self.words = words.take(own)
        self.starts = np.concatenate([batch.starts.take(tokens), extra.starts + shift, [beyond] * 2]).take(own)
        self.ends = np.concatenate([batch.ends.take(tokens), extra.ends + shift, [beyond] * 2]).take(own)
        self.cells = np.concatenate([batch.cell_of.take(tokens), extra.cell_of, _PADDING]).take(own)
        if len(cut):
            at = ranges(np.searchsorted(own, cut), sizes)
            parts = chain.from_iterable(map(pieces_of, self.lexicon.table(as_written)[words[cut]]))
            keys, starts, ends = zip(*parts, strict=True)
            self.words[at], self.ends[at] = list(map(self.lexicon.number, keys)), self.starts[at] + ends
            self.starts[at] += starts
        self.bounds = np.searchsorted(self.starts, self.offsets)
        self.begins = np.zeros(len(self.words), np.bool_)  # a sentence
        self.begins[self.bounds] = self.begins[-1] = True
        self.after_gap = (self.cells != np.roll(self.cells, 1)) & ~self.begins
        self._keys, self.marks = self.lexicon.table(in_lower_case), self.lexicon.table(_marks).take(self.words)

    def keys(self, pieces: Array | slice) -> list[str]:
        keys: list[str] = self._keys.take(self.words[pieces]).tolist()
        return keys

    def has_word(self, pieces: Array, words: Container[str]) -> Array:
        return np.fromiter(map(words.__contains__, self.keys(pieces)), np.bool_, len(pieces))

    def is_among(self, pieces: Array, marks: str) -> Array:
        return among(marks, self.marks.take(pieces))

    def touch(self, pieces: Array) -> Array:
        """Whether no space lies between each piece and the next."""
        found: Array = self.ends[pieces] == self.starts[pieces + 1]
        return found


def _count_pieces(tokens: list[str]) -> Array:
    """How many pieces each token is cut into, or 0 if it stands as it is, as most do."""
    return np.array(
        [
            0
            if (token.isalpha() and token.lower() not in _SPELLINGS)
            or _NUMBER.fullmatch(token)
            or token in _MARKS
            or not token
            else len(pieces_of(token))
            for token in tokens
        ],
        np.intp,
    )


def _marks(keys: list[str]) -> Array:
    """The code of each mark, up to 255, and 0 for a word or number."""
    return np.array([0 if not key or key[0].isalnum() else min(ord(key[0]), 255) for key in keys], np.uint8)
