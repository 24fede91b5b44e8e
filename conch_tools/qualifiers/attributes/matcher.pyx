# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""A backtracking matcher for patterns over symbols, with the semantics of Python's regular expressions.

It is compiled because each step depends on the one before. `re` can't skip to the words at which a pattern may begin,
and can't save a compiled pattern. notation.py writes the programs.
"""

cimport cython
from libc.stdint cimport int16_t, int32_t, uint8_t

import numpy as np

# An instruction is an operation, an argument and a jump, which counts from the instruction.
cpdef enum:
    TAKE  # the next symbol, which must be in the argument's set
    TRY  # what follows, if the next symbol is in the argument's set; failing that, jump
    JUMP
    REQUIRE  # that what follows matches, as many symbols back as the argument says; then jump
    FORBID  # the opposite
    MARK  # this place, in the argument's column
    ACCEPT  # with the argument as the match's label

# The columns of a match. Two pairs of marks follow them.
cpdef enum:
    PATTERN
    LABEL
    FIRST
    STOP
    MARKS

cdef enum:
    COLUMNS = MARKS + 4
    MAX_DEPTH = 2000  # a repetition ends there, before the stack does


def search(const int32_t[:, ::1] program, const uint8_t[:, ::1] sets, const int32_t[::1] entries,
           const uint8_t[:, ::1] hints, const int16_t[::1] symbols, int16_t end):
    """A row for each match: by sentence, then by pattern, then from the left. Those of a pattern don't overlap.

    A sentence begins at each symbol `end`. `hints` has a byte for each symbol and pattern. A pattern is tried only in
    a sentence whose bytes have all eight bits between them, and there only at symbols with the lowest bit.
    """
    cdef Py_ssize_t patterns = hints.shape[1], first = 0, stop, pattern, at
    if patterns != entries.shape[0] or hints.shape[0] != sets.shape[1]:
        raise ValueError("the hints do not fit the program")
    if np.asarray(symbols).view(np.uint16).max(initial=0) >= sets.shape[1]:
        raise ValueError("a symbol is unknown to the program")
    cdef _Matcher matcher = _Matcher()
    matcher.program, matcher.sets, matcher.symbols = program, sets, symbols
    cdef uint8_t[::1] present = np.zeros(patterns, np.uint8)
    while first < symbols.shape[0]:
        stop = first
        while stop == first or (stop < symbols.shape[0] and symbols[stop] != end):
            _add_bits(&present[0], &hints[symbols[stop], 0], patterns)
            stop += 1
        for pattern in range(patterns):
            at = first if present[pattern] == 0xFF else stop
            present[pattern] = 0
            while at < stop:
                at = matcher.record(pattern, entries[pattern], at) if hints[symbols[at], pattern] & 1 else at + 1
        first = stop
    return np.asarray(matcher.matches)[: matcher.count]


cdef inline void _add_bits(uint8_t* bits, const uint8_t* more, Py_ssize_t size) noexcept:
    cdef Py_ssize_t n
    for n in range(size):
        bits[n] |= more[n]


@cython.final
cdef class _Matcher:
    cdef const int32_t[:, ::1] program
    cdef const uint8_t[:, ::1] sets
    cdef const int16_t[::1] symbols
    cdef Py_ssize_t[:, ::1] matches  # the row after the last is the one being tried
    cdef Py_ssize_t count

    def __init__(self):
        self.matches = np.zeros((256, COLUMNS), np.intp)

    cdef Py_ssize_t record(self, Py_ssize_t pattern, Py_ssize_t entry, Py_ssize_t at) except -2:
        """Keep the pattern's match at this place, if there is one. Return where to try next."""
        cdef Py_ssize_t stop = self.run(entry, at, 0)
        if stop < 0:
            return at + 1
        self.matches[self.count, PATTERN] = pattern
        self.matches[self.count, FIRST] = at
        self.matches[self.count, STOP] = stop
        self.count += 1
        if self.count == self.matches.shape[0]:
            self.matches = np.concatenate([self.matches, np.zeros_like(self.matches)])
        return max(stop, at + 1)

    cdef Py_ssize_t run(self, Py_ssize_t step, Py_ssize_t at, int depth) except -2:
        """Where the match from this instruction and this place stops, or -1."""
        cdef Py_ssize_t stop, size = self.symbols.shape[0]
        cdef int32_t operation, argument
        while depth < MAX_DEPTH:
            operation, argument = self.program[step, 0], self.program[step, 1]
            if operation == TAKE:
                if at == size or not self.sets[argument, self.symbols[at]]:
                    break
                at += 1
            elif operation == TRY:
                if at == size or self.sets[argument, self.symbols[at]]:
                    stop = self.run(step + 1, at, depth + 1)
                    if stop >= 0:
                        return stop
            elif operation == REQUIRE or operation == FORBID:
                if (at >= argument and self.run(step + 1, at - argument, depth + 1) >= 0) == (operation == FORBID):
                    break
            elif operation == MARK:
                stop = self.run(step + 1, at, depth + 1)
                if stop >= 0:
                    self.matches[self.count, argument] = at
                return stop
            elif operation == ACCEPT:
                self.matches[self.count, LABEL] = argument
                return at
            step += self.program[step, 2]
        return -1
