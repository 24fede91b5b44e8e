"""The flags of every stage, for the commands that run them all."""

import inspect
from collections.abc import Callable
from typing import Any

from conch_tools.cli import options
from conch_tools.cli.options import comma_list
from conch_tools.extraction.settings import Settings
from conch_tools.formats.layout import NoteLayout
from conch_tools.linking.settings import Boundary, LinkSettings
from conch_tools.records import WINDOW
from conch_tools.vectors.models import Composition


def _read_flags(
    index: options.IndexPath = None,
    tagger: options.TaggerPath = None,
    chunker: options.ChunkerPath = None,
    grammar: options.Grammar = None,
    window: options.Window = WINDOW,
    abbreviations: options.Abbreviations = None,
    composition: options.CompositionOption = Composition.FOCUS,
    labeller: options.LabellerPath = None,
    overrides: options.Overrides = None,
    top: options.Top = None,
    min_score: options.MinScore = 0,
    labels: options.Labels = None,
    types: options.Types = None,
    sources: options.Sources = None,
    under: options.Under = None,
    boundary: options.BoundaryOption = Boundary.PHRASE,
    keep_all: options.All = False,
    exhaustive: options.Exhaustive = False,
    rules: options.RulesPath = None,
    form: options.From = None,
    encoding: options.Encoding = "utf-8",
    id_field: options.IdField = None,
    text_field: options.TextField = None,
    keep: options.Keep = None,
    version: options.Version = False,
) -> tuple[Settings, NoteLayout]:
    filters = comma_list(labels), comma_list(types), comma_list(sources), comma_list(under)
    link = LinkSettings(labeller, overrides, top or 0, min_score, *filters, boundary, keep_all, exhaustive)
    settings = Settings(index, chunker, grammar, abbreviations, window, composition, link, rules, tagger)
    return settings, options.note_layout(form, encoding, id_field, text_field, keep)


def with_stage_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the flags in place of the command's first two parameters, its Settings and its NoteLayout."""
    flags = inspect.signature(_read_flags).parameters
    own = list(inspect.signature(command).parameters.values())[2:]

    def main(**given: Any) -> None:
        command(*_read_flags(**{name: given.pop(name) for name in flags}), **given)

    main.__doc__ = command.__doc__
    main.__signature__ = inspect.Signature([*own, *flags.values()])  # type: ignore[attr-defined]
    return main
