"""Marked notes as text for a terminal. Colour is an extra: the brackets say everything."""

import zlib
from collections.abc import Iterable, Iterator

from conch_tools.evaluation.view.marks import FALSE_FIND, HIT, MISS, Mark, MarkedNote
from conch_tools.text.escaping import visible

_COLOURS = {"problem": 31, "treatment": 32, "test": 34, HIT: 32, MISS: 33, FALSE_FIND: 31}
_OTHER_COLOURS = (35, 36, 33)
_BOLD, _DIM, _STRUCK = 1, 2, 9


def terminal_text(notes: Iterable[MarkedNote], coloured: bool) -> Iterator[str]:
    def styled(text: str, *codes: int) -> str:
        return f"\x1b[{';'.join(map(str, codes))}m{text}\x1b[0m" if coloured else text

    for note in notes:
        pieces = [styled(f"== {visible(note.id)} ==", _BOLD), "\n"]
        for start, text, marks in note.runs():
            shown = visible(text.replace("\r\n", "\n"), keep="\n\t")
            if not marks:
                pieces.append(shown)
                continue
            pieces += [styled("[", _colour(mark)) for mark in marks if mark.start == start]
            pieces.append(styled(shown, _BOLD, _colour(marks[-1]), *[_STRUCK] * (marks[-1].assertion == "absent")))
            ending = [mark for mark in reversed(marks) if mark.end == start + len(text)]
            pieces += [styled(f" | {_caption(mark)}", _DIM) + styled("]", _colour(mark)) for mark in ending]
        yield "".join(pieces).rstrip("\n") + "\n\n"


def _colour(mark: Mark) -> int:
    kind = mark.verdict or mark.label
    return _COLOURS.get(kind) or _OTHER_COLOURS[zlib.crc32(kind.encode()) % len(_OTHER_COLOURS)]


def _caption(mark: Mark) -> str:
    name = str(mark.span.get("name") or mark.span.get("cui") or "")
    assertion = None if mark.assertion == "present" else mark.assertion
    said = [mark.verdict and mark.verdict.upper(), mark.label or "span", assertion, mark.span.get("status")]
    if name.lower() != mark.span["text"].lower():
        said.append(name)
    return visible("; ".join([", ".join(map(str, filter(None, said))), *mark.attributes]))
