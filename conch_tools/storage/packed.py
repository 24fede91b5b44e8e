"""Lists and dictionaries of strings as flat arrays, which open at once however large they are."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np
from xxhash import xxh3_64_intdigest

from conch_tools.storage.matrices import Array, ranges

_MOST_FILTER_BITS = 26


def key_hash(key: str) -> int:
    """64 bits: among ten million keys, one look-up in 10^12 finds a stranger."""
    return xxh3_64_intdigest(key.encode())


def key_hashes(keys: Iterable[str]) -> Array:
    return encoded_key_hashes(map(str.encode, keys))


def encoded_key_hashes(keys: Iterable[bytes]) -> Array:
    return np.fromiter(map(xxh3_64_intdigest, keys), np.uint64)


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

    def each(self, numbers: Array) -> Iterator[memoryview]:
        offsets = np.asarray(self._offsets)
        return map(self._content.__getitem__, map(slice, offsets[numbers].tolist(), offsets[numbers + 1].tolist()))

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
        self._hashes, self._values = arrays["hashes"].data, arrays["values"].data
        self._shift = 64 - min(len(self._hashes).bit_length() + 3, _MOST_FILTER_BITS)

    @cached_property
    def _begun(self) -> bytes:
        """Most keys asked for are absent. A bit for each beginning of a hash says so without a search."""
        begun = np.zeros(1 << (64 - self._shift), np.bool_)
        begun[(np.asarray(self._hashes) >> np.uint64(self._shift)).view(np.int64)] = True
        return np.packbits(begun, bitorder="little").tobytes()

    def may_have(self, key: str) -> bool:
        """False is certain. True is wrong for about one absent key in ten."""
        beginning = xxh3_64_intdigest(key.encode()) >> self._shift
        return self._begun[beginning >> 3] >> (beginning & 7) & 1 == 1

    def find(self, wanted: Array) -> tuple[Array, Array]:
        """The values of many keys, given their hashes: each after the position of its key among those."""
        hashes, order = np.asarray(self._hashes), np.argsort(wanted)  # searches in order stay in the processor's cache
        starts, sizes = np.zeros((2, len(wanted)), np.intp)
        if len(hashes):
            starts[order] = np.searchsorted(hashes, wanted[order])
            order = order[hashes.take(starts[order], mode="clip") == wanted[order]]
            sizes[order] = np.searchsorted(hashes, wanted[order], "right") - starts[order]
        return np.repeat(np.arange(len(wanted)), sizes), np.asarray(self._values)[ranges(starts, sizes)].astype(np.intp)

    def get(self, key: str) -> list[int]:
        if not self.may_have(key):
            return []
        wanted, hashes, found = key_hash(key), self._hashes, []
        position = bisect_left(hashes, wanted)
        while position < len(hashes) and hashes[position] == wanted:
            found.append(self._values[position])
            position += 1
        return found
