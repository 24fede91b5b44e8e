"""Advice to glibc's allocator, for libraries that take memory in large pieces. Elsewhere it does nothing."""

import ctypes
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # from malloc.h
_USUAL_MMAP_MAX = 65_536
_KEPT_BYTES = 1 << 25


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if "CS_GNU_LIBC_VERSION" in os.confstr_names else None


def reuse_freed_memory(size: int = _KEPT_BYTES) -> None:
    """By default each large array is a fresh mapping, and its page faults can cost as much as the work on it."""
    if libc := _glibc():
        libc.mallopt(_MMAP_THRESHOLD, size)
        libc.mallopt(_TRIM_THRESHOLD, 2 * size)


@contextmanager
def huge_pages(size: int) -> Iterator[None]:
    """Put the next `size` bytes that C code allocates on huge pages, which are quicker to fill and to search."""
    libc = _glibc() if size > _KEPT_BYTES else None
    if libc is None:
        yield
        return
    libc.malloc.restype = ctypes.c_void_p
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, -1)
    try:
        if start := libc.malloc(ctypes.c_size_t(size)):
            libc.madvise(ctypes.c_void_p(start - start % mmap.PAGESIZE), ctypes.c_size_t(size), mmap.MADV_HUGEPAGE)
            libc.free(ctypes.c_void_p(start))  # the heap keeps the advice
        yield
    finally:
        libc.mallopt(_MMAP_MAX, _USUAL_MMAP_MAX)
        reuse_freed_memory()
