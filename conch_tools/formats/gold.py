"""Annotated notes from any of the gold formats."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from pathlib import Path

from conch_tools.errors import InputError
from conch_tools.formats.bio import read_bio
from conch_tools.formats.brat import read_brat
from conch_tools.formats.mentions import UNTYPED, GoldNote, distinct
from conch_tools.formats.pubtator import PASSAGE, read_pubtator
from conch_tools.streams import STDIN, place, read_lines


def read_gold(path: Path) -> list[GoldNote]:
    """The notes of a brat folder or .ann file, a PubTator file or a BIO file."""
    notes = read_brat(path) if is_brat(path) else parse_gold(read_lines(path), place(path))
    if not notes:
        raise InputError(f"{place(path)}: holds no notes; give a BIO file, a brat folder or a PubTator file")
    return notes


def is_brat(path: Path) -> bool:
    return path != STDIN and (path.is_dir() or path.suffix == ".ann")


def parse_gold(lines: Iterable[str], name: str) -> list[GoldNote]:
    """The notes of PubTator or BIO lines. The first line that isn't blank tells which."""
    rest = iter(lines)
    for blanks, line in enumerate(rest):
        if line.strip():
            if line.lstrip().startswith('{"'):
                raise InputError(f"{name}: holds JSON, not gold; give a BIO file, a brat folder or a PubTator file")
            read = read_pubtator if PASSAGE.match(line) else read_bio
            return list(read(chain([""] * blanks, [line], rest), name))
    return []


def relabel(notes: Iterable[GoldNote], mapping: Mapping[str, str], labels: Collection[str] = ()) -> list[GoldNote]:
    """Rename labels by `mapping`, then keep only `labels`, if any are given. Untyped mentions always stay."""
    relabelled = []
    for note in notes:
        renamed = (mention._replace(label=mapping.get(mention.label, mention.label)) for mention in note.mentions)
        kept = (mention for mention in renamed if not labels or mention.label in labels or mention.label == UNTYPED)
        relabelled.append(note._replace(mentions=distinct(kept)))
    return relabelled
