"""conch-study knn, transfer, extraction and chunker"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conch_tools import data
from conch_tools.cli import options, supervision
from conch_tools.cli.study_output import Plot, report
from conch_tools.errors import UsageError, require_extra
from conch_tools.formats.layout import NoteLayout
from conch_tools.index.vectors.models import Method

if TYPE_CHECKING:
    from conch_tools.index.file import Index
    from conch_tools.index.vectors.words import WordVectors
    from conch_tools.training.studies.phrases import Corpus

Vectors = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Word vectors: ours, word2vec's or fastText's. Default: bundled.")
]
Chunks = Annotated[
    Path | None, typer.Option(metavar="GOLD", help="Another chunker's phrases in these notes, in any gold format.")
]


def _corpus(
    gold: list[Path], renames: list[str] | None, labels: str | None, model: Path | None, chunks: Path | None = None
) -> "Corpus":
    require_extra("train", "scipy")
    from conch_tools.formats.alignment import GoldPlacer
    from conch_tools.formats.gold import read_gold
    from conch_tools.mentions.patterns import PatternFinder
    from conch_tools.mentions.settings import FinderSettings
    from conch_tools.mentions.stage import Chunker
    from conch_tools.training.studies.phrases import Corpus

    notes = supervision.read_labelled(gold, renames, labels)
    outside = None
    if chunks:
        placer = GoldPlacer(read_gold(chunks))
        outside = [note._replace(mentions=placer.mentions(note.id or "", note.text)) for note in notes]
    return Corpus(notes, Chunker(FinderSettings(), PatternFinder(model)), outside)


def _vectors(path: Path | None) -> "WordVectors":
    from conch_tools.index.vectors.foreign import read_vectors

    return read_vectors(path or data.VECTORS, standardise=False)


def knn(
    gold: supervision.Gold,
    vectors: Vectors = None,
    model: options.ChunkerPath = None,
    chunks: Chunks = None,
    renames: options.Map = None,
    labels: options.Labels = None,
    as_json: options.Json = False,
    plot: Plot = None,
) -> None:
    """Label each phrase by its nearest neighbours (Tulkens, tables 4 and 5, figures 3 and 4)."""
    corpus = _corpus(gold, renames, labels, model, chunks)
    from conch_tools.training.studies.neighbours import knn_study

    report(knn_study(corpus, _vectors(vectors)), as_json, plot)


def transfer(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="The gold whose phrases are the neighbours.")],
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="The gold whose phrases are labelled.")],
    vectors: Vectors = None,
    model: options.ChunkerPath = None,
    chunks: Chunks = None,
    renames: options.Map = None,
    labels: options.Labels = None,
    as_json: options.Json = False,
    plot: Plot = None,
) -> None:
    """Label one corpus's phrases by their nearest neighbours in another (Tulkens, table 6)."""
    known, asked = (_corpus([path], renames, labels, model, chunks) for path in (source, target))
    from conch_tools.training.studies.neighbours import transfer_study

    report(transfer_study(known, asked, _vectors(vectors)), as_json, plot)


def extraction(
    gold: supervision.Gold,
    paper_index: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="From conch-index --method paper. Default: one of the bundled vocabulary."),
    ] = None,
    index: options.IndexPath = None,
    unlabelled: Annotated[
        list[Path] | None, typer.Option(metavar="NOTES", help="Notes for the baseline and CubNER; can be repeated.")
    ] = None,
    model: options.ChunkerPath = None,
    chunks: Chunks = None,
    renames: options.Map = None,
    labels: options.Labels = None,
    as_json: options.Json = False,
    plot: Plot = None,
) -> None:
    """Extract concepts with the paper's system, its baseline, CubNER and our pipe (Tulkens, tables 7 and 8)."""
    corpus = _corpus(gold, renames, labels, model, chunks)
    from conch_tools.formats.notes import read_notes
    from conch_tools.index.default import open_index
    from conch_tools.text.sentences import whole_notes
    from conch_tools.training.studies.extraction import extraction_study

    default = open_index(index)
    if default.method is not Method.NAMES:
        raise UsageError(f"{default.path} has the paper's method; give it as --paper-index, and --index a usual one")
    texts = [note["text"] for note in whole_notes(read_notes(unlabelled, NoteLayout()))] if unlabelled else []
    with _paper_index(paper_index) as paper:
        report(extraction_study(corpus, paper, default, texts), as_json, plot)


@contextmanager
def _paper_index(path: Path | None) -> Iterator["Index"]:
    from tempfile import TemporaryDirectory

    from conch_tools.index.build import BuildSettings, PaperSettings, build_index
    from conch_tools.index.file import Index
    from conch_tools.index.semantic_types import PAPER_LABELS
    from conch_tools.index.sources.read import BUNDLED

    with TemporaryDirectory(prefix="conch-") as folder:
        if path is None:
            path = Path(folder, "paper.conch")
            build_index([BUNDLED], path, BuildSettings(label_map=PAPER_LABELS, paper=PaperSettings()))
        index = Index(path)
        if index.method is not Method.PAPER:
            raise UsageError(f"{path}: not the paper's kind of index; build one with conch-index --method paper")
        yield index


def chunker(
    gold: supervision.Gold,
    model: options.ChunkerPath = None,
    chunks: Chunks = None,
    renames: options.Map = None,
    labels: options.Labels = None,
    as_json: options.Json = False,
    plot: Plot = None,
) -> None:
    """Compare the chunker's phrases with the gold's boundaries (Tulkens, tables 9 and 10)."""
    corpus = _corpus(gold, renames, labels, model, chunks)
    from conch_tools.training.studies.extraction import chunker_study

    report(chunker_study(corpus), as_json, plot)
