"""conch-train tagger"""

from conch_tools.cli import options, supervision
from conch_tools.cli.running import print_text
from conch_tools.formats.layout import NoteLayout
from conch_tools.storage.streams import check_writable
from conch_tools.training.tagger.settings import DEFAULT_STACK, HELD_OUT, TaggerPreset


def tagger(
    gold: supervision.Gold,
    out: options.Out,
    embeddings: supervision.Embeddings = DEFAULT_STACK,
    unlabelled: supervision.Unlabelled = None,
    index: options.IndexPath = None,
    renames: options.Map = None,
    labels: options.Labels = None,
    preset: supervision.Preset = TaggerPreset.CPU,
    epochs: supervision.Epochs = None,
    held_out: supervision.HeldOut = HELD_OUT,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    form: options.From = None,
    encoding: options.Encoding = "utf-8",
    text_field: options.TextField = None,
) -> None:
    """Train conch-tag's BiLSTM-CRF on labelled notes. After a kill, the same command resumes."""
    stack, settings = supervision.stack_of(embeddings), supervision.settings_of(preset, epochs, held_out)
    check_writable(out)
    notes, layout = supervision.read_labelled(gold, renames, labels), NoteLayout(form, encoding, text_field=text_field)
    dataset = supervision.open_workshop(notes, stack, index, unlabelled, layout, seed, jobs)
    from conch_tools.training.tagger.checkpoints import checkpoint_path
    from conch_tools.training.tagger.dataset import train_tagger

    trained = train_tagger(dataset, stack, settings, seed, checkpoint_path(out))
    trained.model.save(out)
    checkpoint_path(out).unlink()
    if counts := trained.held_out:
        print_text(
            f"held-out exact F: {counts.f1:.4f} (precision {counts.precision:.4f}, recall {counts.recall:.4f}, "
            f"{counts.gold:,} mentions) at epoch {trained.best_epoch} of {trained.epochs}"
        )
