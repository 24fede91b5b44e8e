"""The arguments and flags that several commands share, so that each means the same everywhere."""

import codecs
from pathlib import Path
from typing import Annotated

import typer

from conch_tools import __version__
from conch_tools.errors import UsageError
from conch_tools.formats.layout import Markup, NoteFormat
from conch_tools.index.vectors.models import Composition
from conch_tools.linking.settings import Boundary
from conch_tools.mentions.settings import chunker_file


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


def _check_language(code: str) -> str:
    if not (len(code) == 3 and code.isalpha()):
        raise typer.BadParameter("give UMLS's three-letter code, such as ENG, DUT, FRE, GER or SPA")
    return code.upper()


def comma_list(value: str | None) -> tuple[str, ...]:
    return tuple(item.strip() for item in (value or "").split(",") if item.strip())


def label_mapping(renames: list[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for rename in comma_list(",".join(renames or [])):
        old, _, new = (part.strip() for part in rename.partition("="))
        if not old or not new:
            raise UsageError(f"--map {rename}: not OLD=NEW; give pairs such as drug=treatment")
        if mapping.setdefault(old, new) != new:
            raise UsageError(f"--map gives {old} two new names; keep one")
    return mapping


Version = Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")]
Spans = Annotated[Path, typer.Argument(metavar="[SPANS]", show_default=False, help="Span records; stdin by default.")]
SpansOrGold = Annotated[
    Path, typer.Argument(metavar="[SPANS]", show_default=False, help="Span records or a gold format; stdin by default.")
]
SourceNotes = Annotated[
    list[Path] | None,
    typer.Option("--notes", metavar="NOTES", help="The spans' notes: a file or folder; can be repeated."),
]
NotesFrom = Annotated[
    NoteFormat | None,
    typer.Option("--notes-from", case_sensitive=False, help="The format of --notes, whatever their ending."),
]
Notes = Annotated[
    list[Path] | None, typer.Argument(metavar="[NOTES...]", help="Files or folders of notes; stdin by default.")
]
From = Annotated[
    NoteFormat | None, typer.Option("--from", case_sensitive=False, help="The notes' format, whatever their ending.")
]
Encoding = Annotated[str, typer.Option(metavar="NAME", callback=_check_encoding, help="The notes' text encoding.")]
IdField = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column or field that holds a note's id.")]
TextField = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column or field that holds a note's text.")]
LineField = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Join the rows of one note, in the order of this column.")
]
MarkupOption = Annotated[
    Markup | None,
    typer.Option("--markup", case_sensitive=False, help="Make each note plain text first; offsets count in that."),
]
Keep = Annotated[list[str] | None, typer.Option(metavar="COLUMNS", help="Other columns to carry into `meta`.")]
IndexPath = Annotated[
    Path | None,
    typer.Option("--index", metavar="FILE", help="The index. Default: $CONCH_INDEX, then the bundled vocabulary."),
]
Labels = Annotated[str | None, typer.Option(metavar="LABELS", help="Keep only spans with one of these labels.")]
Map = Annotated[
    list[str] | None, typer.Option("--map", metavar="OLD=NEW", help="Rename labels, in the gold and any spans.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Out = Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The seed of every random choice.")]
Jobs = Annotated[int, typer.Option(metavar="N", min=1, help="How many cores to use.")]
Language = Annotated[
    str, typer.Option(metavar="CODE", callback=_check_language, help="The language, by UMLS's code, such as DUT.")
]
Sources = Annotated[
    str | None, typer.Option(metavar="SOURCES", help="Keep only concepts that are in one of these, such as RXNORM.")
]
Types = Annotated[
    str | None, typer.Option(metavar="TYPES", help="Keep only concepts of these semantic types or groups: T047,CHEM.")
]
ChunkerPath = Annotated[
    Path | None,
    typer.Option(
        "--chunker",
        metavar="FILE",
        callback=chunker_file,
        help="Find candidates by patterns, with this model from conch-train chunker, or `bundled` for English.",
    ),
]
FinderPath = Annotated[
    Path | None, typer.Option("--finder", metavar="FILE", help="A model from conch-train finder. Default: the bundled.")
]
TaggerPath = Annotated[
    Path | None, typer.Option("--tagger", metavar="FILE", help="A model from conch-train tagger, instead of a chunker.")
]
Grammar = Annotated[
    Path | None, typer.Option(metavar="FILE", help="An nltk chunk grammar over the tags, instead of our patterns.")
]
Window = Annotated[int, typer.Option(metavar="N", min=0, max=1000, help="Tokens of context on each side of a phrase.")]
Abbreviations = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Your own table of abbreviations and their expansions.")
]
Sections = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Your own table of headings and the sections that they open.")
]
CompositionOption = Annotated[
    Composition, typer.Option("--composition", case_sensitive=False, help="Compose the phrase, its context, or both.")
]
LabellerPath = Annotated[
    Path | None, typer.Option("--labeller", metavar="FILE", help="A model from conch-train labeller.")
]
Overrides = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table that sends a phrase to a concept, or to none.")
]
Top = Annotated[
    int | None, typer.Option(metavar="K", min=1, max=1000, help="List the K best concepts as `candidates`.")
]
MinScore = Annotated[float, typer.Option(metavar="SCORE", min=0, max=1, help="Null the links that score less.")]
Under = Annotated[str | None, typer.Option(metavar="IDS", help="Keep only mentions at or below one of these concepts.")]
CodeSystems = Annotated[
    str | None,
    typer.Option(metavar="SOURCES", help="Take `code` from the first of these that has one, such as SNOMEDCT_US,LNC."),
]
NotUnder = Annotated[str | None, typer.Option(metavar="IDS", help="Leave out mentions at or below these concepts.")]
RulesPath = Annotated[
    Path | None, typer.Option("--rules", metavar="FILE", help="Your own table of cues, which extends the bundled one.")
]
AttributeWords = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Your own table of units, routes and other words of attributes.")
]
BoundaryOption = Annotated[
    Boundary, typer.Option("--boundary", case_sensitive=False, help="Span the whole phrase, or only the term in it.")
]
All = Annotated[bool, typer.Option("--all", help="Keep every span, and give it its nearest concept.")]
Exhaustive = Annotated[bool, typer.Option("--exhaustive", help="Compare with every name instead of using the graph.")]
