"""A candidate phrase as words, with its abbreviations spelt out but its offsets kept."""

from difflib import SequenceMatcher
from typing import NamedTuple

from conch_tools.text.terms import CONJUNCTIONS, DETERMINERS, PREPOSITIONS, head_word
from conch_tools.text.tokens import WORD, lower, words

MAX_WORDS = 40  # of a longer span, only the start is read


class Phrase(NamedTuple):
    written: list[str]
    words: list[str]  # in lower case
    offsets: list[tuple[int, int]]  # in the span's text; an expansion's words all have the abbreviation's
    expanded: list[bool]
    core: int  # the first word after any determiner or possessor
    head: int
    unit_end: int  # the preposition after the head, or else the end

    @property
    def is_coordination(self) -> bool:
        return not CONJUNCTIONS.isdisjoint(self.words[: self.head])


def read_phrase(text: str, expansion: str | None, head: str | None, english: bool) -> Phrase | None:
    """None if the text has no words."""
    matches = list(WORD.finditer(text))[:MAX_WORDS]
    if not matches:
        return None
    written, offsets = [match[0] for match in matches], [match.span() for match in matches]
    lowered, expanded = list(map(lower, written)), [False] * len(written)
    position = _head_position(lowered, words(head or head_word(text)))
    if expansion and (spelt := WORD.findall(expansion)[:MAX_WORDS]):
        head_start = offsets[position][0]
        offsets, expanded = _aligned(written, offsets, spelt)
        written, lowered = spelt, list(map(lower, spelt))
        position = max((n for n, (start, _) in enumerate(offsets) if start <= head_start), default=0)
    core, unit_end = 0, len(lowered)
    if english:
        core = _core(text, lowered, offsets, position)
        unit_end = next((n for n in range(position + 1, unit_end - 1) if lowered[n] in PREPOSITIONS), unit_end)
    return Phrase(written, lowered, offsets, expanded, core, position, unit_end)


def _head_position(lowered: list[str], head: list[str]) -> int:
    """The last word of the head token. If that token recurs, the one before a preposition is meant."""
    places = [n for n, word in enumerate(lowered) if head and word == head[-1]] or [len(lowered) - 1]
    return next((n for n in places[:-1] if lowered[n + 1] in PREPOSITIONS), places[-1])


def _core(text: str, lowered: list[str], offsets: list[tuple[int, int]], head: int) -> int:
    core = 0
    while core < head and lowered[core] in DETERMINERS and text[offsets[core][1] : offsets[core][1] + 1] != "-":
        core += 1
    if core < head and lowered[core] in ("patient", "pt", "child", "baby") and text[offsets[core][1] :][:1] in "'’":
        core += 1
    return core


def _aligned(
    written: list[str], offsets: list[tuple[int, int]], spelt: list[str]
) -> tuple[list[tuple[int, int]], list[bool]]:
    aligned: list[tuple[int, int]] = []
    expanded: list[bool] = []
    for change, first, end, new_first, new_end in SequenceMatcher(None, written, spelt, autojunk=False).get_opcodes():
        if change == "equal":
            aligned += offsets[first:end]
        else:
            first = min(first, len(offsets) - 1)
            aligned += [(offsets[first][0], offsets[max(first, end - 1)][1])] * (new_end - new_first)
        expanded += [change != "equal"] * (new_end - new_first)
    return aligned, expanded
