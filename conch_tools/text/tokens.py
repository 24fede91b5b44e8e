"""Clinical tokens, and the lexicon that numbers them.

No token holds a space, or depends on anything beyond one. So each distinct run of non-space characters, such as
`(BID),`, is cut into tokens only once.
"""

import re
from array import array
from collections.abc import Callable

import numpy as np

from conch_tools.storage.matrices import Array, Numbering, ranges

_LETTER = r"[\w\u0300-\u036f]"  # with combining accents
TOKEN = re.compile(
    rf"""
      [A-Za-z]{_LETTER}+ (?:-{_LETTER}+)* (?:['’](?:t|[^\W\d]{{3,}})\b)?    # x-ray, doesn't, O'Brien
    | [A-Za-z] (?: (?:\.[A-Za-z]\b)+\.? | (?:[/&][A-Za-z]\b)+ )             # b.i.d., c/o, I&D
    | [A-Z]\.(?=[a-z]{{4}})                                               # E.coli
    | \d+ (?:[./:]\d+|,\d{{3}}\b)* (?:(?:st|nd|rd|th|[A-Z])\b)? (?:-{_LETTER}+)*  # 0.125, 120/80, 5-FU; not a unit
    | {_LETTER}+ (?:-{_LETTER}+)*
    | ['’][sS]\b
    | [^\s\ufeff]
    """,
    re.VERBOSE,
)
_IS_SPACE = np.zeros(0x3002, np.bool_)  # by code point; the last stands for all higher ones
_IS_SPACE[list(map(ord, re.findall(r"\s", np.arange(0x3001, dtype="<u4").tobytes().decode("utf-32-le"))))] = True


class Lexicon:
    """The distinct tokens seen so far, by number, and what the stages have worked out about each."""

    def __init__(self) -> None:
        self._numbers, self._runs = Numbering(), Numbering()
        self.number = self._numbers.__getitem__
        self.number("")  # 0 stands for no token, as beyond a sentence's end
        self._run_bounds = array("i", [0])  # where each run's tokens lie in the next array
        self._run_tokens = array("i")  # three for each token: its number, and its start and end in the run
        self._tables: dict[Callable[[list[str]], Array], tuple[Array, int]] = {}

    def __len__(self) -> int:
        return len(self._numbers) + len(self._runs)

    def table(self, describe: Callable[[list[str]], Array]) -> Array:
        """A row for each token, by its number. `describe` gives the rows of some tokens, and sees each only once."""
        table, filled = self._tables.get(describe) or (np.empty(0), 0)
        size = len(self._numbers)
        if filled < size:
            rows = describe(self._numbers.since(filled))
            if size > len(table):
                table, old = np.empty((2 * size, *rows.shape[1:]), rows.dtype), table
                table[:filled] = old[:filled] if filled else rows[:0]
            table[filled:size] = rows
            self._tables[describe] = table, size
        return table[:size]

    def split(self, text: str) -> tuple[Array, Array, Array]:
        """The number, start and end of each token of the text."""
        known = len(self._runs)
        runs = np.array(list(map(self._runs.__getitem__, text.split())), np.intp)
        for run in self._runs.since(known):
            if run.isalpha():
                self._run_tokens.extend((self.number(run), 0, len(run)))
            else:
                for token in TOKEN.finditer(run):
                    self._run_tokens.extend((self.number(token[0]), *token.span()))
            self._run_bounds.append(len(self._run_tokens) // 3)
        is_space = _IS_SPACE.take(np.frombuffer(f" {text}".encode("utf-32-le", "surrogatepass"), "<u4"), mode="clip")
        bounds = np.frombuffer(self._run_bounds, np.int32)
        firsts = bounds[runs]
        counts = bounds[runs + 1] - firsts
        numbers, starts, ends = np.frombuffer(self._run_tokens, np.int32).reshape(-1, 3)[ranges(firsts, counts)].T
        offsets = np.repeat(np.flatnonzero(is_space[:-1] > is_space[1:]), counts)
        return numbers.astype(np.intp), offsets + starts, offsets + ends
