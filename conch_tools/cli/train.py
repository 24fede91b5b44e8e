"""conch-train"""

from pathlib import Path
from typing import Annotated

import typer

from conch_tools.cli import options, supervision
from conch_tools.cli.running import new_app
from conch_tools.cli.train_lm import lm
from conch_tools.cli.train_tagger import tagger
from conch_tools.errors import UsageError, require_extra
from conch_tools.formats.layout import NoteLayout
from conch_tools.index.vectors.models import VectorsPreset
from conch_tools.storage.streams import check_writable

app = new_app("Train one model.")

Epochs = Annotated[int, typer.Option(metavar="N", min=1, help="Passes over the training data.")]


@app.callback()
def main(version: options.Version = False) -> None:
    pass


@app.command()
def finder(
    gold: supervision.Gold,
    out: options.Out,
    start: options.FinderPath = None,
    renames: options.Map = None,
    labels: options.Labels = None,
    epochs: Epochs = 20,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
) -> None:
    """Fine-tune conch-chunk's finder on a few of your own labelled notes."""
    require_extra("train", "torch")
    check_writable(out)
    from conch_tools.mentions.network import NetworkFinder

    model, notes = NetworkFinder.load(start), supervision.read_labelled(gold, renames, labels)
    from conch_tools.training.finder.tuning import tune

    tune(model, notes, epochs, seed, jobs).save(out)


@app.command()
def vectors(
    out: options.Out,
    notes: options.Notes = None,
    synonyms: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE", help="Then tune on this terminology's synonyms: any source of conch-index."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--vectors", metavar="FILE", help="Tune these vectors, or `bundled`, instead of training on notes."
        ),
    ] = None,
    language: options.Language = "ENG",
    preset: Annotated[
        VectorsPreset,
        typer.Option(case_sensitive=False, help="Our settings, or those of Tulkens et al., without MIMIC's markers."),
    ] = VectorsPreset.DEFAULT,
    dimensions: Annotated[
        int | None, typer.Option(metavar="N", min=2, max=2048, help="Numbers in a vector. Default: 128; paper: 320.")
    ] = None,
    epochs: Epochs = 5,
    min_count: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Rarer words get no row of their own. Default: 3; paper: 5.")
    ] = None,
    max_words: Annotated[
        int | None, typer.Option(metavar="N", min=2, help="The most words with a row. Default: 500000; paper: 2000000.")
    ] = None,
    steps: Annotated[int, typer.Option(metavar="N", min=1, help="Batches of synonyms to tune on.")] = 4000,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    form: options.From = None,
    encoding: options.Encoding = "utf-8",
    text_field: options.TextField = None,
) -> None:
    """Train FastText word vectors on unlabelled notes, and tune them on a terminology's synonyms."""
    from conch_tools import data
    from conch_tools.formats.notes import read_notes
    from conch_tools.index.vectors.foreign import read_vectors
    from conch_tools.training.fasttext import PRESETS, train_fasttext

    if start and (notes or not synonyms):
        raise UsageError("--vectors are only tuned: give --synonyms, and no notes")
    if synonyms and preset is VectorsPreset.PAPER:
        raise UsageError("the paper's vectors are not tuned; drop --synonyms, or --preset paper")
    usual = PRESETS[preset]
    settings = usual._replace(
        dimensions=dimensions or usual.dimensions,
        epochs=epochs,
        min_count=min_count or usual.min_count,
        max_words=max_words or usual.max_words,
    )
    require_extra("train", "gensim", *(["torch"] if synonyms else []))
    check_writable(out)
    if synonyms:
        from conch_tools.training.concepts import read_synonyms
        from conch_tools.training.synonyms import tune

        concepts = read_synonyms(synonyms, language)
    if start:
        trained = read_vectors(data.VECTORS if start == "bundled" else Path(start))
    else:
        layout = NoteLayout(form, encoding, text_field=text_field)
        trained = train_fasttext(read_notes(notes or [], layout), settings, seed, jobs)
    if synonyms:
        trained = tune(trained, concepts, settings.max_words, steps, seed, jobs)
    trained.save(out)


@app.command()
def chunker(
    treebanks: Annotated[
        list[Path],
        typer.Argument(
            metavar="TREEBANK...", help="Penn trees, GENIA XML, CoNLL-U or CoNLL-2000: files, folders, tars."
        ),
    ],
    out: options.Out,
    language: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="UMLS's code. Only ENG, the default for Penn tags, uses English shorthand."),
    ] = None,
    epochs: Epochs = 4,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
) -> None:
    """Train the part-of-speech tagger from which conch-chunk finds phrases."""
    require_extra("train", "torch")
    check_writable(out)
    from conch_tools.cli.running import print_text
    from conch_tools.training.chunker import train_chunker
    from conch_tools.training.treebanks import read_treebanks

    model, accuracy = train_chunker(list(read_treebanks(treebanks)), language, epochs, seed, jobs)
    model.save(out)
    if accuracy is not None:
        print_text(f"held-out tag accuracy: {accuracy:.4f}")


@app.command()
def labeller(
    out: options.Out,
    notes: options.Notes = None,
    index: options.IndexPath = None,
    chunker: options.ChunkerPath = None,
    abbreviations: options.Abbreviations = None,
    sections: options.Sections = None,
    epochs: Epochs = 4,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    form: options.From = None,
    encoding: options.Encoding = "utf-8",
    text_field: options.TextField = None,
) -> None:
    """Train conch-link's labeller on unlabelled notes, whose phrases the index's names label."""
    require_extra("train", "torch")
    check_writable(out)
    from conch_tools.formats.notes import read_notes
    from conch_tools.index.default import open_index
    from conch_tools.mentions.patterns import PatternFinder
    from conch_tools.mentions.settings import FinderSettings
    from conch_tools.mentions.stage import Chunker, chunk
    from conch_tools.text.sentences import tokenize
    from conch_tools.training.labeller import train_labeller

    model = Chunker(FinderSettings(abbreviations=abbreviations, sections=sections), PatternFinder(chunker))
    sentences = tokenize(read_notes(notes or [], NoteLayout(form, encoding, text_field=text_field)), model.headings)
    train_labeller(chunk(sentences, model), open_index(index), epochs, seed, jobs).save(out)


app.command()(lm)
app.command()(tagger)
