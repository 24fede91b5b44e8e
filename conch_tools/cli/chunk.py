"""conch-chunk"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.running import new_app, stdout
from conch_tools.formats.layout import NoteLayout
from conch_tools.records import WINDOW

if TYPE_CHECKING:
    from conch_tools.formats.mentions import GoldNote

app = new_app()


@app.command()
def main(
    notes: options.Notes = None,
    gold: Annotated[
        Path | None, typer.Option("--gold", metavar="GOLD", help="Emit this gold standard's spans as the candidates.")
    ] = None,
    chunker: options.ChunkerPath = None,
    grammar: options.Grammar = None,
    window: options.Window = WINDOW,
    abbreviations: options.Abbreviations = None,
    form: options.From = None,
    encoding: options.Encoding = "utf-8",
    id_field: options.IdField = None,
    text_field: options.TextField = None,
    keep: options.Keep = None,
    version: options.Version = False,
) -> None:
    """Find the phrases of clinical notes that may be problems, treatments or tests."""
    from conch_tools.chunking.chunk import Chunker, chunk
    from conch_tools.formats.notes import read_notes
    from conch_tools.records import write_records
    from conch_tools.text.sentences import tokenize

    layout = options.note_layout(form, encoding, id_field, text_field, keep)
    model = Chunker(chunker, grammar, abbreviations, window)
    if gold:
        from conch_tools.chunking.gold import gold_spans

        spans = gold_spans(_gold_notes(gold, notes or [], layout), model)
    else:
        spans = chunk(tokenize(read_notes(notes or [], layout)), model)
    with stdout() as out:
        write_records(spans, out)


def _gold_notes(path: Path, notes: list[Path], layout: NoteLayout) -> Iterator["GoldNote"]:
    """The gold's mentions in the notes named. With none named, in its own text; a BIO file's may be on stdin."""
    from conch_tools.formats.annotated import named, placed_in
    from conch_tools.formats.gold import read_gold

    gold, placed = read_gold(path), False
    if notes or not (all(note.verbatim for note in gold) or sys.stdin.isatty()):
        for note in placed_in(gold, notes, layout):
            placed = True
            yield note
    if not placed and not notes:
        yield from named(gold, path)
