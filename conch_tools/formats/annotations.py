"""Annotated notes as BIO or PubTator text, or as a brat or i2b2 folder."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from conch_tools.errors import InputError, doc_name
from conch_tools.formats.annotated import Annotated
from conch_tools.formats.bio import bio_text
from conch_tools.formats.brat import brat_configuration, brat_files
from conch_tools.formats.i2b2 import i2b2_files
from conch_tools.formats.layout import SpanFormat
from conch_tools.formats.mentions import Repairs
from conch_tools.formats.pubtator import pubtator_text
from conch_tools.storage.streams import copy_access


def write_text(notes: Iterable[Annotated], form: SpanFormat, out: BinaryIO) -> None:
    repairs, as_text = Repairs(), bio_text if form is SpanFormat.BIO else pubtator_text
    for note in notes:
        out.write(as_text(note.as_gold(repairs), repairs).encode())
    repairs.warn()


def write_folder(notes: Iterable[Annotated], form: SpanFormat, folder: Path) -> None:
    """It appears whole or not at all, and never replaces someone's annotations."""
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
    repairs, labels = Repairs(), set[str]()
    for annotated in notes:
        note, name = annotated.as_gold(repairs), _file_name(annotated.id, nested=form is SpanFormat.BRAT)
        repairs.add("escaped an id that is no safe file name", doc_name(note.id), name != note.id)
        concepts = {cui: span.get("name") or "" for span in annotated.spans if (cui := span.get("cui"))}
        labels.update(mention.label for mention in note.mentions)
        yield from brat_files(note, name, concepts) if form is SpanFormat.BRAT else i2b2_files(note, name, repairs)
    if form is SpanFormat.BRAT:
        yield brat_configuration(labels)
    repairs.warn()


def _file_name(doc: str, nested: bool) -> str:
    """An id is data: it must not lead out of the folder, or make a hidden file."""
    if all(part and part.isprintable() and part[0] != "." for part in doc.split("/")) and (nested or "/" not in doc):
        return doc
    return quote(doc, safe="").replace(".", "%2E") or "%"
