"""The options of every command that trains taggers, and the reading of the files that they name."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conch_tools.cli import options
from conch_tools.errors import UsageError, require_extra
from conch_tools.formats.layout import NoteLayout
from conch_tools.training.tagger.settings import CBOW, TAGGER_PRESETS, Source, TaggerPreset, TaggerSettings, parse_stack

if TYPE_CHECKING:
    from conch_tools.formats.mentions import GoldNote
    from conch_tools.training.tagger.dataset import Dataset

Gold = Annotated[list[Path], typer.Argument(metavar="GOLD...", help="BIO or PubTator files, or brat or i2b2 folders.")]
Embeddings = Annotated[
    str,
    typer.Option(
        metavar="STACK",
        help="A list of word, word:cbow, word:FILE, surface, lexicon, semantic, flair:FILE, elmo:FILE and bert:NAME.",
    ),
]
Unlabelled = Annotated[
    list[Path] | None, typer.Option(metavar="NOTES", help="More notes for semantic and word:cbow; can be repeated.")
]
Preset = Annotated[
    TaggerPreset, typer.Option(case_sensitive=False, help="The optimiser and sizes: ours, or those of Jiang et al.")
]
Epochs = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="The most passes over the gold, instead of the preset's.")
]
HeldOut = Annotated[
    float, typer.Option(metavar="SHARE", min=0, max=0.9, help="The share of the notes that choose the best epoch.")
]


def stack_of(embeddings: str) -> list[Source]:
    return parse_stack(options.comma_list(embeddings))


def settings_of(preset: TaggerPreset, epochs: int | None, held_out: float) -> TaggerSettings:
    settings = TAGGER_PRESETS[preset]
    return settings._replace(epochs=epochs or settings.epochs, held_out=held_out)


def read_labelled(paths: Sequence[Path], renames: list[str] | None, labels: str | None) -> list["GoldNote"]:
    from conch_tools.evaluation.comparison import check_gold
    from conch_tools.evaluation.rules import Rules
    from conch_tools.formats.gold import read_gold, relabel

    rules = Rules(mapping=options.label_mapping(renames), labels=options.comma_list(labels))
    notes = [note for path in paths for note in read_gold(path)]
    check_gold(notes, rules)
    return relabel(notes, rules.mapping, rules.labels)


def open_workshop(
    gold: Sequence["GoldNote"],
    sources: Sequence[Source],
    index: Path | None,
    unlabelled: list[Path] | None,
    layout: NoteLayout,
    seed: int,
    jobs: int,
    test: Sequence["GoldNote"] = (),
) -> "Dataset":
    """Every embedding is made now, so that a wrong file is refused before any training."""
    needs_cbow = any(source.kind == "semantic" or source == ("word", CBOW) for source in sources)
    if unlabelled and not needs_cbow:
        raise UsageError("only semantic and word:cbow learn from --unlabelled; add one to --embeddings, or drop it")
    require_extra("train", "torch", *(["gensim"] if needs_cbow else []))
    if any(source.kind == "bert" for source in sources):
        require_extra("bert", "transformers")
    from conch_tools.formats.notes import read_notes
    from conch_tools.index.default import open_index
    from conch_tools.text.sentences import tokenize
    from conch_tools.training.tagger.dataset import Dataset
    from conch_tools.training.tagger.hardware import use_cores

    use_cores(jobs)
    sentences = tokenize(read_notes(unlabelled, layout)) if unlabelled else ()
    dataset = Dataset(gold, open_index(index), sentences, seed, test)
    dataset.embeddings(sorted(sources, key=lambda source: source.argument in ("", CBOW)))
    return dataset
