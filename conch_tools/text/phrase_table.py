"""Finding many phrases at once among a batch's tokens, by rolling hashes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from conch_tools.storage.matrices import Array
from conch_tools.storage.packed import key_hash
from conch_tools.text.batch import Batch
from conch_tools.text.scanning import MULTIPLIER, find_phrases

_ONLY_A_BEGINNING = -1
_BUCKET_ROWS = 8  # at most, on average: a line of the cache


class Matches(NamedTuple):
    """Ordered by the first token, and then the longest first."""

    first: Array
    stop: Array
    value: Array

    def longest(self) -> "Matches":
        """Of the matches that start at one token, the longest."""
        return self.where(np.flatnonzero(np.diff(self.first, prepend=-1) > 0))

    def apart(self) -> "Matches":
        """The leftmost, then longest, matches that do not overlap."""
        kept = self.longest()
        while True:
            inside = kept.first < np.maximum.accumulate(np.concatenate([[0], kept.stop]))[:-1]
            if not inside.any():
                return kept
            stays = ~inside | np.concatenate([[False], inside[:-1]])  # only the first of a run is sure to go
            kept = kept.where(np.flatnonzero(stays))

    def where(self, chosen: Array | slice) -> "Matches":
        return Matches(self.first[chosen], self.stop[chosen], self.value[chosen])


class PhraseTable:
    """Phrases as sequences of keys, such as lower-case tokens, each with a number. Its `arrays` can be saved."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = arrays
        # The hashes are sorted and evenly spread. So a search starts at the first row with the same leading bits.
        bits = max(len(arrays["hashes"]) // _BUCKET_ROWS, 256).bit_length()
        lowest = np.arange(1 << bits, dtype=np.uint64) << np.uint64(64 - bits)
        self._buckets = np.searchsorted(arrays["hashes"], lowest).astype(np.int32)

    @classmethod
    def of(cls, phrases: Iterable[tuple[Sequence[str], int]]) -> Self:
        """For phrases and their values, which are not negative. Of two equal phrases, the later counts."""
        values: dict[int, int] = {}
        beginnings = set()
        for keys, value in phrases:
            rolled = key_hash(keys[0])
            for key in keys[1:]:
                beginnings.add(rolled)
                rolled = (rolled * MULTIPLIER + key_hash(key)) % 2**64
            values[rolled] = value
        hashes = sorted(beginnings | values.keys())
        return cls(
            {
                "hashes": np.array(hashes, np.uint64),
                "values": np.array([values.get(own, _ONLY_A_BEGINNING) for own in hashes], np.int32),
                "continues": np.array([own in beginnings for own in hashes], np.bool_),
            }
        )

    def find(self, batch: Batch, keys: Array) -> Matches:
        """Every match inside a cell. `keys` is a table of the lexicon, with the hash of each token's key."""
        hashes, values, continues = (self.arrays[name] for name in ("hashes", "values", "continues"))
        parted = batch.begins_cell.view(np.uint8)
        return Matches(
            *find_phrases(hashes, values, continues.view(np.uint8), self._buckets, keys[batch.words], parted)
        )
