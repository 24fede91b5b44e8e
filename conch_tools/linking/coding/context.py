"""The words beside a mention that a coder would read with it: the stage of `CKD stage 3`, the urine of `UA: WBC 20`."""

import re
from functools import cache, lru_cache

from conch_tools import data
from conch_tools.linking.coding.tables import word_list
from conch_tools.schema import PROBLEM, TEST, Span
from conch_tools.text.words import words

_REACH = 200  # characters
_GRADE = r"(?:[1-5]|iv|v|i{1,3})[ab]?"
_URINE = "urine"


def words_beside(span: Span, role: str | None) -> tuple[str, ...]:
    if role != PROBLEM and (role != TEST or not _specimens_of(span["text"])):
        return ()
    sentence, shift = span.get("sentence", ""), span.get("sentence_start", 0)
    start, end = span["start"] - shift, span["end"] - shift
    if not 0 <= start < end <= len(sentence):
        return ()
    after = sentence[end : end + _REACH]
    if role == TEST:
        specimen = _specimen(sentence[max(start - _REACH, 0) : start], after, span)
        return (specimen,) if specimen in _specimens_of(span["text"]) else ()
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
    end = rf"(?= *(?:$|[,;()\r\n]|[.:-](?!\w))| (?:{_either('phrase_end')})\b)"
    return re.compile(rf"(?i)\b{stage} $"), re.compile(rf"(?i)[ab]\b|{run}{end}| {stage}")


@cache
def _specimen_rows() -> list[list[str]]:
    return data.rows("codes/specimens.tsv")


@lru_cache(10_000)
def _specimens_of(test: str) -> list[str]:
    """Those that a test by this name may have, besides blood."""
    name = " ".join(word for word in words(test) if word not in word_list("filler") | word_list("dipstick"))
    return [specimen for specimen, tests, _ in _specimen_rows() if re.fullmatch(tests, name)]


@cache
def _specimen_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    cues = "|".join(f"(?P<{specimen}>{pattern})" for specimen, _, pattern in _specimen_rows())
    result = rf"(?:{_either('dipstick')})\b|[1-4]\+|[^,;]{{0,20}}/ ?hpf"
    return (
        re.compile(rf"(?i)\b(?:{cues})\b(?P<closed>:? (?:was |is )?(?:{_either('closing')})\b(?! for))?|;"),
        re.compile(rf"(?i)[-:=\s]*(?:{result})"),
    )


def _specimen(before: str, after: str, span: Span) -> str | None:
    """By a cue as in `Glucose, UA`; else by the last cue before it, or above it; else by a result such as `trace`."""
    cue, dipstick_result = _specimen_patterns()
    trailing = cue.match(after, 2) if after.startswith((", ", " (")) and not before.strip() else None
    found = [trailing] if trailing else list(cue.finditer(before)) or list(cue.finditer(span.get("lead_in", "")))
    if found and found[-1].lastgroup not in (None, "closed"):
        return found[-1].lastgroup
    return _URINE if dipstick_result.match(after) and span["text"].lower() not in ("ph", "culture") else None
