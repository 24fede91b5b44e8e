"""A candidate phrase as words, with its abbreviations spelt out but its offsets kept."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache

from conch_tools.index.names import word_keys
from conch_tools.text.phrases import CONJUNCTIONS, DETERMINERS, PREPOSITIONS, WORDS, head_word
from conch_tools.text.words import WORD, lower, words, written_words

MAX_WORDS = 40  # of a longer span, only the start is read

Offsets = list[tuple[int, int]]


class Phrase:
    __slots__ = ("_offsets", "core", "expanded", "head", "keys", "text", "unit_end", "words", "written")

    def __init__(self, text: str, written: list[str], expansion: str | None, head: str, english: bool) -> None:
        self.text, self.written = text, written
        self._offsets: Offsets | None = None
        self.words = tuple(map(str.lower if text.isascii() else lower, written))
        self.head = _head_position(self.words, head)
        self.expanded: list[bool] = []  # for each word, if any is
        if expansion and (spelt := written_words(expansion)[:MAX_WORDS]):
            head_start = self.offsets[self.head][0]
            self._offsets, self.expanded = _aligned(written, self.offsets, spelt)
            self.written, self.words = spelt, tuple(map(lower, spelt))
            self.head = max(self.words_before(head_start + 1) - 1, 0)
        self.keys = word_keys(self.words, english)
        self.core = self._core() if english and self.head else 0  # the first word after any determiner or possessor
        self.unit_end = size = len(self.words)  # the preposition after the head, or else the end
        if english and self.head < size - 2:
            self.unit_end = next((n for n in range(self.head + 1, size - 1) if self.words[n] in PREPOSITIONS), size)

    @property
    def offsets(self) -> Offsets:
        """In the span's text. An expansion's words all have the abbreviation's."""
        if self._offsets is None:
            self._offsets = list(map(re.Match.span, WORD.finditer(self.text)))[:MAX_WORDS]
        return self._offsets

    def words_before(self, offset: int) -> int:
        if self._offsets is None:
            return min(len(written_words(self.text[:offset])), MAX_WORDS)
        return sum(start < offset for start, _ in self._offsets)

    @property
    def is_coordination(self) -> bool:
        return not CONJUNCTIONS.isdisjoint(self.words[: self.head])

    def _core(self) -> int:
        core, text = 0, self.text
        while core < self.head and self.words[core] in DETERMINERS:
            if "-" in text and text.startswith("-", self.offsets[core][1]):
                return core
            core += 1
        if (
            core < self.head
            and self.words[core] in WORDS["owners"]
            and text.startswith(("'", "’"), self.offsets[core][1])
        ):
            core += 1
        return core


def read_phrase(text: str, expansion: str | None, head: str | None, english: bool) -> Phrase | None:
    """None if the text has no words."""
    written = written_words(text)[:MAX_WORDS]
    if not head and text.replace(" ", "").isalpha() and PREPOSITIONS.isdisjoint(plain := text.lower().split()):
        head = plain[-1]  # as head_word would say, but sooner
    return Phrase(text, written, expansion, _last_word(head or head_word(text)), english) if written else None


_last_word: Callable[[str], str] = lru_cache(15_000)(lambda token: next(reversed(words(token)), ""))


def _head_position(lowered: tuple[str, ...], head: str) -> int:
    """If the head recurs, the one before a preposition is meant, or else the last."""
    if lowered.count(head) == 1:
        return lowered.index(head)
    places = [n for n, word in enumerate(lowered) if word == head] or [len(lowered) - 1]
    return next((n for n in places[:-1] if lowered[n + 1] in PREPOSITIONS), places[-1])


def _aligned(written: list[str], offsets: Offsets, spelt: list[str]) -> tuple[Offsets, list[bool]]:
    aligned: Offsets = []
    expanded: list[bool] = []
    for change, first, end, new_first, new_end in SequenceMatcher(None, written, spelt, autojunk=False).get_opcodes():
        if change == "equal":
            aligned += offsets[first:end]
        else:
            first = min(first, len(offsets) - 1)
            aligned += [(offsets[first][0], offsets[max(first, end - 1)][1])] * (new_end - new_first)
        expanded += [change != "equal"] * (new_end - new_first)
    return aligned, expanded
