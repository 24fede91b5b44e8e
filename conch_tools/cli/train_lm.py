"""conch-train lm"""

from typing import Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.running import print_text
from conch_tools.errors import require_extra
from conch_tools.formats.layout import NoteLayout
from conch_tools.storage.streams import check_writable
from conch_tools.training.tagger.settings import LM_PRESETS, LmKind, LmPreset


def lm(
    out: options.Out,
    kind: Annotated[LmKind, typer.Option(case_sensitive=False, help="Predict characters, or words.")],
    notes: options.Notes = None,
    preset: Annotated[
        LmPreset, typer.Option(case_sensitive=False, help="Sizes for a CPU, or the published ones, for a GPU.")
    ] = LmPreset.SMALL,
    hidden: Annotated[
        int | None, typer.Option(metavar="N", min=16, max=8192, help="The size of each LSTM, instead of the preset's.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Batches to train on, instead of the preset's number.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    form: options.From = None,
    encoding: options.Encoding = "utf-8",
    text_field: options.TextField = None,
) -> None:
    """Train a Flair or ELMo language model on unlabelled notes, for a tagger's --embeddings."""
    require_extra("train", "torch")
    check_writable(out)
    from conch_tools.formats.notes import read_notes
    from conch_tools.text.sentences import tokenize
    from conch_tools.training.tagger.checkpoints import checkpoint_path
    from conch_tools.training.tagger.hardware import use_cores
    from conch_tools.training.tagger.pretraining import train_language_model

    use_cores(jobs)
    settings = LM_PRESETS[kind, preset].changed(hidden, steps)
    sentences = tokenize(read_notes(notes or [], NoteLayout(form, encoding, text_field=text_field)))
    model, perplexity = train_language_model(sentences, kind, settings, seed, checkpoint_path(out))
    model.save(out)
    checkpoint_path(out).unlink()
    print_text(f"held-out perplexity: {perplexity:.2f} per {'character' if kind is LmKind.FLAIR else 'word'}")
