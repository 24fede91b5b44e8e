"""Clinical tokens."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

_LETTER = r"[\w\u0300-\u036f]"  # with combining accents
TOKEN = re.compile(
    rf"""(?=[^ ]) (?:
      [A-Za-z]{{2,}}+ (?![^ ,.:]) | [,.:]                                   # most tokens, only for speed
    | [A-Za-z]{_LETTER}+ (?:-{_LETTER}+)* (?:['’](?:t|[^\W\d]{{3,}})\b)?    # x-ray, doesn't, O'Brien
    | [A-Z]\.(?=[ ]?[a-z]{{4}})                                           # E. coli
    | [A-Za-z] (?: (?:\.[A-Za-z]\b)+\.? | (?:[/&][A-Za-z]\b)+ )             # b.i.d., c/o, I&D
    | \d+ (?:[./:]\d+|,\d{{3}}\b)* (?:(?:st|nd|rd|th|[A-Z])\b)? (?:-{_LETTER}+)*  # 0.125, 120/80, 5-FU; not a unit
    | {_LETTER}+ (?:-{_LETTER}+)*
    | ['’][sS]\b
    | [^\s\ufeff]
    )""",
    re.VERBOSE,
)


class Tokens(Sequence[tuple[int, int]]):
    """The offsets of a sentence's tokens, worked out only when they are read. The chunker needs just the `texts`."""

    __slots__ = ("_offsets", "_sentence", "_start", "texts")

    def __init__(self, sentence: str, start: int, texts: list[str]) -> None:
        self._sentence, self._start, self.texts = sentence, start, texts
        self._offsets: list[tuple[int, int]] = []

    def offsets(self) -> list[tuple[int, int]]:
        end = 0
        for token in self.texts[len(self._offsets) :]:
            end = self._sentence.index(token, end) + len(token)
            self._offsets.append((self._start + end - len(token), self._start + end))
        return self._offsets

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, position: Any) -> Any:
        return self.offsets()[position]

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return iter(self.offsets())
