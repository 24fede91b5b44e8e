# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False, auto_pickle=False
"""The two scans that look up every position of a batch by a hash: of its text for tokens, and of those for phrases.

They are compiled because a hash grows step by step, for a number of steps that differs at each position.
"""

from cpython.unicode cimport Py_UNICODE_ISSPACE, PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

import os

import numpy as np

cdef uint64_t _MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio
MULTIPLIER = _MULTIPLIER


cdef class Runs:
    """The tokens of each distinct run of non-space characters, which is known by a 64-bit hash."""

    cdef object cut, number
    cdef uint64_t seed
    cdef uint64_t[:, ::1] slots  # a hash table with linear probing: a run's hash or 0, and where its tokens lie
    cdef Py_ssize_t[:, ::1] tokens  # for each: its number, and its start and end in the run
    cdef Py_ssize_t run_count, token_count

    def __init__(self, cut, number):
        """`cut` gives the text, start and end of each token in a run, and `number` the number of a token's text."""
        self.cut, self.number = cut, number
        self.seed = int.from_bytes(os.urandom(8))  # so that no text can be made to collide
        self.slots, self.tokens = np.zeros((256, 2), np.uint64), np.empty((256, 3), np.intp)

    def __len__(self):
        """How full it is: the runs, but a long one such as `3|7|1|…` counts for every eight of its tokens."""
        return max(self.run_count, self.token_count // 8)

    def split(self, str text not None):
        """Three rows, with the number, start and end of each token of the text."""
        cdef Py_ssize_t size = len(text), at = 0, count = 0, start, slot, token
        cdef Py_ssize_t[:, ::1] found = np.empty((3, size // 4 + 1), np.intp)
        cdef int kind = PyUnicode_KIND(text)
        cdef void* characters = PyUnicode_DATA(text)
        cdef uint64_t key, place
        while at < size:
            start, key = at, self.seed
            while at < size and not Py_UNICODE_ISSPACE(PyUnicode_READ(kind, characters, at)):
                key = (key ^ <uint64_t>PyUnicode_READ(kind, characters, at)) * _MULTIPLIER
                key ^= key >> 32
                at += 1
            if at > start:
                key |= 1ULL << 63
                slot = self.slot_of(key)
                place = self.slots[slot, 1] if self.slots[slot, 0] else self.add(key, text[start:at])
                for token in range(<uint32_t>(place >> 32), <uint32_t>place):
                    if count == found.shape[1]:
                        found = np.hstack([found, found])
                    found[0, count] = self.tokens[token, 0]
                    found[1, count] = self.tokens[token, 1] + start
                    found[2, count] = self.tokens[token, 2] + start
                    count += 1
            at += 1
        return np.asarray(found)[:, :count]

    cdef inline Py_ssize_t slot_of(self, uint64_t key) noexcept:
        """The slot that has the key, or else the empty one that it belongs in."""
        cdef Py_ssize_t mask = self.slots.shape[0] - 1, slot = key & mask
        while self.slots[slot, 0] and self.slots[slot, 0] != key:
            slot = (slot + 1) & mask
        return slot

    cdef uint64_t add(self, uint64_t key, str run) except? 0:
        """Cut a new run. Gives its first row of `tokens` and the row after its last, as two halves of one number."""
        cdef uint64_t place = <uint64_t>self.token_count << 32
        cdef uint64_t[:, ::1] old
        cdef Py_ssize_t n
        for token, start, end in self.cut(run):
            n = self.token_count
            if n == self.tokens.shape[0]:
                self.tokens = np.vstack([self.tokens, self.tokens])
            self.tokens[n, 0], self.tokens[n, 1], self.tokens[n, 2] = self.number(token), start, end
            self.token_count += 1
        place |= self.token_count
        self.run_count += 1
        if 2 * self.run_count > self.slots.shape[0]:
            old, self.slots = self.slots, np.zeros((2 * self.slots.shape[0], 2), np.uint64)
            for n in range(old.shape[0]):
                if old[n, 0]:
                    self.put(old[n, 0], old[n, 1])
        self.put(key, place)
        return place

    cdef inline void put(self, uint64_t key, uint64_t place) noexcept:
        cdef Py_ssize_t slot = self.slot_of(key)
        self.slots[slot, 0], self.slots[slot, 1] = key, place


def find_phrases(
    const uint64_t[::1] hashes,
    const int32_t[::1] values,
    const uint8_t[::1] continues,
    const int32_t[::1] buckets,
    const uint64_t[::1] keys,
    const uint8_t[::1] parted,
):
    """Three rows, with the first token, stop and value of each match: by the first token, and the longest first.

    The first four arguments are a PhraseTable's. The others have each token's hash, and whether a cell begins with it.
    """
    cdef Py_ssize_t size = min(keys.shape[0], parted.shape[0]), count = 0, first, stop, row
    cdef Py_ssize_t rows = min(hashes.shape[0], values.shape[0], continues.shape[0])
    cdef Py_ssize_t[:, ::1] found = np.empty((3, size // 4 + 1), np.intp)
    cdef uint64_t rolled
    for first in reversed(range(size if buckets.shape[0] else 0)):
        rolled = 0
        for stop in range(first + 1, size + 1):
            rolled = rolled * _MULTIPLIER + keys[stop - 1]
            row = max(buckets[(rolled >> 32) * buckets.shape[0] >> 32], 0)
            while row < rows and hashes[row] < rolled:
                row += 1
            if row >= rows or hashes[row] != rolled:
                break
            if values[row] >= 0:
                if count == found.shape[1]:
                    found = np.hstack([found, found])
                found[0, count], found[1, count], found[2, count] = first, stop, values[row]
                count += 1
            if not continues[row] or stop == size or parted[stop]:
                break
    return np.asarray(found)[:, :count][:, ::-1]
