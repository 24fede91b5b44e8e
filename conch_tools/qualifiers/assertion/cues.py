"""Finding many literal phrases in a text at once, whatever their case and spacing."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import groupby, pairwise
from typing import Generic, TypeVar

Meaning = TypeVar("Meaning")

_PIECE = re.compile(r"\w+|\S")
_WORD = re.compile(r"\w")
_NOT = "(?:not|(?:do|does|did|has|have|had|is|are|was|were)n'?t)"
_CONTRACTED_NOT = re.compile(rf"\b{_NOT}\b")


def fold(text: str) -> str:
    """Lower case with the same offsets: U+0130 is the only character that `lower` lengthens."""
    return text.lower() if text.isascii() else text.replace("İ", "i").replace("’", "'").replace("–", "-").lower()


def cue_key(text: str) -> str:
    """What all spellings of one cue share. `doesn't`, `wasnt` and the like are spellings of `not`."""
    return " ".join(_PIECE.findall(_CONTRACTED_NOT.sub("not", fold(text))))


class CueFinder(Generic[Meaning]):
    """Finds the leftmost, then longest, whole-word matches of the keys of `meanings`, which `cue_key` made."""

    def __init__(self, meanings: Mapping[str, Meaning]) -> None:
        self._meanings = meanings
        # `re` skips to a character of a set several times faster than to a `\b`. So a match begins with a non-word
        # character: the one before a cue, which an empty group then follows, or else the first of a cue such as `-ve`.
        marks = _trie(_steps(key) for key in meanings if not _WORD.match(key))
        words = _trie(_steps(key) for key in meanings if _WORD.match(key))
        self._search = re.compile(rf"\W(?:{words}()|(?<! ){marks})").search

    def find(self, text: str, start: int, end: int) -> list[tuple[int, int, Meaning]]:
        """The start, end and meaning of each cue. `text` is folded, and has a space in front."""
        found = []
        while match := self._search(text, start, end):
            first, start = match.span()
            if match.lastindex:
                first += 1
            written = text[first:start]
            found.append((first, start, self._meanings[written if written in self._meanings else cue_key(written)]))
        return found


@cache
def _steps(key: str) -> tuple[str, ...]:
    """The patterns that match a cue, a character or a space at a time."""
    pieces = key.split(" ")
    steps = _letters(pieces[0]) if _WORD.match(key) else [f"(?<={re.escape(key[0])})"]
    for before, piece in pairwise(pieces):
        if _WORD.match(before) and _WORD.match(piece):
            steps.append(r"\s+")
        elif before != "-" or len(steps) > 1:  # `-free` is not the list item `- free`
            steps.append(r"\s*")
        steps += _letters(piece)
    return (*steps, r"\b" if _WORD.match(pieces[-1]) else "")


def _letters(piece: str) -> list[str]:
    return [_NOT] if piece == "not" else list(map(re.escape, piece))


def _trie(cues: Iterable[tuple[str, ...]]) -> str:
    """One pattern for all the cues, which tries a cue's last step only after the longer cues."""
    branches = []
    for step, group in groupby(sorted(cues, key=lambda steps: (len(steps) == 1, steps)), lambda steps: steps[0]):
        rests = [steps[1:] for steps in group if len(steps) > 1]
        branches.append(step + _trie(rests) if rests else step)
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches or ['(?!)'])})"
