"""The words beside a problem that a coder would read with it: `CKD stage 3`, `hip fracture, left`."""

import re
from functools import cache

from conch_tools.linking.coding.tables import word_list
from conch_tools.schema import Span
from conch_tools.text.words import words

_REACH = 80  # characters
_GRADE = r"(?:[1-5]|iv|v|i{1,3})[ab]?"


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A qualifier counts only where its phrase ends: in `knee pain, left ankle swelling` the side is the ankle's."""
    graded, qualifiers, ends = ("|".join(sorted(word_list(name))) for name in ("graded", "qualifier", "phrase_end"))
    stage = rf"(?:{graded}) ?{_GRADE}\b"
    run = rf"(?: {_GRADE}\b)?(?:[ ,:(-]{{1,3}}(?:{stage}|(?:{qualifiers})\b))*"
    end = rf"(?= *(?:$|[,;()\r\n]|[.:-](?!\w))| (?:{ends})\b)"
    return re.compile(rf"(?i)\b{stage} $"), re.compile(rf"(?i){run}{end}| {stage}")


def qualifiers_of(span: Span) -> tuple[str, ...]:
    sentence, shift = span.get("sentence", ""), span.get("sentence_start", 0)
    start, end = span["start"] - shift, span["end"] - shift
    if not 0 <= start < end <= len(sentence):
        return ()
    before, after = _patterns()
    leading, trailing = before.search(sentence, max(start - 12, 0), start), after.match(sentence[end : end + _REACH])
    text = (leading[0] if leading else "") + (trailing[0] if trailing else "")
    return tuple(words(text)) if text else ()
