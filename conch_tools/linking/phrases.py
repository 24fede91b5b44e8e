"""A candidate phrase as words, with its abbreviations spelt out but its offsets kept."""

import re
from collections.abc import Sequence

from conch_tools.index.names import word_keys
from conch_tools.storage.caches import memoized
from conch_tools.text.phrases import CONJUNCTIONS, DETERMINERS, PREPOSITIONS, WORDS, head_word
from conch_tools.text.words import WORD, lower, words, written_words

MAX_WORDS = 40  # of a longer span, only the start is read

_BEFORE_CORE = DETERMINERS | WORDS["owners"]

Offsets = list[tuple[int, int]]


class Phrase:
    """What few phrases are asked for is worked out only then."""

    __slots__ = ("_english", "_keys", "_offsets", "core", "expanded", "head", "source", "text", "words")

    def __init__(self, text: str, spelt: tuple[str, ...], head: int, expansion: str | None, english: bool) -> None:
        self.text, self.words, self.head, self._english = text, spelt, head, english
        self._offsets: Offsets | None = None
        self._keys: tuple[str, ...] = ()
        self.source = text  # what the words were read from: the text, or its expansion
        self.expanded: Sequence[bool] = ()  # for each word, if any is
        if expansion and (longer := written_words(expansion)[:MAX_WORDS]):
            head_start = self.offsets[head][0]
            self._offsets, self.expanded = _aligned(self.written, self.offsets, longer)
            self.source, self.words = expansion, tuple(map(lower, longer))
            self.head = max(self.words_before(head_start + 1) - 1, 0)
        # The first word after any determiner or possessor.
        self.core = self._core() if english and self.head and self.words[0] in _BEFORE_CORE else 0

    @property
    def written(self) -> list[str]:
        return written_words(self.source)[:MAX_WORDS]

    @property
    def keys(self) -> tuple[str, ...]:
        self._keys = self._keys or word_keys(self.words, self._english)
        return self._keys

    @property
    def unit_end(self) -> int:
        """The preposition after the head, or else the end."""
        size = len(self.words)
        if self._english and self.head < size - 2:
            return next((n for n in range(self.head + 1, size - 1) if self.words[n] in PREPOSITIONS), size)
        return size

    def place(self, first: int, end: int) -> tuple[int, int]:
        """Where some of the words lie in the text."""
        if not self._offsets and self.text.isascii() and " ".join(self.words) == self.text.lower().replace("-", " "):
            stop = len(" ".join(self.words[:end]))
            return stop - len(" ".join(self.words[first:end])), stop
        return self.offsets[first][0], self.offsets[end - 1][1]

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
    lowered = text.lower()
    is_plain = text.isascii() and lowered.replace(" ", "").isalpha()
    spelt = tuple(lowered.split() if is_plain else map(lower, written_words(text)))[:MAX_WORDS]
    if not spelt:
        return None
    if is_plain and not head and PREPOSITIONS.isdisjoint(spelt):  # as head_word would say, but sooner
        return Phrase(text, spelt, len(spelt) - 1, expansion, english)
    return Phrase(text, spelt, _head_position(spelt, _last_word(head or head_word(text))), expansion, english)


@memoized
def _last_word(token: str) -> str:
    return next(reversed(words(token)), "")


def _head_position(lowered: tuple[str, ...], head: str) -> int:
    """If the head recurs, the one before a preposition is meant, or else the last."""
    if lowered.count(head) == 1:
        return lowered.index(head)
    places = [n for n, word in enumerate(lowered) if word == head] or [len(lowered) - 1]
    return next((n for n in places[:-1] if lowered[n + 1] in PREPOSITIONS), places[-1])


def _aligned(written: list[str], offsets: Offsets, spelt: list[str]) -> tuple[Offsets, list[bool]]:
    from difflib import SequenceMatcher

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
