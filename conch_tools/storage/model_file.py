"""The file that holds an index or a model: a msgpack header and raw arrays, versioned and checksummed.

    magic, kind, format version, file size, header size | header | arrays, each at a multiple of 64 | xxh3-64

Files are mapped read-only, so processes share their pages.
"""

import mmap
import os
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgpack
import numpy as np
import xxhash

from conch_tools.errors import InputError
from conch_tools.storage.matrices import Array
from conch_tools.storage.streams import atomic_output

MAGIC = b"\x89CONCH\r\n"
_PREAMBLE = struct.Struct("<8s12sIQQ")
_CHECKSUM_BYTES = 8
_STEP = 1 << 16


class Kind(NamedTuple):
    name: str
    version: int
    made_by: str


class Stored(NamedTuple):
    settings: dict[str, Any]
    arrays: dict[str, Array]
    fingerprint: str
    memory: mmap.mmap
    version: int

    def release(self) -> None:
        """Give back the pages read so far. They stay in the page cache, and return when next touched."""
        self.memory.madvise(mmap.MADV_DONTNEED)


def _aligned(size: int) -> int:
    return -(-size // 64) * 64


def save(path: Path, kind: Kind, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    layout, size = {}, 0
    for name, array in arrays.items():
        layout[name] = [array.dtype.str, array.shape, size]
        size += _aligned(array.nbytes)
    header = msgpack.packb({"settings": settings, "arrays": layout})
    start = _aligned(_PREAMBLE.size + len(header))
    preamble = _PREAMBLE.pack(MAGIC, kind.name.encode(), kind.version, start + size + _CHECKSUM_BYTES, len(header))

    def parts() -> Iterator[bytes | memoryview]:
        yield (preamble + header).ljust(start, b"\0")
        for array in arrays.values():
            yield np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            yield bytes(_aligned(array.nbytes) - array.nbytes)

    checksum = xxhash.xxh3_64()
    with atomic_output(path) as file:
        for part in parts():
            checksum.update(part)
            file.write(part)
        file.write(checksum.digest())


def is_stored(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def load(path: Path, kind: Kind) -> Stored:
    """Map a file, after checking every byte: a damaged array would give wrong answers."""
    remedy = f"copy it again, or make it anew with {kind.made_by}"
    with path.open("rb") as file:
        preamble = file.read(_PREAMBLE.size)
        if len(preamble) < _PREAMBLE.size or not preamble.startswith(MAGIC):
            raise InputError(f"{path}: not a conch {kind.name} file, or a damaged one; {kind.made_by} makes one")
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        checksum = _checksum(file.fileno(), len(memory) - _CHECKSUM_BYTES).digest()
    _, stored_kind, version, size, header_size = _PREAMBLE.unpack(preamble)
    if stored_kind.rstrip(b"\0") != kind.name.encode():
        raise InputError(f"{path}: a conch file of another kind than {kind.name}; {kind.made_by} makes one")
    if version > kind.version:
        raise InputError(f"{path}: format version {version} is newer than {kind.version}; upgrade conch-tools")
    if size != len(memory):
        raise InputError(f"{path}: damaged or cut off ({len(memory):,} bytes instead of {size:,}); {remedy}")
    if checksum != memory[-_CHECKSUM_BYTES:]:
        raise InputError(f"{path}: damaged (its checksum differs); {remedy}")
    header = msgpack.unpackb(memory[_PREAMBLE.size : _PREAMBLE.size + header_size])
    start = _aligned(_PREAMBLE.size + header_size)
    arrays = {
        name: np.frombuffer(memory, dtype, int(np.prod(shape)), start + offset).reshape(shape)
        for name, (dtype, shape, offset) in header["arrays"].items()
    }
    return Stored(header["settings"], arrays, memory[-_CHECKSUM_BYTES:].hex(), memory, version)


def _checksum(descriptor: int, size: int) -> xxhash.xxh3_64:
    """Reading is several times quicker than touching every page of the map."""
    checksum = xxhash.xxh3_64()
    for offset in range(0, size, _STEP):
        checksum.update(os.pread(descriptor, min(_STEP, size - offset), offset))
    return checksum


def nest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
