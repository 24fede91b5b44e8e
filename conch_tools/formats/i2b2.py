"""i2b2 2010: notes in .txt files, with concepts in .con files and assertions in .ast files, by line and token."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import NamedTuple

from conch_tools.errors import InputError
from conch_tools.formats.files import visible_files
from conch_tools.formats.mentions import GoldNote, Mention, apart, standoff_note
from conch_tools.reporting import Repairs
from conch_tools.schema import UNTYPED_LABEL
from conch_tools.storage.streams import place, read_lines, read_text
from conch_tools.text.spacing import without_space

_ROW = re.compile(r'c="(.*)" +(\d+):(\d+) +(\d+):(\d+) *\|\| *t="([^"]*)"(?: *\|\| *a="([^"]*)")?', re.DOTALL)
_TOKEN = re.compile(r"[^\s\ufeff]+")
_SOMEONE_ELSE = "associated_with_someone_else"

_MAX_SHIFT = 100  # tokens, between a mention's position and the words that it quotes


class _Lines(NamedTuple):
    tokens: list[tuple[int, int]]  # of the whole note
    starts: list[int]  # each line's first token, and the total


def read_i2b2(path: Path) -> list[GoldNote]:
    """The notes of a folder, at any depth, or of one .con file. A note's id is its file's name, unless that recurs."""
    root = path if path.is_dir() else path.parent
    concepts = [file for file in visible_files(path) if file.suffix == ".con"] if path.is_dir() else [path]
    if not concepts:
        raise InputError(f"{path}: holds no .con files; give a folder of i2b2's release")
    named = defaultdict(list)
    for file in visible_files(root):
        named[file.name].append(file)
    repairs, notes = Repairs(), []
    for con in concepts:
        txt, ast = _companion(con, ".txt", named), _companion(con, ".ast", named)
        if txt is None:
            raise InputError(f"{con}: its note is missing; put {con.stem}.txt beside it, or in ../txt")
        text = "".join(read_text(txt))
        lines = _lines(text)
        asserted = {mention[:3]: mention.assertion for mention in _mentions(ast, text, lines, repairs)} if ast else {}
        mentions = [own._replace(assertion=asserted.get(own[:3])) for own in _mentions(con, text, lines, repairs)]
        name = con.stem if len(named[con.name]) < 2 else con.relative_to(root).with_suffix("").as_posix()
        notes.append(standoff_note(name, text, mentions, str(con), repairs))
    repairs.warn()
    return notes


def _companion(con: Path, ending: str, named: dict[str, list[Path]]) -> Path | None:
    """Find a .con file's .txt or .ast file: beside it, or where i2b2's release keeps it, such as `../txt`."""
    name, above = con.stem + ending, con.absolute().parent.parent
    places = [con.with_name(name), above / ending[1:] / name, above.parent / "test_data" / name, *named[name]]
    return next(filter(Path.is_file, places), None)


def _lines(text: str) -> _Lines:
    bounds = [0, *(match.end() for match in re.finditer("\n", text)), len(text)]
    lines = [[token.span() for token in _TOKEN.finditer(text, start, end)] for start, end in pairwise(bounds)]
    return _Lines(list(chain.from_iterable(lines)), list(accumulate(map(len, lines), initial=0)))


def _mentions(path: Path, text: str, lines: _Lines, repairs: Repairs) -> Iterator[Mention]:
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        row, where = _ROW.fullmatch(line.strip()), place(path, number)
        if not row:
            raise InputError(f'{where}: not a row such as c="chest pain" 4:2 4:3||t="problem"; mend or delete it')
        first_line, first, last_line, last = map(int, row.group(2, 3, 4, 5))
        if not 0 < first_line <= last_line < len(lines.starts):
            raise InputError(f"{where}: the note has no such line; use the .txt file that was annotated")
        low, high = lines.starts[first_line - 1], lines.starts[last_line]
        first, last = low + first, lines.starts[last_line - 1] + last
        extent = (lines.tokens[first][0], lines.tokens[last][1]) if first <= last < high else None
        if not (extent and _same(text[slice(*extent)], row[1])):
            low = max(low, min(first, high) - _MAX_SHIFT)
            nearby = lines.tokens[low : min(high, first + len(row[1].split()) + _MAX_SHIFT)]
            if found := _nearest(row[1], first - low, nearby, text):
                extent = found
                repairs.add("moved a mention to the tokens that it quotes", where)
            elif extent:
                repairs.add("kept the position of a mention that quotes other text than it covers", where)
            else:
                repairs.add("left out a mention that lies outside its line", where)
                continue
        assertion = row[7] and row[7].lower().replace(" ", "_").replace(_SOMEONE_ELSE, "someone_else")
        yield Mention(*extent, row[6], (), assertion)


def _same(covered: str, quote: str) -> bool:
    return without_space(covered).lower() == without_space(quote).lower()


def _nearest(quote: str, position: int, tokens: Sequence[tuple[int, int]], text: str) -> tuple[int, int] | None:
    size = max(len(quote.split()), 1)
    starts = sorted(range(len(tokens) - size + 1), key=lambda start: abs(start - position))
    extents = ((tokens[start][0], tokens[start + size - 1][1]) for start in starts)
    return next((extent for extent in extents if _same(text[slice(*extent)], quote)), None)


def i2b2_files(note: GoldNote, name: str, repairs: Repairs) -> Iterator[tuple[str, str]]:
    """Make a note's files. i2b2 counts tokens, so `CKD3` becomes `CKD 3` if a mention ends inside it."""
    pieces, position = list[str](), 0
    line, token = 1, 0  # where the text so far ends
    concepts, assertions = [], []
    for mention in apart(note, repairs):
        before, covered = note.text[position : mention.start], note.text[mention.start : mention.end]
        line += before.count("\n")
        token = len(_TOKEN.findall(before.rpartition("\n")[2])) + (0 if "\n" in before else token)
        pieces += before, re.sub("[\r\n]", " ", covered)
        words, position = _TOKEN.findall(covered), mention.end
        label = re.sub(r'["\r\n]', "_", mention.label or UNTYPED_LABEL)
        row = f'c="{" ".join(words).lower()}" {line}:{token} {line}:{token + len(words) - 1}||t="{label}"'
        token += len(words)
        concepts.append(row + "\n")
        if mention.assertion:
            assertions.append(f'{row}||a="{mention.assertion.replace("someone_else", _SOMEONE_ELSE)}"\n')
    pieces = [piece for piece in (*pieces, note.text[position:]) if piece]
    spaced = (" " * bool(_TOKEN.fullmatch(one[-1] + other[0])) + other for one, other in pairwise([" ", *pieces]))
    yield f"txt/{name}.txt", "".join(spaced)
    yield f"concept/{name}.con", "".join(concepts)
    if assertions:
        yield f"ast/{name}.ast", "".join(assertions)
