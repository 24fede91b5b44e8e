"""Where a sentence ends: at a stop, a list item or a line's end, but not where a line was merely wrapped."""

import re

from conch_tools.text.sections import heading_at, inline_heading_start

MAX_SENTENCE = 1000
LOOKAHEAD = 200  # no decision reads further than this past the character that it is about
WRAP_COLUMNS = range(45, 133)

_CANDIDATE = re.compile(r"""[.!?]["'”’)\]]{0,3}(?=[\s\ufeff]|[A-Z][a-z ]|$)|\r\n|[\n\r\u2028\u2029\f:•]""")
_NEXT_CHARACTER = re.compile(r"[ \t]{0,40}(\S)")
_TITLE = re.compile(r"\b(?:Dr|Mr|Mrs|Ms|Prof|St|[Ff]ig|vs|e\.g|i\.e|approx|cf)$")
_SHORTENED = re.compile(
    r"(?:\b[A-Za-z]|\b(?i:etc|mg|mcg|ml|cm|mm|min|hrs?|tabs?|caps?|pt|wks?|yrs?|lbs?|oz|no|al|sp|spp|staph|strep))$"
)
_LIST_NUMBER = re.compile(r"(?:\d{1,2}|[A-Za-z]) ?")
_LINE = re.compile(r"[ \t]{0,40}([^\r\n]{0,140})")
_LIST_ITEM = re.compile(r"[-*•·–#>]|\(?(?:\d{1,2}|[a-z]) ?[.)]\s|[^\W\d][\w /-]{0,30}:(?!\d)")
_DOSED_DRUG = re.compile(r"(?:[^\W\d][\w/-]* ){1,3}\d[\d.,/-]* ?(?i:mg|mcg|g|ml|meq|units?|iu|%|puffs?)(?!\w)")
_UNFINISHED = re.compile(
    r"(?i)(?:,|\b(?:the|an|of|and|or|with|without|for|to|in|by|from|is|was|has|had|were|are|his|her|denies|any))$"
)
_QUERY_OR_ANSWER = re.compile(
    r"(?<=[\s/(?])\?[ ]?\w|\?[ ]{1,3}(?i:no|yes|none|nil|denies)[ ]*[.,;\r\n]"
)  # ? MI; Fever? No.
_STOP_IN_LINE = re.compile(r"\w[.!?](?:\s|$)")


def sentence_end(text: str, start: int, column: int) -> int:
    """The end of the sentence that begins at `start`, which is `column` characters into its line."""
    limit = min(len(text), start + MAX_SENTENCE)
    line_start = start - column
    for match in _CANDIDATE.finditer(text, start + 1, limit + 5):
        at, mark = match.start(), match[0][0]
        if match.end() > limit:
            break
        if mark == ":":
            heading = inline_heading_start(text, start, at)
            if heading is not None:
                return heading
        elif mark in ".!?":
            if _is_full_stop(text, start, match) if mark == "." else not _QUERY_OR_ANSWER.match(text, at):
                return match.end()
        elif mark not in "\r\n" or not _is_wrapped(text, max(start, line_start), match, at - line_start):
            return at
        else:
            line_start = match.end()
    if limit == len(text):
        return limit
    space = text.rfind(" ", start + MAX_SENTENCE // 2, limit)
    return space if space > 0 else limit


def _is_full_stop(text: str, start: int, stop: re.Match[str]) -> bool:
    at = stop.start()
    if at - start <= 3 and _LIST_NUMBER.fullmatch(text, start, at):
        return False
    before = text[max(start, at - 7) : at]
    if _TITLE.search(before):
        return False
    if not text[stop.end() : stop.end() + 1].isspace():
        return not _SHORTENED.search(before) or stop.end() == len(text)
    following = _NEXT_CHARACTER.match(text, stop.end())
    return not following or following[1].isupper() or not _SHORTENED.search(before)


def _is_wrapped(text: str, start: int, newline: re.Match[str], width: int) -> bool:
    """Whether the next line carries on the sentence, whose part in this line begins at `start`."""
    following = _LINE.match(text, newline.end())
    assert following
    line, next_line = text[start : newline.start()].strip(), following[1].strip()
    if not next_line or line.endswith((":", ".")) or _LIST_ITEM.match(next_line):
        return False
    if heading_at(text, following.start(1), 1):
        return False
    if _UNFINISHED.search(line[-10:]):
        return True
    if _DOSED_DRUG.match(next_line) and _DOSED_DRUG.search(line, 0, 50):
        return False
    full = width + 1 + len(next_line.split()[0]) > WRAP_COLUMNS.start + 5 and width in WRAP_COLUMNS
    if next_line[0].islower():
        prose = line[:1].isupper() and " " in line and _STOP_IN_LINE.search(next_line) is not None
        return full or prose
    runs_on = next_line.count(" ") > 5 or _STOP_IN_LINE.search(next_line) is not None
    return full and runs_on and (next_line[0].isdigit() or next_line[0] == "(" or next_line[:2].isupper())
