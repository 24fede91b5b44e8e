"""Lists and dictionaries of strings as flat arrays, which open at once however large they are."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from xxhash import xxh3_64_intdigest

from conch_tools.storage.matrices import Array, ranges

_MOST_FILTER_BITS = 26


def key_hash(key: str) -> int:
    """64 bits: among ten million keys, one look-up in 10^12 finds a stranger."""
    return xxh3_64_intdigest(key.encode())


class BytesPacker:
    """Collects the items of a PackedBytes."""

    def __init__(self) -> None:
        self.content, self.offsets = bytearray(), array("q", [0])

    def add(self, item: bytes) -> None:
        self.content += item
        self.offsets.append(len(self.content))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def arrays(self) -> dict[str, Array]:
        return {"content": np.frombuffer(self.content, np.uint8), "offsets": np.frombuffer(self.offsets, np.int64)}


def pack_strings(strings: Iterable[str]) -> dict[str, Array]:
    packer = BytesPacker()
    for string in strings:
        packer.add(string.encode())
    return packer.arrays()


class PackedBytes:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._content, self._offsets = arrays["content"].data, arrays["offsets"].data

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, number: int) -> memoryview:
        return self._content[self._offsets[number] : self._offsets[number + 1]]

    def string(self, number: int) -> str:
        return str(self[number], "utf-8")

    def strings(self) -> Iterator[str]:
        return map(self.string, range(len(self)))


def pack_keys(hashes: Array, values: Array | None = None) -> dict[str, Array]:
    """A PackedKeys from each key's hash to its value, or by default its position. Keys may repeat."""
    order = np.argsort(hashes, kind="stable")
    return {
        "hashes": hashes[order].astype(np.uint64),
        "values": (order if values is None else values[order]).astype(np.int32),
    }


class PackedKeys:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        hashes = arrays["hashes"]
        self._hashes, self._values = hashes.data, arrays["values"].data
        # Most keys asked for are absent. A bit for each beginning of a hash says so without a search.
        bits = min(len(hashes).bit_length() + 3, _MOST_FILTER_BITS)
        self._shift, begun = 64 - bits, np.zeros(1 << bits, np.bool_)
        begun[(hashes >> np.uint64(self._shift)).view(np.int64)] = True
        self._begun = np.packbits(begun, bitorder="little").tobytes()

    def may_have(self, key: str) -> bool:
        """False is certain. True is wrong for about one absent key in ten."""
        beginning = xxh3_64_intdigest(key.encode()) >> self._shift
        return self._begun[beginning >> 3] >> (beginning & 7) & 1 == 1

    def find(self, wanted: Array) -> tuple[Array, Array]:
        """The values of many keys, given their hashes: each after the position of its key among those."""
        hashes, values = np.asarray(self._hashes), np.asarray(self._values)
        beginnings = (wanted >> np.uint64(self._shift)).view(np.int64)
        some = np.flatnonzero(np.frombuffer(self._begun, np.uint8)[beginnings >> 3] >> (beginnings & 7) & 1)
        starts = np.searchsorted(hashes, wanted[some])
        sizes = np.searchsorted(hashes, wanted[some], "right") - starts
        return np.repeat(some, sizes), values[ranges(starts, sizes)].astype(np.intp)

    def get(self, key: str) -> list[int]:
        if not self.may_have(key):
            return []
        wanted, hashes, found = key_hash(key), self._hashes, []
        position = bisect_left(hashes, wanted)
        while position < len(hashes) and hashes[position] == wanted:
            found.append(self._values[position])
            position += 1
        return found
