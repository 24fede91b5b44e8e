"""The arguments and flags that several commands share, so that each means the same everywhere."""

import codecs
from pathlib import Path
from typing import Annotated

import typer

from conch_tools import __version__
from conch_tools.formats.layout import NoteFormat


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"conch-tools {__version__}")
        raise typer.Exit


def _check_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise typer.BadParameter(f"no encoding is called {name}") from None
    return codecs.lookup(name).name


def comma_list(value: str | None) -> list[str]:
    return [item.strip() for item in (value or "").split(",") if item.strip()]


Version = Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")]
Spans = Annotated[Path, typer.Argument(metavar="[SPANS]", show_default=False, help="Span records; stdin by default.")]
Notes = Annotated[
    list[Path] | None, typer.Argument(metavar="[NOTES...]", help="Files or folders of notes; stdin by default.")
]
From = Annotated[
    NoteFormat | None, typer.Option("--from", case_sensitive=False, help="The notes' format, whatever their ending.")
]
Encoding = Annotated[str, typer.Option(metavar="NAME", callback=_check_encoding, help="The notes' text encoding.")]
IdField = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column or field that holds a note's id.")]
TextField = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column or field that holds a note's text.")]
Keep = Annotated[list[str] | None, typer.Option(metavar="COLUMNS", help="Other columns to carry into `meta`.")]
IndexPath = Annotated[
    Path | None,
    typer.Option("--index", metavar="FILE", help="The index. Default: $CONCH_INDEX, then the bundled vocabulary."),
]
Labels = Annotated[str | None, typer.Option(metavar="LABELS", help="Keep only spans with one of these labels.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Out = Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The seed of every random choice.")]
Jobs = Annotated[int, typer.Option(metavar="N", min=1, help="How many cores to use.")]
