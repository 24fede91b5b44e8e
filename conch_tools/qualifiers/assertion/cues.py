"""Finding the cues of many sentences at once, with a trie whose nodes are made when a text first reaches them."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from conch_tools.qualifiers.assertion.pieces import ANY_NUMBER, WORDS, PieceArrays, is_number, keys_of
from conch_tools.storage.matrices import Array, Numbering
from conch_tools.text.phrase_table import Matches
from conch_tools.text.regexes import lazy_regex

# The marks of structure, numbered like cues. A break is a dash or a gap between cells.
OPEN, CLOSE, COLON, BREAK, STOP = range(5)
CHOICE = lazy_regex(r"\{([^{}]*)\}")  # `{is|was|}`
SEPARATORS = ":?=-|.>"
MAX_TRAILING = 4  # words after an answer: `denies any history of this`

_ROOT = 1  # node 0 matches nothing
_SLOTS = 256  # that keys are hashed into; the first is for numbers
_MARKS = np.full(256, -1)
_MARKS[list(b"([)]:-|.?")] = OPEN, OPEN, CLOSE, CLOSE, COLON, BREAK, BREAK, STOP, STOP

# By the next piece, or "" at the end: pairs of a rule's number and the rest of its cue.
Edges = Mapping[str, Sequence[Sequence[Any]]]
Numbers = tuple[int, ...]  # of rules


class Events(NamedTuple):
    """Cues and marks of structure, ordered by their ends. Of those that end together, the weightiest is last."""

    first: Array  # pieces
    stop: Array
    cue: Array  # a mark's number, or a place in CueTrie.cues
    is_trigger: Array
    is_answer: Array


class CueTrie:
    def __init__(self, root: Edges, split: Callable[[Numbers], tuple[Numbers, Numbers]]) -> None:
        """`split` says which of a wording's rules make it a limit, and which a trigger."""
        self._split, self._step = split, lru_cache(1 << 16)(self._child)
        # Wordings with the same rules are one cue. A trigger also has the rules of each trigger that it begins with.
        self.cues: list[tuple[Numbers, ...]] = [()] * (STOP + 1)
        self._numbers = Numbering()
        self._children: dict[tuple[int | str, ...], int] = {}
        # By node: its edges, its cues or 0, the last trigger on the way to it, and the slots of the keys that go on.
        self._edges: list[Edges] = [{}, root]
        self._limits, self._triggers, self._inherited = array("q", [0, 0]), array("q", [0, 0]), [0, 0]
        self._follows = bytearray(2 * _SLOTS)

    def limit(self, keys: Iterable[str]) -> int:
        return self._limits[reduce(self._step, keys, _ROOT)]

    def trigger(self, keys: Iterable[str]) -> int:
        return self._triggers[reduce(self._step, keys, _ROOT)]

    def _child(self, node: int, key: str) -> int:
        edges = self._edges[node]
        symbols = [key] if key and key in edges else []
        symbols += [ANY_NUMBER] if ANY_NUMBER in edges and is_number(key) else []
        if not symbols:
            return 0
        child = self._children.setdefault((node, *symbols), len(self._edges))
        if child == len(self._edges):
            self._add(edges_of((number, rest) for symbol in symbols for number, rest in edges[symbol]), node)
        return child

    def _add(self, edges: Edges, parent: int) -> None:
        limits, triggers = self._split(tuple(number for number, _ in edges[""])) if "" in edges else ((), ())
        trigger = self._number(triggers, *self.cues[self._inherited[parent]]) if triggers else 0
        follows = bytearray(_SLOTS)
        for slot in _slots(filter(None, edges)):
            follows[slot] = True
        self._edges.append(edges)
        self._limits.append(self._number(limits) if limits else 0)
        self._triggers.append(trigger)
        self._inherited.append(trigger or self._inherited[parent])
        self._follows += follows

    def _number(self, *cue: Numbers) -> int:
        number = STOP + 1 + self._numbers[cue]
        if number == len(self.cues):
            self.cues.append(cue)
        return number

    def _describe(self, tokens: list[str]) -> Array:
        """For each token, the node that it leads to from the root, and its slot."""
        keys, edges = list(map(str.lower, tokens)), self._edges[_ROOT]
        rows = np.zeros((len(keys), 2), np.int32)
        rows[:, 1] = _slots(keys)
        known = np.flatnonzero(np.fromiter(map(edges.__contains__, keys), np.bool_) | (rows[:, 1] == 0))
        rows[known, 0] = [self._child(_ROOT, keys[n]) for n in known.tolist()]
        return rows

    def find(self, pieces: PieceArrays) -> Events:
        """Every limit and mark, and the leftmost, then longest, triggers."""
        nodes, slots = pieces.lexicon.table(self._describe).T
        nodes, slots = nodes.take(pieces.words), slots.take(pieces.words)
        first, parted, size = np.flatnonzero(nodes > 0), pieces.begins | pieces.after_gap, 1
        nodes, limits, triggers = nodes.take(first), [], []
        while size == 1 or len(first):
            stop = first + size
            limits.append(_with_cues(first, size, np.frombuffer(self._limits, np.int64).take(nodes)))
            triggers.append(_with_cues(first, size, np.frombuffer(self._triggers, np.int64).take(nodes)))
            going = np.flatnonzero(np.frombuffer(self._follows, np.bool_).take(nodes * _SLOTS + slots.take(stop)))
            going = going[~parted[stop[going]]]
            nodes = np.fromiter(map(self._step, nodes[going].tolist(), pieces.keys(stop[going])), np.intp, len(going))
            first, nodes, size = first[going[nodes > 0]], nodes[nodes > 0], size + 1
        found = Matches(*map(np.concatenate, zip(*reversed(triggers), strict=True)))
        found = found.where(np.argsort(found.first, kind="stable"))
        found = found.where(~_is_other_dash(pieces, found.first, found.stop)).apart()
        marks, gaps = _structure(pieces)
        first, stop, cue = map(np.concatenate, zip(marks, *limits, found, gaps, strict=True))
        is_trigger, is_answer = np.zeros((2, len(first)), np.bool_)
        own = slice(len(first) - len(gaps.first) - len(found.first), len(first) - len(gaps.first))
        is_trigger[own], is_answer[own] = True, _is_answer(pieces, found)
        order = np.argsort(stop, kind="stable")
        return Events(*(column.take(order) for column in (first, stop, cue, is_trigger, is_answer)))


def edges_of(cues: Iterable[tuple[int, str]]) -> Edges:
    """Arrange cues, each with its rule's number, by their first pieces."""
    edges: dict[str, list[tuple[int, str]]] = {}
    for number, cue in dict.fromkeys(cues):
        for key, rest in _beginnings(cue):
            edges.setdefault(key, []).append((number, rest))
    return edges


@lru_cache(4096)
def _beginnings(cue: str) -> list[tuple[str, str]]:
    """Each piece that the cue may begin with, and what must then follow."""
    if choice := cue.startswith("{") and CHOICE.match(cue):
        options = dict.fromkeys(map(str.strip, choice[1].split("|")))
        return [own for option in options for own in _beginnings(f"{option}{cue[choice.end() :]}".lstrip())]
    word, _, rest = cue.partition(" ")
    key, *others = keys_of(word) or [""]
    return [(key, " ".join([*others, rest]).strip() if others else rest)]


def _slots(keys: Iterable[str]) -> list[int]:
    """Keys that share a slot only cost a look-up, so the hash seed changes no result."""
    return [0 if key == ANY_NUMBER or is_number(key) else hash(key) % _SLOTS for key in keys]


def _with_cues(first: Array, size: int, cues: Array) -> Matches:
    some = np.flatnonzero(cues > 0)
    return Matches(own := first.take(some), own + size, cues.take(some))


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
    end, going = stop.copy(), np.flatnonzero(~is_sign)
    for _ in range(MAX_TRAILING):
        going = going[pieces.has_word(end[going], WORDS["after_answer"]) & ~pieces.begins[end[going]]]
        end[going] += 1
    ends_clause = pieces.begins[end] | is_among(end, ".;)]|") | (is_among(stop, "/") & ~is_sign & ~is_letter)
    ends_clause |= is_among(end, ",") & ((end == stop) | is_among(first - 1, SEPARATORS))  # not `denies any history, `
    is_labelled = is_among(stop + 1, ":") & ~pieces.begins[stop + 1]
    is_asked = (is_among(first - 1, SEPARATORS) | gap_before) & (gap_after | is_among(stop, "(-") | is_labelled)
    stands_apart = gap_after & ((stop > first + 1) | gap_before)  # a dash is mostly just a dash
    found: Array = ~pieces.begins[first] & (ends_clause | np.where(is_sign, stands_apart, is_asked))
    return found


def _structure(pieces: PieceArrays) -> tuple[Matches, Matches]:
    """The marks, and the gaps between cells, which hold no piece."""
    at = np.flatnonzero((_MARKS >= 0).take(pieces.marks))
    kinds = _MARKS[pieces.marks[at]]
    is_joined = pieces.touch(at) & (kinds >= BREAK) & ~pieces.is_among(at + 1, "-|")  # the hyphen of `x-ray`
    is_short = (pieces.ends[at - 1] - pieces.starts[at - 1] <= 3) & pieces.touch(at - 1)  # St. John's wort
    is_short &= ~pieces.is_among(at - 2, "/") | pieces.begins[at - 1]
    marks = Matches(at, at + 1, kinds).where(~is_joined & ~(is_short & pieces.is_among(at, ".")))
    gaps = np.flatnonzero(pieces.after_gap)
    gaps = gaps[pieces.cells[gaps - 1] >= 0]
    return marks, Matches(gaps, gaps, np.full(len(gaps), BREAK))
