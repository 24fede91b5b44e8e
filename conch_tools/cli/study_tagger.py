"""conch-study ablation and conch-study curve"""

from pathlib import Path
from typing import Annotated

import typer

from conch_tools.cli import options, supervision
from conch_tools.cli.study_output import Plot, report
from conch_tools.formats.layout import NoteLayout
from conch_tools.training.tagger.settings import DEFAULT_STACK, HELD_OUT, TaggerPreset

Test = Annotated[list[Path], typer.Option(metavar="GOLD", help="The gold to measure on; can be repeated.")]
Runs = Annotated[int, typer.Option(metavar="N", min=1, max=100, help="Runs of each row, with seeds from --seed on.")]


def ablation(
    gold: supervision.Gold,
    test: Test,
    embeddings: supervision.Embeddings = DEFAULT_STACK,
    also: Annotated[
        list[str] | None, typer.Option(metavar="STACK", help="Another stack to measure; can be repeated.")
    ] = None,
    unlabelled: supervision.Unlabelled = None,
    index: options.IndexPath = None,
    renames: options.Map = None,
    labels: options.Labels = None,
    preset: supervision.Preset = TaggerPreset.CPU,
    epochs: supervision.Epochs = None,
    held_out: supervision.HeldOut = HELD_OUT,
    runs: Runs = 3,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    form: options.From = None,
    encoding: options.Encoding = "utf-8",
    text_field: options.TextField = None,
    as_json: options.Json = False,
    plot: Plot = None,
) -> None:
    """Train taggers as the embeddings are added one by one, and give F in all and by epoch (Jiang, tables 1 and 3)."""
    whole = supervision.stack_of(embeddings)
    stacks = [whole[:size] for size in range(1, len(whole) + 1)] + list(map(supervision.stack_of, also or []))
    notes, tested = (supervision.read_labelled(paths, renames, labels) for paths in (gold, test))
    sources, layout = [s for stack in stacks for s in stack], NoteLayout(form, encoding, text_field=text_field)
    dataset = supervision.open_workshop(notes, sources, index, unlabelled, layout, seed, jobs, tested)
    from conch_tools.training.studies.tagging import ablation_study

    settings = supervision.settings_of(preset, epochs, held_out)
    report(ablation_study(dataset, stacks, settings, range(seed, seed + runs)), as_json, plot)


def curve(
    gold: supervision.Gold,
    test: Test,
    embeddings: supervision.Embeddings = DEFAULT_STACK,
    unlabelled: supervision.Unlabelled = None,
    index: options.IndexPath = None,
    renames: options.Map = None,
    labels: options.Labels = None,
    preset: supervision.Preset = TaggerPreset.CPU,
    epochs: supervision.Epochs = None,
    held_out: supervision.HeldOut = HELD_OUT,
    runs: Runs = 3,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    form: options.From = None,
    encoding: options.Encoding = "utf-8",
    text_field: options.TextField = None,
    as_json: options.Json = False,
    plot: Plot = None,
) -> None:
    """Train taggers on 10% to 100% of the notes, to show what more labelling would gain (Jiang, table 2)."""
    stack, layout = supervision.stack_of(embeddings), NoteLayout(form, encoding, text_field=text_field)
    notes, tested = (supervision.read_labelled(paths, renames, labels) for paths in (gold, test))
    dataset = supervision.open_workshop(notes, stack, index, unlabelled, layout, seed, jobs, tested)
    from conch_tools.training.studies.tagging import curve_study

    settings = supervision.settings_of(preset, epochs, held_out)
    report(curve_study(dataset, stack, settings, range(seed, seed + runs)), as_json, plot)
