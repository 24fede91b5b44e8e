"""Word vectors: a row for each known word, and subword rows for all the others."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import xxhash

from conch_tools.index.vectors.subwords import subword_buckets
from conch_tools.index.vectors.typos import meant_rows, pack_typos
from conch_tools.storage import model_file
from conch_tools.storage.caches import RowCache
from conch_tools.storage.matrices import Array, Floats, group_means, unit
from conch_tools.storage.model_file import nest, unnest
from conch_tools.storage.packed import PackedBytes, PackedKeys, key_hashes, pack_keys, pack_strings

KIND = model_file.Kind("vectors", 2, "conch-train vectors")
CACHED_WORDS = 50_000
_TABLES = "table", "buckets"


class WordVectors:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = dict(settings), dict(arrays)
        self.fingerprint: str = settings["fingerprint"]
        self.table, self.buckets = arrays["table"], arrays["buckets"]
        self.dimensions: int = self.table.shape[1]
        self.words = PackedBytes(unnest("words", arrays))
        self._rows = PackedKeys(unnest("rows", arrays))
        self._typos = PackedKeys(unnest("slips", arrays)) if "slips.hashes" in arrays else None
        self._cache = RowCache(lambda words: [self.look_up(words)], CACHED_WORDS)

    @classmethod
    def of(
        cls,
        words: Sequence[str],
        table: Array,
        buckets: Array | None = None,
        ngrams: Sequence[int] = (3, 5),
        correctable: Collection[str] = (),
    ) -> Self:
        """Vectors for distinct lower-case words, commonest first. `ngrams` is the shortest and longest subword.

        A misspelling of a `correctable` word gets that word's vector.
        """
        arrays = {
            "table": np.ascontiguousarray(table, np.float16),
            "buckets": np.ascontiguousarray(table[:0] if buckets is None else buckets, np.float16),
            **nest("words", pack_strings(words)),
            **nest("rows", pack_keys(key_hashes(words))),
        }
        if correctable:
            arrays |= nest("slips", pack_typos((word, row) for row, word in enumerate(words) if word in correctable))
        checksum = xxhash.xxh3_64(bytes(ngrams))
        for array in arrays.values():
            checksum.update(array.reshape(-1).view(np.uint8).data)
        return cls({"fingerprint": checksum.hexdigest(), "ngrams": list(ngrams)}, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = model_file.load(path, KIND)
        arrays = dict(stored.arrays)
        for name in _TABLES:
            if f"{name}_steps" in arrays:  # format 2
                arrays[name] = _from_bytes(arrays[name], arrays.pop(f"{name}_steps"))
        return cls(stored.settings, arrays)

    def save(self, path: Path) -> None:
        """A table that `rounded` has made is stored in half the space."""
        arrays = dict(self.arrays)
        for name in _TABLES:
            small, steps = _to_bytes(arrays[name])
            if np.array_equal(_from_bytes(small, steps), arrays[name]):
                arrays[name], arrays[f"{name}_steps"] = small, steps
        model_file.save(path, KIND, self.settings, arrays)

    def row(self, word: str) -> int:
        """The word's row of the table, or -1."""
        rows = self._rows.get(word)
        return rows[0] if rows else -1

    def rows(self, words: Sequence[str]) -> Array:
        rows = np.full(len(words), -1)
        owners, found = self._rows.find(key_hashes(words))
        rows[owners] = found
        return rows

    def look_up(self, words: Sequence[str]) -> Floats:
        """An unknown word has the vector of the word that was meant, or the mean of its subwords, or zeros."""
        rows = self.rows(words)
        if self._typos and len(unknown := np.flatnonzero(rows < 0)):
            rows[unknown] = meant_rows([words[position] for position in unknown.tolist()], self._typos)
        vectors = self.table[rows].astype(np.float32)
        unknown = np.flatnonzero(rows < 0)
        vectors[unknown] = self.from_subwords([words[position] for position in unknown.tolist()])
        return vectors

    def from_subwords(self, words: Sequence[str]) -> Floats:
        if not len(self.buckets) or not words:
            return np.zeros((len(words), self.dimensions), np.float32)
        shortest, longest = self.settings["ngrams"]
        return group_means(self.buckets, *subword_buckets(words, shortest, longest, len(self.buckets)))

    def cached(self, words: Sequence[str]) -> Floats:
        rows = self._cache.rows(words)
        vectors: Floats = self._cache.tables[0][rows]
        return vectors

    def means(self, groups: Sequence[Sequence[str]], weights: Floats | None = None) -> Floats:
        """The mean vector of each group of words (Tulkens et al., eq. 1). `weights` has one for every word."""
        rows = self._cache.rows(list(chain.from_iterable(groups)))
        sizes = np.fromiter(map(len, groups), np.intp, len(groups))
        return group_means(self._cache.tables[0], rows, sizes, weights)

    def standardised(self) -> "WordVectors":
        """Centred, and with words of length one, so that a cosine means the same whatever trained them."""
        centre = self.table.mean(axis=0, dtype=np.float32)
        table, buckets = np.empty_like(self.table), np.empty_like(self.buckets)
        typical_length = np.median(np.linalg.norm(self.table[-10_000:] - centre, axis=1))
        for start in range(0, max(len(table), len(buckets)), 50_000):
            part = slice(start, start + 50_000)
            table[part] = unit(self.table[part] - centre)
            buckets[part] = (self.buckets[part] - centre) / typical_length
        return WordVectors.of(list(self.words.strings()), table, buckets, self.settings["ngrams"])


def rounded(table: Array) -> Array:
    """Each row quantised to 8 bits, which moves a cosine by about 0.001."""
    return _from_bytes(*_to_bytes(table))


def _to_bytes(table: Array) -> tuple[Array, Array]:
    """Whole numbers up to 127, and each row's step: a power of two, so that rounding twice changes nothing."""
    peaks = np.maximum(np.abs(table).max(axis=1, keepdims=True, initial=0).astype(np.float32), np.float32(0.01))
    steps = np.exp2(np.ceil(np.log2(peaks / np.float32(127))))
    return np.rint(table / steps).astype(np.int8), steps


def _from_bytes(small: Array, steps: Array) -> Array:
    table: Array = (small * steps).astype(np.float16)
    return table
