"""Span records with the text of their notes: read from any format, and written as BIO, PubTator, brat or i2b2."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast
from urllib.parse import quote

from conch_tools.errors import InputError, doc_name
from conch_tools.formats.alignment import GoldPlacer
from conch_tools.formats.bio import bio_text
from conch_tools.formats.brat import brat_configuration, brat_files
from conch_tools.formats.files import file_id
from conch_tools.formats.gold import read_annotations
from conch_tools.formats.i2b2 import i2b2_files
from conch_tools.formats.jsonl import check_fields
from conch_tools.formats.layout import NoteLayout, SpanFormat
from conch_tools.formats.mentions import GoldNote, Mention, attributes_of, extents, standoff_note
from conch_tools.formats.notes import read_notes
from conch_tools.formats.pubtator import pubtator_text
from conch_tools.reporting import Repairs
from conch_tools.schema import SPAN_FIELDS, Span
from conch_tools.storage.streams import copy_access
from conch_tools.text.sentences import whole_notes
from conch_tools.text.spacing import nonspace_length

_BULKY = ("vector", "left", "right", "sentence")  # all the records are held at once


class Annotated(NamedTuple):
    id: str
    text: str
    spans: Sequence[Span]

    def as_gold(self, repairs: Repairs) -> GoldNote:
        mentions = [
            Mention(span["start"], span["end"], label_of(span), _cuis(span), span.get("assertion"), extents(span))
            for span in self.spans
        ]
        return standoff_note(self.id, self.text, mentions, doc_name(self.id), repairs)


def label_of(span: Span) -> str:
    return span.get("label") or span.get("gold_label") or ""


def _cuis(span: Span) -> tuple[str, ...]:
    """List a span's concepts. Only a composite mention of a gold format, such as `D1|D2`, has several."""
    cui, given = span.get("cui"), span.get("gold_cui") or []
    return tuple(given) if "index" not in span and given else (cui,) if cui else ()


def read_spans_or_notes(
    path: Path, form: SpanFormat | None, notes: Sequence[Path], layout: NoteLayout
) -> list[Annotated] | Iterator[Span]:
    """Read span records or a gold format. Gold mentions move to the offsets of any `notes`, as BIO loses spacing."""

    def convert(fields: dict[str, Any]) -> Span:
        check_fields(fields, SPAN_FIELDS)
        return cast("Span", fields)

    found = read_annotations(path, convert, form)
    if not isinstance(found, list):
        return filter(None, found)
    return annotated_notes(placed_in(found, notes, layout) if notes else named(found, path))


def placed_in(gold: Sequence[GoldNote], notes: Sequence[Path], layout: NoteLayout) -> Iterator[GoldNote]:
    """The notes that have text, each with the gold's mentions at its own offsets."""
    placer = GoldPlacer(gold)
    for note in whole_notes(read_notes(notes, layout)):
        if note["text"].strip():
            yield GoldNote(note["id"], note["text"], placer.mentions(note["id"], note["text"]))


def named(gold: Iterable[GoldNote], path: Path) -> Iterator[GoldNote]:
    """A note without an id gets the one that conch-chunk would give it."""
    stem = file_id(path)
    for count, note in enumerate(gold, 1):
        yield note._replace(id=note.id or (stem if count == 1 else f"{stem}:{count}"))


def annotated_notes(gold: Iterable[GoldNote]) -> list[Annotated]:
    return [Annotated(note.id or "", note.text, list(_records(note.id or "", note))) for note in gold]


def _records(doc: str, note: GoldNote) -> Iterator[Span]:
    position = nonspace = 0
    for mention in note.mentions:
        start, end, label, cuis, assertion, attributes = mention
        position, nonspace = start, nonspace + nonspace_length(note.text[position:start])
        span = Span(doc=doc, start=start, end=end, text=note.text[start:end], nonspace_start=nonspace)
        span["label"], span["cui"] = label or None, cuis[0] if cuis else None
        if len(cuis) > 1:
            span["gold_cui"] = list(cuis)
        if assertion:
            span["assertion"] = assertion
        if attributes:
            span["attributes"] = attributes_of(mention, note.text)
        yield span


def with_notes(spans: Iterable[Span], paths: Sequence[Path], layout: NoteLayout) -> Iterator[Annotated]:
    """Every note, with the spans that have its id. Spans of plain stdin go to the first note."""
    by_doc: defaultdict[str, list[Span]] = defaultdict(list)
    for span in spans:
        for field in _BULKY:
            span.pop(field, None)  # type: ignore[misc]
        by_doc[span["doc"]].append(span)
    for note in whole_notes(read_notes(paths, layout)):
        own = by_doc.pop("stdin" if by_doc.keys() == {"stdin"} else note["id"], [])
        for span in own:
            quotes: list[Any] = [span, *(span.get("attributes") or ())]
            if any(note["text"][quoted["start"] : quoted["end"]] != quoted["text"] for quoted in quotes):
                raise InputError(
                    f"{doc_name(span['doc'])}, offset {span['start']}: the span's text differs from the note's; "
                    "give the notes that the spans came from, with distinct ids and the same --markup and --line-field"
                )
        yield Annotated(note["id"], note["text"], own)
    if by_doc:
        raise InputError(
            f"{doc_name(next(iter(by_doc)))}: no note has this id; give --notes what conch-chunk was given"
        )


def write_text(notes: Iterable[Annotated], form: SpanFormat, out: BinaryIO) -> None:
    repairs, as_text = Repairs(), bio_text if form is SpanFormat.BIO else pubtator_text
    for note in notes:
        out.write(as_text(note.as_gold(repairs), repairs).encode())
    repairs.warn()


def write_folder(notes: Iterable[Annotated], form: SpanFormat, folder: Path) -> None:
    """Write a brat or i2b2 folder, whole or not at all. It never replaces someone's annotations."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: already there, and not an empty folder; give --out a new one")
    folder = folder.resolve()
    partial = folder.with_name(f".{folder.name}.{os.urandom(4).hex()}.partial")
    partial.mkdir(parents=True)
    try:
        if folder.exists():
            copy_access(folder, partial)
        for name, text in _files(notes, form):
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            if (partial / name).exists():
                raise InputError(f"{folder}: two notes would share a file; give each note its own id")
            (partial / name).write_bytes(text.encode())
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _files(notes: Iterable[Annotated], form: SpanFormat) -> Iterator[tuple[str, str]]:
    repairs, labels, kinds = Repairs(), set[str](), set[str]()
    for annotated in notes:
        note, name = annotated.as_gold(repairs), _file_name(annotated.id, nested=form is SpanFormat.BRAT)
        repairs.add("escaped an id that is no safe file name", doc_name(note.id), name != note.id)
        concepts = {cui: span.get("name") or "" for span in annotated.spans if (cui := span.get("cui"))}
        labels.update(mention.label for mention in note.mentions)
        kinds.update(attribute.kind for mention in note.mentions for attribute in mention.attributes)
        yield from brat_files(note, name, concepts) if form is SpanFormat.BRAT else i2b2_files(note, name, repairs)
    if form is SpanFormat.BRAT:
        yield brat_configuration(labels, kinds)
    repairs.warn()


def _file_name(doc: str, nested: bool) -> str:
    """Make an id a file name, escaping one such as `../a` that would leave the folder or be hidden."""
    if all(part and part.isprintable() and part[0] != "." for part in doc.split("/")) and (nested or "/" not in doc):
        return doc
    return quote(doc, safe="").replace(".", "%2E") or "%"
