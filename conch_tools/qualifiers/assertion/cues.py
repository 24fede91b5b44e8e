"""Finding the cues of many sentences at once, with a trie whose nodes are made when a text first reaches them."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, reduce
from operator import contains
from typing import NamedTuple

import numpy as np

from conch_tools.qualifiers.assertion.pieces import ANY_NUMBER, WORDS, PieceArrays, is_number, keys_of
from conch_tools.storage.matrices import Array
from conch_tools.text.phrase_table import Matches

# The marks of structure, numbered like cues. A break is a dash or a gap between cells.
OPEN, CLOSE, COLON, BREAK, STOP = range(5)
LIMIT, TRIGGER = 1, 2  # what a node's cue can be
CHOICE = re.compile(r"\{([^{}]*)\}")  # `{is|was|}`
SEPARATORS = ":?=-|.>"
MAX_TRAILING = 4  # words after an answer: `denies any history of this`

_CONTINUES = 4
_ROOT = 3  # so that the numbers of cues come after those of the marks; node 0 matches nothing
_MARKS = np.full(256, -1)
_MARKS[list(b"([)]:-|.?")] = OPEN, OPEN, CLOSE, CLOSE, COLON, BREAK, BREAK, STOP, STOP

Edges = dict[str, list[tuple[int, str]]]  # by the next piece, or "" at the end: a rule's number and its cue's rest


class Events(NamedTuple):
    """Cues and marks of structure, ordered by their ends. Of those that end together, the weightiest is last."""

    first: Array  # pieces
    stop: Array
    cue: Array  # a mark's number, or twice a node, plus one for a trigger
    is_answer: Array


class CueTrie:
    def __init__(self, cues: Iterable[tuple[int, str]], kind: Callable[[list[int]], int]) -> None:
        """Each cue comes with its rule's number. `kind` says whether the rules of a cue make it a limit or trigger."""
        self._kind, self._kinds = kind, array("b", bytes(_ROOT + 1))
        self._edges: list[Edges] = [{}] * _ROOT + [_edges(cues)]
        self._children: dict[tuple[int | str, ...], int] = {}
        self._step = lru_cache(1 << 16)(self._child)
        self.parents = [0] * (_ROOT + 1)

    def node(self, keys: Iterable[str]) -> int:
        return reduce(self._step, keys, _ROOT)

    def rules_at(self, node: int) -> list[int]:
        return [number for number, _ in self._edges[node].get("", ())]

    def _child(self, node: int, key: str) -> int:
        edges = self._edges[node]
        symbols = [key] if key and key in edges else []
        symbols += [ANY_NUMBER] if ANY_NUMBER in edges and is_number(key) else []
        if not symbols:
            return 0
        child = self._children.setdefault((node, *symbols), len(self._edges))
        if child == len(self._edges):
            self._edges.append(own := _edges(rest for symbol in symbols for rest in edges[symbol]))
            self.parents.append(node)
            self._kinds.append(self._kind(self.rules_at(child)) | _CONTINUES * any(own))
        return child

    def _first_nodes(self, keys: list[str]) -> Array:
        edges = self._edges[_ROOT]
        return np.array(
            [self._child(_ROOT, key) if key in edges or is_number(key) else 0 for key in map(str.lower, keys)], np.intp
        )

    def find(self, pieces: PieceArrays) -> Events:
        """Every limit and mark, and the leftmost, then longest, triggers."""
        nodes = pieces.lexicon.table(self._first_nodes)[pieces.words]
        first, parted, size = np.flatnonzero(nodes), pieces.begins | pieces.after_gap, 1
        nodes, numbers, limits, triggers = nodes[first], pieces.lexicon.table(_are_numbers), [], []
        while size == 1 or len(first):
            kinds = np.array(self._kinds)[nodes]
            limits.append(Matches(first, first + size, 2 * nodes).where(kinds & LIMIT > 0))
            triggers.append(Matches(first, first + size, 2 * nodes + 1).where(kinds & TRIGGER > 0))
            going = (kinds >= _CONTINUES) & ~parted[first + size]
            first, nodes = first[going], nodes[going]
            edges, keys = map(self._edges.__getitem__, nodes.tolist()), pieces.keys[first + size]
            going = np.fromiter(map(contains, edges, keys), np.bool_) | numbers[pieces.words[first + size]]
            first, nodes = first[going], np.fromiter(map(self._step, nodes[going].tolist(), keys[going]), np.intp)
            first, nodes, size = first[nodes > 0], nodes[nodes > 0], size + 1
        found = Matches(*map(np.concatenate, zip(*reversed(triggers), strict=True)))
        found = found.where(np.argsort(found.first, kind="stable"))
        found = found.where(~_is_other_dash(pieces, found.first, found.stop)).apart()
        marks, gaps = _structure(pieces)
        first, stop, cue = map(np.concatenate, zip(marks, *limits, found, gaps, strict=True))
        is_answer = np.zeros(len(first), np.bool_)
        is_answer[len(first) - len(gaps.first) - len(found.first) :][: len(found.first)] = _is_answer(pieces, found)
        order = np.argsort(stop, kind="stable")
        return Events(first[order], stop[order], cue[order], is_answer[order])


def _edges(cues: Iterable[tuple[int, str]]) -> Edges:
    edges: Edges = {}
    for number, cue in dict.fromkeys(cues):
        for key, rest in _beginnings(cue):
            edges.setdefault(key, []).append((number, rest))
    return edges


def _beginnings(cue: str) -> Iterator[tuple[str, str]]:
    """Each piece that the cue may begin with, and what must then follow."""
    if choice := cue.startswith("{") and CHOICE.match(cue):
        for option in dict.fromkeys(map(str.strip, choice[1].split("|"))):
            yield from _beginnings(f"{option}{cue[choice.end() :]}".lstrip())
    else:
        word, _, rest = cue.partition(" ")
        key, *others = keys_of(word) or [""]
        yield key, " ".join([*others, rest]).strip() if others else rest


def _are_numbers(keys: list[str]) -> Array:
    return np.fromiter(map(is_number, map(str.lower, keys)), np.bool_)


def _are_trailing(keys: list[str]) -> Array:
    return np.fromiter(map(WORDS["after_answer"].__contains__, map(str.lower, keys)), np.bool_)


def _is_other_dash(pieces: PieceArrays, first: Array, stop: Array) -> Array:
    """The hyphen of `x-ray` is no minus sign, and the list item `- free` is not the suffix `-free`."""
    touches = pieces.touch(first)
    is_hyphen = touches & pieces.touch(first - 1) & (pieces.marks[first - 1] == 0) & (pieces.marks[first + 1] == 0)
    found: Array = pieces.is_among(first, "-") & np.where(stop == first + 1, is_hyphen, ~touches)
    return found


def _is_answer(pieces: PieceArrays, cues: Matches) -> Array:
    """The `no` of `Rash: no, cough: yes` and the sign of `Rash (-), cough` say nothing about what follows them."""
    first, stop, is_among = cues.first, cues.stop, pieces.is_among
    is_sign, gap_before, gap_after = pieces.marks[first] > 0, pieces.after_gap[first], pieces.after_gap[stop]
    is_letter = (pieces.starts[stop] - pieces.starts[first] == 1) & pieces.touch(stop)  # the `n` of `n/v`
    end, trailing = stop, pieces.lexicon.table(_are_trailing)
    for _ in range(MAX_TRAILING):
        end = end + (trailing[pieces.words[end]] & ~pieces.begins[end] & ~is_sign)
    ends_clause = pieces.begins[end] | is_among(end, ".;)]|") | (is_among(stop, "/") & ~is_sign & ~is_letter)
    ends_clause |= is_among(end, ",") & ((end == stop) | is_among(first - 1, SEPARATORS))  # not `denies any history, `
    is_labelled = is_among(stop + 1, ":") & ~pieces.begins[stop + 1]
    is_asked = (is_among(first - 1, SEPARATORS) | gap_before) & (gap_after | is_among(stop, "(-") | is_labelled)
    stands_apart = gap_after & ((stop > first + 1) | gap_before)  # a dash is mostly just a dash
    found: Array = ~pieces.begins[first] & (ends_clause | np.where(is_sign, stands_apart, is_asked))
    return found


def _structure(pieces: PieceArrays) -> tuple[Matches, Matches]:
    """The marks, and the gaps between cells, which hold no piece."""
    at = np.flatnonzero(pieces.marks)
    kinds = _MARKS[pieces.marks[at]]
    is_joined = pieces.touch(at) & (kinds >= BREAK) & ~pieces.is_among(at + 1, "-|")  # the hyphen of `x-ray`
    is_short = (pieces.ends[at - 1] - pieces.starts[at - 1] <= 3) & pieces.touch(at - 1)  # St. John's wort
    is_short &= ~pieces.is_among(at - 2, "/") | pieces.begins[at - 1]
    marks = Matches(at, at + 1, kinds).where((kinds >= 0) & ~is_joined & ~(is_short & pieces.is_among(at, ".")))
    gaps = np.flatnonzero(pieces.after_gap)
    gaps = gaps[pieces.cells[gaps - 1] >= 0]
    return marks, Matches(gaps, gaps, np.full(len(gaps), BREAK))
