"""conch-view"""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.flag_groups import SourceLayout, with_flag_groups
from conch_tools.cli.running import new_app, output
from conch_tools.errors import UsageError
from conch_tools.formats.layout import NoteLayout
from conch_tools.storage.streams import STDIN

if TYPE_CHECKING:
    from conch_tools.evaluation.rules import Rules
    from conch_tools.evaluation.view.marks import MarkedNote

app = new_app()


@app.command()
@with_flag_groups
def main(
    layout: SourceLayout,
    spans: options.SpansOrGold = STDIN,
    html: Annotated[bool, typer.Option("--html", help="Write one self-contained page.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The file to write. Default: stdout.")] = None,
    gold: Annotated[
        Path | None, typer.Option("--gold", metavar="GOLD", help="Show hits, misses and false finds against this.")
    ] = None,
    renames: options.Map = None,
    labels: options.Labels = None,
    color: Annotated[
        bool | None, typer.Option("--color/--no-color", help="Default: on a terminal, unless NO_COLOR is set.")
    ] = None,
    notes: options.SourceNotes = None,
    version: options.Version = False,
) -> None:
    """Show notes with their spans marked, in the terminal or as a page."""
    from conch_tools.evaluation.rules import Rules
    from conch_tools.evaluation.view.page import html_page
    from conch_tools.evaluation.view.terminal import terminal_text

    if gold == spans == STDIN:
        raise UsageError("--gold and SPANS cannot both be stdin; name a file for one")
    rules = Rules(mapping=options.label_mapping(renames), labels=options.comma_list(labels))
    shown = _marked_notes(spans, gold, notes or [], layout, rules)
    if color is None:
        color = not out and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    with output(out) as file:
        file.writelines(text.encode() for text in (html_page(list(shown)) if html else terminal_text(shown, color)))


def _marked_notes(
    spans: Path, gold: Path | None, notes: list[Path], layout: NoteLayout, rules: "Rules"
) -> Iterable["MarkedNote"]:
    from conch_tools.evaluation.found import read_found
    from conch_tools.evaluation.view.marks import from_sentences, judged, marked, selected
    from conch_tools.formats.annotated import named, placed_in, read_spans_or_notes, with_notes
    from conch_tools.formats.gold import read_gold

    if gold:
        wanted = list(placed_in(read_gold(gold), notes, layout)) if notes else read_gold(gold)
        return judged(list(named(wanted, gold)), read_found(spans, wanted), rules)
    given = read_spans_or_notes(spans, None, notes, layout)
    if isinstance(given, list):
        shown: Iterable[MarkedNote] = map(marked, given)
    else:
        shown = map(marked, with_notes(given, notes, layout)) if notes else from_sentences(given)
    return (note._replace(marks=selected(note.marks, rules)) for note in shown)
