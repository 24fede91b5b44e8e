"""A part-of-speech tagger: one hidden layer over a window of five tokens, run in numpy."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array, Floats, multiply
from conch_tools.storage.packed import key_hash

KIND = model_file.Kind("chunker", 1, "conch-train chunker")
REACH = 2  # tokens seen on each side
EDGE = ""  # the token beyond a sentence's ends
AFFIX_BUCKETS = 8192
_DIGITS = str.maketrans("123456789’", "000000000'")
_SHAPES = str.maketrans(
    {
        code: "A" if (c := chr(code)).isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c
        for code in range(1400)
    }
)
_LONG_RUN = re.compile(r"(.)\1\1+")
_ROWS_AT_ONCE = 1024  # so that the windows stay in the processor's cache


def word_of(token: str) -> str:
    return token.lower().translate(_DIGITS)


def features(token: str, word_rows: Mapping[str, int]) -> list[int]:
    """Rows of the embedding table: first the word's, or row 0 for a new word, then its affixes' and its shape's."""
    word, shape = word_of(token), _LONG_RUN.sub(lambda run: run[0][:2], token[:20].translate(_SHAPES))
    affixes = "1" + word[-1:], "2" + word[-2:], "3" + word[-3:], "4" + word[-4:], "<" + word[:3], "=" + shape
    return [word_rows.get(word, 0), *[1 + key_hash(affix) % AFFIX_BUCKETS for affix in affixes]]


def word_rows_of(words: Sequence[str]) -> dict[str, int]:
    return {word: row for row, word in enumerate(words, 1 + AFFIX_BUCKETS)}


def with_edges(sentences: Sequence[Sequence[str]]) -> tuple[list[str], list[int]]:
    """The tokens of all the sentences, with EDGE tokens around each, and where each sentence starts."""
    edge = [EDGE] * REACH
    tokens, starts = edge.copy(), []
    for sentence in sentences:
        starts.append(len(tokens))
        tokens += sentence
        tokens += edge
    return tokens, starts


class PosTagger:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = settings, arrays
        self.tags: list[str] = settings["tags"]  # Penn's, or else any with a chunk tag, as in NOUN/B-NP
        self.language: str = settings["language"]
        self._word_rows = word_rows_of(settings["words"])

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = model_file.load(path, KIND)
        return cls(stored.settings, stored.arrays)

    def save(self, path: Path) -> None:
        model_file.save(path, KIND, self.settings, self.arrays)

    def embed(self, tokens: Sequence[str]) -> Floats:
        """For each token, its word's only tag or else -1, and then its embedding."""
        rows = np.array([features(token, self._word_rows) for token in tokens]).T
        embedded = self.arrays["embeddings"][rows].astype(np.float32).sum(axis=0)
        return np.column_stack([self.arrays["only_tags"][rows[0]], embedded]).astype(np.float32)

    def tag(self, embedded: Floats, rows: Array) -> Array:
        """A position in `tags` for each token of `with_edges`, given by its row. Most words need no network."""
        tags: Array = embedded[rows, 0].astype(np.intp)
        unsettled = np.flatnonzero(tags < 0)
        for start in range(0, len(unsettled), _ROWS_AT_ONCE):
            some = unsettled[start : start + _ROWS_AT_ONCE]
            tags[some] = self._best(embedded[rows[some[:, None] + np.arange(-REACH, REACH + 1)], 1:])
        return tags

    def _best(self, windows: Floats) -> Array:
        hidden = multiply(windows.reshape(len(windows), -1), self.arrays["hidden"])
        hidden += self.arrays["hidden_bias"]
        scores = multiply(np.maximum(hidden, 0, out=hidden), self.arrays["output"])
        scores += self.arrays["output_bias"]
        best: Array = scores.argmax(axis=1)
        return best
