"""conch-chunk"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.flag_groups import Finding, Layout, with_flag_groups
from conch_tools.cli.running import new_app, stdout
from conch_tools.formats.layout import NoteLayout

if TYPE_CHECKING:
    from conch_tools.formats.mentions import GoldNote

app = new_app()


@app.command()
@with_flag_groups
def main(
    find: Finding,
    layout: Layout,
    notes: options.Notes = None,
    gold: Annotated[
        Path | None, typer.Option("--gold", metavar="GOLD", help="Emit this gold standard's spans as the candidates.")
    ] = None,
    version: options.Version = False,
) -> None:
    """Find the problems, treatments, tests and habits that clinical notes mention."""
    from conch_tools.formats.jsonl import write_records
    from conch_tools.formats.notes import read_notes
    from conch_tools.mentions.stage import Chunker, chunk
    from conch_tools.text.sentences import split_sentences

    model = Chunker(find)
    if gold:
        from conch_tools.mentions.gold import gold_spans

        spans = gold_spans(_gold_notes(gold, notes or [], layout), model)
    else:
        spans = chunk(split_sentences(read_notes(notes or [], layout), model.headings), model)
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
