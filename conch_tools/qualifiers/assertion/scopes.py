"""Which of a sentence's cues reach a mention. Offsets count in the sentence as `prepare` gives it."""

import re

from conch_tools.qualifiers.assertion.cues import cue_key, fold
from conch_tools.qualifiers.assertion.rules import Limit, Rule, RuleSet

MAX_SCOPE = 400  # characters between a cue and a mention
MAX_ITEM_WORDS = 3  # of a list item that a `next` or `previous` cue reaches past
CANCEL_CHARACTERS = 40

Extent = tuple[int, int]
Cue = tuple[int, int, list[Rule]]

_AHEAD = frozenset(["forward", "clause", "next", "prefix"])
_PIECE = re.compile(r"\w+(?:['-]\w+)*|[^\s\"'()\[\]:=-]")
_ONE_WORD = re.compile(r"[\s-]?\w+")
_STRUCTURE = re.compile(r"[()\[\]]|:(?!\d)|\s-+\s")
_LEAD_IN = re.compile(r"\s*(?:[\w']++\s*){0,4}")
_BEFORE_ANSWER = re.compile(r"\s*(?:\([^()]*\)\s*)?(?:[:?=-][\s:-]*)?")
_AFTER_ANSWER = re.compile(r"[ \t]*(?:$|[.,;)|\r\n]|(?<=\s)\w+:)")
_AFTER_SIGN = re.compile(r"[ \t]*(?:$|[.,;](?!\d))")  # stricter, since a dash is mostly just a dash


def prepare(sentence: str) -> str:
    return f" {fold(sentence)}"


def reaching(
    text: str, cues: list[Cue], phrase: Extent, term: Extent | None, label: str | None, rules: RuleSet
) -> dict[str, Extent]:
    """For each effect, the nearest cue that gives it to the mention; one in front is preferred to one behind."""
    start, end = phrase
    term_start, term_end = term or _between_outer_cues(cues, start, end)
    found: dict[str, Extent] = {}
    for first, last, meanings in cues:
        ahead = last <= term_start
        if start - last > MAX_SCOPE if ahead else not term_end <= first <= end + MAX_SCOPE:
            continue
        for _, effect, reach, labels in meanings:
            if ahead != (reach in _AHEAD) or (labels and label and label not in labels):
                continue
            limit = rules.limit(effect, label)
            if reach == "forward":
                reached = not _is_answer(text, first, last) and _is_open(text, last, term_start, term_end, limit)
            elif reach == "clause":
                reached = text.find(",", last, term_start) < 0 and _is_open(text, last, term_start, term_end, limit)
            elif reach == "next":
                reached = _is_linked(_PIECE.findall(text, last, start), limit) and not _is_answer(text, first, last)
            elif reach == "prefix":
                reached = term_start - last <= 1 and bool(_ONE_WORD.fullmatch(text, last, term_end))
            elif effect in found:
                continue
            elif reach == "previous":
                reached = _is_linked(_PIECE.findall(text, end, first)[::-1], limit)
            elif reach == "backward":
                reached = _is_open(text, min(end, first), first, first, limit)
            else:
                reached = _is_answer(text, first, last) and bool(_BEFORE_ANSWER.fullmatch(text, end, first))
            if reached and not (limit.cancels and _is_cancelled(text, first, limit)):
                found[effect] = first, last
    return found


def section_reaches(text: str, phrase: Extent, limit: Limit) -> bool:
    """A section's effect holds unless words that exempt from it stand before the mention."""
    start, end = phrase
    return not limit.exemptions or all(first > start for first, _, _ in limit.exemptions.find(text, 0, end))


def _between_outer_cues(cues: list[Cue], start: int, end: int) -> Extent:
    """The term of a phrase that names none: `possible flu` and `pain-free` have cues at their edges."""
    for first, last, meanings in cues:
        if meanings and first <= start < last < end:
            start = last
        elif meanings and last == end and first > start:
            end = first
    return start, end


def _is_answer(text: str, first: int, last: int) -> bool:
    """The `no` of `Rash: no, cough: yes` and the sign of `Rash (-), cough` say nothing about what follows them."""
    if not text[first].isalnum():
        return bool(_AFTER_SIGN.match(text, last))
    asked = text[max(first - 20, 0) : first].rstrip().endswith((":", "?", "=", "-"))
    return asked and bool(_AFTER_ANSWER.match(text, last))


def _is_open(text: str, start: int, end: int, horizon: int, limit: Limit) -> bool:
    """Whether a scope crosses from `start` to `end`. A limit such as `, mild` may run on as far as `horizon`."""
    if end - start <= 1:
        return True
    paused = False
    for first, _, reach in limit.scope.find(text, start, horizon):
        if first >= end:
            break
        if reach == "end":
            return False
        paused = reach == "pause"
    return not paused and _is_one_stretch(text, start, end)


def _is_one_stretch(text: str, start: int, end: int) -> bool:
    """A scope ends with the brackets that it began in, and at a colon or dash unless that opens its list."""
    depth = 0
    while mark := _STRUCTURE.search(text, start, end):
        if mark[0] in "([":
            depth += 1
        elif mark[0] in ")]":
            depth -= 1
            if depth < 0:
                return False
        elif not depth and not (
            _LEAD_IN.fullmatch(text, start, mark.start()) and (":" in mark[0] or mark.start() == start)
        ):
            return False
        start = mark.end()
    return True


def _is_linked(pieces: list[str], limit: Limit) -> bool:
    """Whether the words from a cue to a mention are only links, or short list items and then links."""
    item_words = 0
    for piece in pieces:
        if piece == "/" or piece in limit.joins:
            if not item_words:
                return False
            item_words = 0
        elif piece not in limit.links:
            item_words += 1
            if item_words > MAX_ITEM_WORDS or not piece[0].isalnum():
                return False
    return not item_words


def _is_cancelled(text: str, first: int, limit: Limit) -> bool:
    """`with` cancels both relatives of `lives with his wife and son`."""
    for piece in reversed(_PIECE.findall(text, max(first - CANCEL_CHARACTERS, 0), first)):
        if cue_key(piece) in limit.cancels:
            return True
        if piece not in limit.links and piece not in limit.joins and piece not in limit.peers:
            break
    return False
