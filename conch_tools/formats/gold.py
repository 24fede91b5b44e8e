"""Annotated notes from any of the gold formats, and span records beside them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from conch_tools.errors import InputError
from conch_tools.formats.bio import Scheme, read_bio
from conch_tools.formats.brat import read_brat
from conch_tools.formats.files import visible_files
from conch_tools.formats.i2b2 import read_i2b2
from conch_tools.formats.jsonl import parse_objects
from conch_tools.formats.layout import SpanFormat
from conch_tools.formats.mentions import UNTYPED, GoldNote, distinct
from conch_tools.formats.pubtator import PASSAGE, read_pubtator
from conch_tools.schema import Span
from conch_tools.storage.streams import STDIN, ending, place, read_text, split_lines

_FORMATS = "a BIO file, a PubTator file, or a brat or i2b2 folder"


def read_gold(path: Path, scheme: Scheme | None = None) -> list[GoldNote]:
    def refuse(_: dict[str, Any]) -> Span:
        raise InputError(f"holds JSON, not gold; give {_FORMATS}")

    notes = read_annotations(path, refuse, scheme=scheme)
    if not isinstance(notes, list):
        list(notes)
    elif notes:
        return notes
    raise InputError(f"{place(path)}: holds no notes; give {_FORMATS}")


def read_annotations(
    path: Path, convert: Callable[[dict[str, Any]], Span], form: SpanFormat | None = None, scheme: Scheme | None = None
) -> list[GoldNote] | Iterator[Span]:
    """Annotated notes, or span records as `convert` makes them. Without `form`, the content tells which."""
    form = form or _folder_format(path)
    if form is SpanFormat.BRAT:
        return read_brat(path)
    if form is SpanFormat.I2B2:
        return read_i2b2(path)
    name, rest, opening = place(path), read_text(path), ""
    for piece in rest:
        opening += piece
        if "\n" in opening.lstrip() or len(opening) > 1 << 20:
            break
    form, pieces = form or _file_format(path, opening.lstrip()), chain([opening], rest)
    if form is SpanFormat.JSONL:
        return parse_objects(pieces, name, convert)
    lines = (line.removesuffix("\r") for line in chain.from_iterable(split_lines(pieces, name)))
    return read_pubtator(lines, name) if form is SpanFormat.PUBTATOR else read_bio(lines, name, scheme)


def _folder_format(path: Path) -> SpanFormat | None:
    is_folder = path != STDIN and path.is_dir()
    endings = {file.suffix for file in visible_files(path)} if is_folder else {path.suffix}
    if ".con" in endings and ".ann" not in endings:
        return SpanFormat.I2B2
    return SpanFormat.BRAT if is_folder or ".ann" in endings else None


def _file_format(path: Path, opening: str) -> SpanFormat:
    if not opening or ending(path) in (".jsonl", ".json") or "".join(opening[:99].split()).startswith(('{"', "[{")):
        return SpanFormat.JSONL
    return SpanFormat.PUBTATOR if PASSAGE.match(opening) else SpanFormat.BIO


def relabel(notes: Iterable[GoldNote], mapping: Mapping[str, str], labels: Collection[str] = ()) -> list[GoldNote]:
    """Rename labels by `mapping`, then keep only `labels`, if any are given. Untyped mentions always stay."""
    relabelled = []
    for note in notes:
        renamed = (mention._replace(label=mapping.get(mention.label, mention.label)) for mention in note.mentions)
        kept = (mention for mention in renamed if not labels or mention.label in labels or mention.label == UNTYPED)
        relabelled.append(note._replace(mentions=distinct(kept)))
    return relabelled
