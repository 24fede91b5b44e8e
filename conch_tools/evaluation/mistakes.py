"""The commonest mistakes, each with a context. Unlike every message, these quote the notes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from conch_tools.evaluation.comparison import ComparedNote, Comparison
from conch_tools.evaluation.matching import Agreement, match_exact, match_overlap
from conch_tools.formats.mentions import Mention

CONTEXT_CHARACTERS = 40


class Kind(StrEnum):
    MISS = "misses"
    FALSE_FIND = "false_finds"
    WRONG_CLASS = "wrong_classes"
    WRONG_BOUNDARY = "wrong_boundaries"


class Phrase(NamedTuple):
    text: str  # in lower case, with single spaces
    label: str  # or its assertion or concept


_Phrases = tuple[Phrase | None, Phrase | None]  # gold, found


class Mistake(NamedTuple):
    times: int
    gold: Phrase | None
    found: Phrase | None
    doc: str  # of the first instance, as are the offset and context
    offset: int
    context: str


def commonest_mistakes(comparison: Comparison, limit: int = 20) -> dict[Kind, list[Mistake]]:
    """Up to `limit` mistakes of each kind, the commonest first."""
    counts: dict[Kind, Counter[_Phrases]] = {kind: Counter() for kind in Kind}
    firsts: dict[tuple[Kind, _Phrases], Mistake] = {}
    for number, note in enumerate(comparison.notes, 1):
        for kind, gold, found in _mistakes(note, comparison.agree):
            phrases = _phrase(gold, note.text, ids=None), _phrase(found, note.text, ids=1)
            counts[kind][phrases] += 1
            if (kind, phrases) not in firsts:
                offset, context = _context([mention for mention in (gold, found) if mention], note.text)
                firsts[kind, phrases] = Mistake(1, *phrases, note.id or f"note {number}", offset, context)
    return {
        kind: [firsts[kind, phrases]._replace(times=times) for phrases, times in counts[kind].most_common(limit)]
        for kind in Kind
    }


def _mistakes(note: ComparedNote, agree: Agreement) -> Iterator[tuple[Kind, Mention | None, Mention | None]]:
    """Pair off the closest mentions first, so that each is in at most one mistake."""
    gold, found = note.gold, note.found
    for kind, match, test in [
        (None, match_exact, agree),
        (Kind.WRONG_CLASS, match_exact, _any_class),
        (Kind.WRONG_BOUNDARY, match_overlap, agree),
        (Kind.WRONG_CLASS, match_overlap, _any_class),
    ]:
        pairs = match(gold, found, test)
        if kind:
            yield from ((kind, gold[index], found[found_index]) for index, found_index in pairs.items())
        taken = set(pairs.values())
        gold = [mention for index, mention in enumerate(gold) if index not in pairs]
        found = [mention for index, mention in enumerate(found) if index not in taken]
    yield from ((Kind.MISS, mention, None) for mention in gold)
    yield from ((Kind.FALSE_FIND, None, mention) for mention in found)


def _any_class(gold: Mention, found: Mention) -> bool:
    return True


def _phrase(mention: Mention | None, text: str, ids: int | None) -> Phrase | None:
    if mention is None:
        return None
    words = text[mention.start : mention.end].lower().split()
    return Phrase(" ".join(words), "|".join(mention.cuis[:ids]) or mention.label)


def _context(mentions: Sequence[Mention], text: str) -> tuple[int, str]:
    start, end = min(mention.start for mention in mentions), max(mention.end for mention in mentions)
    before, after = text[max(start - CONTEXT_CHARACTERS, 0) : start], text[end : end + CONTEXT_CHARACTERS]
    return start, f"{before}[{text[start:end]}]{after}"
