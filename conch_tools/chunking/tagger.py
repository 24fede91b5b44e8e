"""A part-of-speech tagger: one hidden layer over a window of five tokens, run in numpy."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from conch_tools import storage
from conch_tools.matrices import RowCache, multiply
from conch_tools.packed import key_hash
from conch_tools.storage import Array, Floats

KIND = storage.Kind("chunker", 1, "conch-train chunker")
REACH = 2  # tokens seen on each side
EDGE = ""  # the token beyond a sentence's ends
AFFIX_BUCKETS = 8192
_DIGITS = str.maketrans("123456789", "000000000")
_ROWS_AT_ONCE = 2048  # so that the windows stay in the processor's cache


def word_of(token: str) -> str:
    return token.lower().translate(_DIGITS).replace("’", "'")


def features(token: str, word_rows: Mapping[str, int]) -> list[int]:
    """Rows of the embedding table: first the word's, or row 0 for a new word, then its affixes' and its shape's."""
    word = word_of(token)
    shape = "".join("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in token[:20])
    affixes = [f"{size}{word[-size:]}" for size in (1, 2, 3, 4)] + [
        "<" + word[:3],
        "=" + re.sub(r"(.)\1+", r"\1\1", shape),
    ]
    return [word_rows.get(word, 0), *(1 + key_hash(affix) % AFFIX_BUCKETS for affix in affixes)]


def word_rows_of(words: Sequence[str]) -> dict[str, int]:
    return {word: row for row, word in enumerate(words, 1 + AFFIX_BUCKETS)}


class PosTagger:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = settings, arrays
        self.tags: list[str] = settings["tags"]  # Penn's, or else any with a chunk tag, as in NOUN/B-NP
        self.language: str = settings["language"]
        self._word_rows = word_rows_of(settings["words"])
        self._cache = RowCache(self._embed, arrays["embeddings"].shape[1], 200_000)

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = storage.load(path, KIND)
        return cls(stored.settings, stored.arrays)

    def save(self, path: Path) -> None:
        storage.save(path, KIND, self.settings, self.arrays)

    def _embed(self, tokens: list[str]) -> Floats:
        rows = np.array([features(token, self._word_rows) for token in tokens]).T
        embedded: Floats = self.arrays["embeddings"][rows].astype(np.float32).sum(axis=0)
        return embedded

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[Array]:
        """For each sentence, its tokens' tags, as positions in `tags`."""
        tokens, starts = [EDGE] * REACH, []
        for sentence in sentences:
            starts.append(len(tokens) - REACH)
            tokens += sentence
            tokens += [EDGE] * REACH
        if len(tokens) <= 2 * REACH:
            return [np.zeros(0, np.intp) for _ in sentences]
        windows = np.lib.stride_tricks.sliding_window_view(self._cache.rows(tokens), 2 * REACH + 1)
        best = np.concatenate(
            [self._best(windows[n : n + _ROWS_AT_ONCE]) for n in range(0, len(windows), _ROWS_AT_ONCE)]
        )
        return [best[start : start + len(sentence)] for start, sentence in zip(starts, sentences, strict=True)]

    def _best(self, windows: Array) -> Array:
        hidden = multiply(self._cache.table.take(windows, axis=0).reshape(len(windows), -1), self.arrays["hidden"])
        hidden += self.arrays["hidden_bias"]
        scores = multiply(np.maximum(hidden, 0, out=hidden), self.arrays["output"])
        scores += self.arrays["output_bias"]
        best: Array = scores.argmax(axis=1)
        return best
