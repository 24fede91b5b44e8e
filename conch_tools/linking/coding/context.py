"""The words beside a mention that a coder would read with it: the stage of `CKD stage 3`, the urine of `UA: WBC 20`."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import filterfalse

from conch_tools import data
from conch_tools.linking.coding.tables import word_list
from conch_tools.schema import PROBLEM, TEST, Span
from conch_tools.text.words import words

_REACH = 200  # characters
_GRADE = r"(?:[1-5]|iv|v|i{1,3})[ab]?"
_URINE = "urine"
_NEXT_WORD = re.compile(r"[ ,:(-]{0,3}([a-zA-Z]+|\d)").match
_GRADES = [number + letter for number in ("", *"12345", "i", "ii", "iii", "iv", "v") for letter in ("", "a", "b")]
_GRADE_ENDS = frozenset(f"{last} " for last in "12345ivabIVAB")
_FIRST_WORDS = word_list("graded") | word_list("qualifier") | {*_GRADES, "with"}  # of what may count after a problem
_NO_NAME = word_list("filler") | word_list("dipstick")


def words_beside(span: Span, role: str | None) -> tuple[str, ...]:
    """Nearly every mention has none, so the quick checks come first."""
    if role != PROBLEM and role != TEST:
        return ()
    sentence, shift = span.get("sentence", ""), span.get("sentence_start", 0)
    start, end = span["start"] - shift, span["end"] - shift
    if role == PROBLEM:
        word = _NEXT_WORD(sentence, end)
        if not (word and word[1].lower() in _FIRST_WORDS) and sentence[start - 2 : start] not in _GRADE_ENDS:
            return ()
    elif not _specimens_of(span["text"]) and sentence[end : end + 1] != "-":
        return ()
    if not 0 <= start < end <= len(sentence):
        return ()
    after = sentence[end : end + _REACH]
    if role == TEST:
        line = _report_line().match(sentence, sentence.rfind("\n", max(start - _REACH, 0), start) + 1)
        if line and line.lastgroup and line.end() <= start and after.startswith("-"):
            return (line.lastgroup,)
        if not (specimens := _specimens_of(span["text"])):
            return ()
        specimen = _specimen(sentence[max(start - _REACH, 0) : start], after, span, line and line.lastgroup)
        return (specimen,) if specimen and specimen in specimens else ()
    stage_before, qualifiers = _problem_patterns()
    leading, trailing = stage_before.search(sentence, max(start - 12, 0), start), qualifiers.match(after)
    text = (leading[0] if leading else "") + (trailing[0] if trailing else "")
    if text[:1].isalpha() and not leading:  # the span ends inside `3a`
        text = sentence[end - 1] + text
    return tuple(words(text)) if text else ()


def _either(name: str) -> str:
    return "|".join(sorted(word_list(name)))


@cache
def _problem_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A qualifier counts only where its phrase ends: in `knee pain, left ankle swelling` the side is the ankle's."""
    stage = rf"(?:{_either('graded')}) ?{_GRADE}\b"
    run = rf"(?: {_GRADE}\b)?(?:[ ,:(-]{{1,3}}(?:{stage}|(?:{_either('qualifier')})\b))*"
    complication = rf" with (?:{_either('complication')})\b"
    end = rf"(?= *(?:$|[,;()\r\n]|[.:-](?!\w))| (?:{_either('phrase_end')})\b)"
    return re.compile(rf"(?i)\b{stage} $"), re.compile(rf"(?i)[ab]\b|{complication}|{run}{end}| {stage}")


@cache
def _specimen_rows() -> list[list[str]]:
    return data.rows("codes/specimens.tsv")


@cache
def _specimens_by_test() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for specimen, tests, *_ in _specimen_rows():
        for test in tests.split("|"):
            found.setdefault(test, []).append(specimen)
    return found


@lru_cache(4_000)
def _specimens_of(test: str) -> Sequence[str]:
    """Those that a test by this name may have, besides blood."""
    name = " ".join(filterfalse(_NO_NAME.__contains__, words(test)))
    return _specimens_by_test().get(name.removesuffix(" count").removesuffix("s"), ())


@cache
def _report_line() -> re.Pattern[str]:
    """A specimen that begins a line, after its date: in capitals, or else before a name and a number."""
    names = "|".join(f"(?P<{specimen}>{name})" for specimen, _, _, name in _specimen_rows())
    capitals = r"(?-i:(?<=[A-Z)])(?! EFFUSION| OUTPUT))[: ]"
    return re.compile(rf"(?i)[\d\W]*(?:[ap]m +)?(?:{names})(?={capitals}|[: ]+(?!output)\w+[-:= ]+[<>]?\d)")


@cache
def _specimen_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    cues = "|".join(f"(?P<{specimen}>{pattern})" for specimen, _, pattern, _ in _specimen_rows())
    result = rf"(?:{_either('dipstick')})\b|[1-4]\+|[^,;]{{0,20}}/ ?hpf"
    return (
        re.compile(rf"(?i)\b(?:{cues})\b(?P<closed>:? (?:was |is )?(?:{_either('closing')})\b(?! for))?|;"),
        re.compile(rf"(?i)[-:=\s]*(?:{result})"),
    )


def _specimen(before: str, after: str, span: Span, of_line: str | None) -> str | None:
    """By a cue as in `Glucose, UA`; else the last one before it, its line or its heading; else a result like `2+`."""
    cue, dipstick_result = _specimen_patterns()
    trailing = cue.match(after, 2) if after.startswith((", ", " (")) and not before.strip() else None
    found = [trailing] if trailing else list(cue.finditer(before))
    if of_line and not found:
        return of_line
    found = found or list(cue.finditer(span.get("lead_in", "")))
    if found and found[-1].lastgroup not in (None, "closed"):
        return found[-1].lastgroup
    return _URINE if dipstick_result.match(after) and span["text"].lower() not in ("ph", "culture") else None
