"""Finding the cues of many sentences at once, with a trie whose nodes are made when a text first reaches them."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from functools import cache, reduce
from itertools import repeat
from operator import itemgetter
from typing import NamedTuple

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
_NO_KEY, _NUMBER = range(2)  # the symbols of a key that no cue has, and of ANY_NUMBER
_INITIAL = itemgetter(slice(1))
_UNMADE = -1  # where an edge leads until a text first takes it
_MARKS = np.full(256, -1)
_MARKS[list(b"([)]:-|.?")] = OPEN, OPEN, CLOSE, CLOSE, COLON, BREAK, BREAK, STOP, STOP

Numbers = tuple[int, ...]  # of rules


class Events(NamedTuple):
    """Cues and marks of structure, ordered by their ends. Of those that end together, the weightiest is last."""

    first: Array  # pieces
    stop: Array
    cue: Array  # a mark's number, or a place in CueTrie.cues
    is_trigger: Array
    is_answer: Array


class CueTrie:
    def __init__(
        self, keys: list[str], states: Mapping[str, Array], split: Callable[[Numbers], tuple[Numbers, Numbers]]
    ) -> None:
        """From what `compile_cues` gives. `split` says which of a wording's rules make it a limit, and a trigger."""
        self._split, self._size, self._symbols = split, len(keys), dict(zip(keys, range(len(keys)), strict=True))
        self._bounds, self._steps = states["bounds"].data, states["steps"].data
        self._of_numbers = states["numbers"].tolist()
        # Wordings with the same rules are one cue. A trigger also has the rules of each trigger that it begins with.
        self.cues: list[tuple[Numbers, ...]] = [()] * (STOP + 1)
        self._numbers = Numbering()
        # A node is a set of states, with the last trigger on the way to it. It has a limit and a trigger, or 0.
        self._nodes: dict[tuple[Numbers, int], int] = {}
        self._limits, self._triggers = array("q", [0]), array("q", [0])
        # All edges, as sorted codes for a node and a symbol, with the nodes that they lead to, made or not.
        self._codes, self._targets = array("q", [0]), array("q", [0])
        self._unmade: list[tuple[Numbers, int]] = [((), 0)]
        self._node((0,), 0)

    def limit(self, keys: Iterable[str]) -> int:
        return self._limits[reduce(self._child, keys, _ROOT)]

    def trigger(self, keys: Iterable[str]) -> int:
        return self._triggers[reduce(self._child, keys, _ROOT)]

    def _child(self, node: int, key: str) -> int:
        code = node * self._size + self._symbols.get(key, _NUMBER if key[:1].isdigit() else _NO_KEY)
        edge = bisect_right(self._codes, code) - 1
        return self._target(edge) if self._codes[edge] == code else 0

    def _target(self, edge: int) -> int:
        if self._targets[edge] == _UNMADE:
            self._targets[edge] = self._nodes.get(self._unmade[edge]) or self._node(*self._unmade[edge])
        return self._targets[edge]

    def _node(self, states: Numbers, inherited: int) -> int:
        node = self._nodes[states, inherited] = len(self._limits)
        edges: dict[int, list[int]] = {}
        for state in states:
            steps = iter(self._steps[self._bounds[state] : self._bounds[state + 1]])
            for symbol, following in zip(steps, steps, strict=True):
                edges.setdefault(symbol, []).append(following)
        limits, triggers = self._split(tuple(sorted(set(edges.pop(_NO_KEY))))) if _NO_KEY in edges else ((), ())
        trigger = self._number(triggers, *self.cues[inherited]) if triggers else 0
        self._limits.append(self._number(limits) if limits else 0)
        self._triggers.append(trigger)
        for symbol in self._of_numbers if _NUMBER in edges else ():
            edges[symbol] = edges.get(symbol, []) + edges[_NUMBER]
        for symbol in sorted(edges):
            self._codes.append(node * self._size + symbol)
            self._targets.append(_UNMADE)
            self._unmade.append((tuple(dict.fromkeys(edges[symbol])), trigger or inherited))
        return node

    def _number(self, *cue: Numbers) -> int:
        number = STOP + 1 + self._numbers[cue]
        if number == len(self.cues):
            self.cues.append(cue)
        return number

    def _follow(self, nodes: Array, symbols: Array) -> Array:
        """Where each symbol leads from each node, or 0."""
        wanted = nodes * self._size + symbols
        at = np.searchsorted(np.frombuffer(self._codes, np.int64), wanted, "right") - 1
        at *= np.frombuffer(self._codes, np.int64).take(at) == wanted  # edge 0 leads nowhere
        for edge in set(at[np.frombuffer(self._targets, np.int64).take(at) == _UNMADE].tolist()):
            self._target(edge)
        targets: Array = np.frombuffer(self._targets, np.int64).take(at)
        return targets

    def _describe(self, tokens: list[str]) -> Array:
        """For each token, its symbol, and the node that this leads to from the root."""
        symbols = np.fromiter(map(self._symbols.get, map(str.lower, tokens), repeat(_NO_KEY)), np.intp, len(tokens))
        symbols[(symbols == _NO_KEY) & np.fromiter(map(str.isdigit, map(_INITIAL, tokens)), np.bool_)] = _NUMBER
        return np.column_stack([symbols, self._follow(np.array(_ROOT), symbols)])

    def find(self, pieces: PieceArrays) -> Events:
        """Every limit and mark, and the leftmost, then longest, triggers."""
        symbols, nodes = (own.take(pieces.words) for own in pieces.lexicon.table(self._describe).T)
        goes_on, first, size = (symbols != _NO_KEY) & ~pieces.begins & ~pieces.after_gap, np.flatnonzero(nodes > 0), 1
        nodes, limits, triggers = nodes.take(first), [], []
        while size == 1 or len(first):
            limits.append(_with_cues(first, size, np.frombuffer(self._limits, np.int64).take(nodes)))
            triggers.append(_with_cues(first, size, np.frombuffer(self._triggers, np.int64).take(nodes)))
            going = np.flatnonzero(goes_on.take(first + size))
            first = first.take(going)
            nodes = self._follow(nodes.take(going), symbols.take(first + size))
            first, nodes, size = first[nodes > 0], nodes[nodes > 0], size + 1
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


def compile_cues(cues: Iterable[tuple[int, str]]) -> tuple[list[str], dict[str, Array]]:
    """An automaton for cues, each with its rule's number: the key of each symbol, and the states.

    State 0 is the start, and each other is the rest of a rule's cue. A state's steps are pairs of a symbol and the
    next state; or, where the cue is complete, of _NO_KEY and the rule's number.
    """
    symbols, states, beginnings = Numbering(), Numbering(), cache(_beginnings)
    for key in ("", ANY_NUMBER, *sorted(WORDS["numbers"])):
        symbols[key] = len(symbols)
    steps: list[int] = []
    bounds, waiting = [0], [list(dict.fromkeys(cues))]
    for rests in waiting:
        for number, cue in rests:
            for key, rest in beginnings(cue):
                if key and (number, rest) not in states:
                    waiting.append([(number, rest)])
                steps += symbols[key], (1 + states[number, rest] if key else number)
        bounds.append(len(steps))
    numbers = [symbol for key, symbol in symbols.items() if is_number(key)]
    arrays = {"bounds": bounds, "steps": steps, "numbers": numbers}
    return list(symbols), {name: np.array(own, np.int32) for name, own in arrays.items()}


def _beginnings(cue: str) -> list[tuple[str, str]]:
    """Each piece that the cue may begin with, and what must then follow."""
    if choice := cue.startswith("{") and CHOICE.match(cue):
        options = dict.fromkeys(map(str.strip, choice[1].split("|")))
        return [own for option in options for own in _beginnings(f"{option}{cue[choice.end() :]}".lstrip())]
    word, _, rest = cue.partition(" ")
    key, *others = keys_of(word) or [""]
    return [(key, " ".join([*others, rest]).strip() if others else rest)]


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
    kinds = _MARKS.take(pieces.marks.take(at))
    is_joined = pieces.touch(at) & (kinds >= BREAK) & ~pieces.is_among(at + 1, "-|")  # the hyphen of `x-ray`
    is_short = (pieces.ends[at - 1] - pieces.starts[at - 1] <= 3) & pieces.touch(at - 1)  # St. John's wort
    is_short &= ~pieces.is_among(at - 2, "/") | pieces.begins[at - 1]
    marks = Matches(at, at + 1, kinds).where(~is_joined & ~(is_short & pieces.is_among(at, ".")))
    gaps = np.flatnonzero(pieces.after_gap)
    gaps = gaps[pieces.cells[gaps - 1] >= 0]
    return marks, Matches(gaps, gaps, np.full(len(gaps), BREAK))
