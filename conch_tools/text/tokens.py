"""Clinical tokens, and the lexicon that numbers them.

No token holds a space, or depends on anything beyond one. So each distinct run of non-space characters, such as
`(BID),`, is cut into tokens only once.
"""

from collections.abc import Callable, Iterable

import numpy as np

from conch_tools import data
from conch_tools.storage.matrices import Array, Numbering
from conch_tools.text.regexes import lazy_regex
from conch_tools.text.scanning import Runs

_WORDS = data.word_lists("token-words.tsv")
_SLASHED = {row[0]: row[1] for row in data.rows("slashed-letters.tsv")}
_LETTER = r"(?:[^\W_]|[\u0300-\u036f])"  # with combining accents
_NIL_SIGNS = "ºøØ"  # letters to Unicode, but written for `no`
_HYPHEN = r"[-\u2010\u2011]"
_RESULT = "|".join(sorted(_WORDS["results"]))
# What a hyphen joins to a word: not a value, as in `WBC-8.1`, `Plt-88*` and `Nitrite-NEG`. An en dash joins only names.
_JOINED = rf"(?:{_HYPHEN}(?!\d+(?:[./]\d|[*#%])|(?i:{_RESULT})\b(?!-)){_LETTER}+|–(?=[A-Z][a-z]){_LETTER}+)*"
TOKEN = lazy_regex(
    rf"""(?x)
      [A-Za-z]{_LETTER}+ {_JOINED} (?:['’](?:[tT]|[^\W\d]{{3,}})\b)?            # x-ray, doesn't, O'Brien
    | [{_NIL_SIGNS}](?=[A-Za-z]{{3}})                                      # Øfever
    | [A-Za-z] (?: (?:\.[A-Za-z]\b)+\.? | (?:[/\\&][A-Za-z]\b)+ )           # b.i.d., c/o, h\o, I&D
    | [A-Z]\.(?=[a-z]{{4}})                                               # E.coli
    | \d+ (?:[./:]\d+|,\d{{3}}\b)* (?:(?:st|nd|rd|th|[A-Z])\b)?             # 0.125, 120/80; not a unit
      (?:{_HYPHEN}(?:\d+\.\d+|{_LETTER}+))*                                 # 5-FU, 0.5-1.0
    | {_LETTER}+ {_JOINED}
    | ['’][sS]\b
    | _+
    | [^\s\ufeff]
    """
)
_STAGED = "|".join(sorted(_WORDS["staged"]))
_NAME_AND_NUMBER = lazy_regex(r"([A-Za-z]\w*?)-\d+$|([A-Za-z]+)\d\d+$|([A-Za-z]+)\d+(?=\.\d)")
_BEFORE_STAGE = lazy_regex(rf"(?i:(?:{_STAGED})(?=-?(?:\d|(?:ii+|iv)[ab]?$)))|[A-Z]{{2,}}(?=(?:{_STAGED})\d)")


Cut = Callable[[str], Iterable[tuple[str, int, int]]]


def tokens_of(run: str) -> list[tuple[str, int, int]]:
    """The text, start and end of each token in a run of non-space characters."""
    tokens, end = [], 0
    word = run.rstrip(",.;:)")
    if word.isdecimal() or (word.isalpha() and word[0] not in _NIL_SIGNS):  # as most are, which saves the search
        if word == word.lower() or (word == run and not word.isupper()) or not _BEFORE_STAGE.match(word):
            tokens.append((word, 0, len(word)))
            for at in range(len(word), len(run)):
                tokens.append((run[at], at, at + 1))
            return tokens
    while end < len(run) and (match := TOKEN.search(run, end)):
        token, (start, end) = match[0], match.span()
        if len(token) == 1 or not token[0].isalpha() or (token.isalpha() and token.islower()):
            tokens.append((token, start, end))
        elif token[1] in "/\\" and slashed_senses(token):
            tokens += [(run[at], at, at + 1) for at in range(start, end)]
        else:
            end = _name_end(run, start, end)
            tokens.append((run[start:end], start, end))
    return tokens


def _name_end(run: str, start: int, end: int) -> int:
    """Where a token ends if it has a value, stage or text joined to it: `Plt-88`, `CKD3`, `Mother-asthma`."""
    token = run[start:end]
    if staged := _BEFORE_STAGE.match(token):
        return start + staged.end()
    valued = _NAME_AND_NUMBER.match(token) or _NAME_AND_NUMBER.match(run, start, end + 2)
    if valued and (name := valued[valued.lastindex or 0]).lower() in _WORDS["measured"]:
        return start + len(name)
    name, _, rest = token.partition("-")
    return start + len(name) if name.lower() in _WORDS["labels"] and not rest.startswith(("in-", "to-")) else end


def slashed_senses(letters: str) -> list[str]:
    """What each letter of `f/c/n/v` stands for, or nothing if the letters are one short form, such as `c/o`."""
    rest, senses = letters.lower().replace("\\", "/"), []
    while rest[1:2] == "/" and len(letters) < 40:
        size = next((size for size in (7, 5, 3) if rest[:size] in _SLASHED and len(rest) != size + 2), 0)
        if not size:
            return []
        senses += _SLASHED[rest[:size]].split("/")
        rest = rest[size + 1 :]
    return [] if rest else senses


class Lexicon:
    """The distinct tokens seen so far, by number, and what the stages have worked out about each."""

    def __init__(self, cut: Cut = tokens_of) -> None:
        self._numbers = Numbering()
        self.number = self._numbers.__getitem__
        self.number("")  # 0 stands for no token, as beyond a sentence's end
        self._runs = Runs(cut, self.number)
        self._tables: dict[Callable[[list[str]], Array], tuple[Array, int]] = {}

    def __len__(self) -> int:
        return len(self._numbers) + len(self._runs)

    def table(self, describe: Callable[[list[str]], Array]) -> Array:
        """A row for each token, by its number. `describe` gives the rows of some tokens, and sees each only once."""
        table, filled = self._tables.get(describe) or (np.empty(0), 0)
        size = len(self._numbers)
        if filled < size:
            rows = describe(self._numbers.since(filled))
            if size > len(table):
                table, old = np.empty((2 * size, *rows.shape[1:]), rows.dtype), table
                table[:filled] = old[:filled] if filled else rows[:0]
            table[filled:size] = rows
            self._tables[describe] = table, size
        return table[:size]

    def split(self, text: str) -> tuple[Array, Array, Array]:
        """The number, start and end of each token of the text."""
        numbers, starts, ends = self._runs.split(text)
        return numbers, starts, ends
