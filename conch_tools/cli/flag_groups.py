"""Flags that go together, each group with its defaults and the settings that it makes.

A command that has `@with_flag_groups` takes a whole group by one parameter, such as `layout: Layout`.
"""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from conch_tools.cli import options
from conch_tools.cli.options import comma_list
from conch_tools.formats.layout import NoteLayout
from conch_tools.index.vectors.models import Composition
from conch_tools.linking.settings import Boundary, LinkSettings
from conch_tools.mentions.settings import FinderSettings
from conch_tools.pipeline.settings import Settings
from conch_tools.schema import WINDOW


class _Group(NamedTuple):
    make: Callable[..., Any]


def with_flag_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """Show typer each group's flags, after the command's own, in place of the parameter that takes the group."""
    flags, groups = [], {}
    for name, parameter in inspect.signature(command).parameters.items():
        group = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(group, _Group):
            groups[name] = with_flag_groups(group.make)
        else:
            flags.append(parameter)
    members = {name: inspect.signature(make).parameters for name, make in groups.items()}

    def main(**given: Any) -> Any:
        made = {name: make(**{flag: given.pop(flag) for flag in members[name]}) for name, make in groups.items()}
        return command(**made, **given)

    flags += [flag for own in members.values() for flag in own.values()]
    main.__doc__ = command.__doc__
    main.__signature__ = inspect.Signature(sorted(flags, key=lambda flag: flag.name == "version"))  # type: ignore[attr-defined]
    return main


def _columns(
    encoding: options.Encoding = "utf-8",
    id_field: options.IdField = None,
    text_field: options.TextField = None,
    line_field: options.LineField = None,
    markup: options.MarkupOption = None,
) -> NoteLayout:
    return NoteLayout(None, encoding, id_field, text_field, line_field=line_field, markup=markup)


_Columns = Annotated[NoteLayout, _Group(_columns)]


def _layout(columns: _Columns, form: options.From = None, keep: options.Keep = None) -> NoteLayout:
    return columns._replace(format=form, keep=comma_list(",".join(keep or [])))


def _source_layout(columns: _Columns, notes_form: options.NotesFrom = None) -> NoteLayout:
    return columns._replace(format=notes_form)


def _context(
    window: options.Window = WINDOW, abbreviations: options.Abbreviations = None, sections: options.Sections = None
) -> FinderSettings:
    return FinderSettings(abbreviations=abbreviations, window=window, sections=sections)


Layout = Annotated[NoteLayout, _Group(_layout)]  # of the notes that a command works on
SourceLayout = Annotated[NoteLayout, _Group(_source_layout)]  # of the notes that --notes names
Context = Annotated[FinderSettings, _Group(_context)]


def _finding(
    context: Context,
    finder: options.FinderPath = None,
    chunker: options.ChunkerPath = None,
    grammar: options.Grammar = None,
) -> FinderSettings:
    return context._replace(finder=finder, chunker=chunker, grammar=grammar)


def _linking(
    labeller: options.LabellerPath = None,
    overrides: options.Overrides = None,
    top: options.Top = None,
    min_score: options.MinScore = 0,
    labels: options.Labels = None,
    types: options.Types = None,
    sources: options.Sources = None,
    under: options.Under = None,
    code_systems: options.CodeSystems = None,
    not_under: options.NotUnder = None,
    boundary: options.BoundaryOption = Boundary.PHRASE,
    keep_all: options.All = False,
    exhaustive: options.Exhaustive = False,
) -> LinkSettings:
    return LinkSettings(
        labeller=labeller,
        overrides=overrides,
        top=top or 0,
        min_score=min_score,
        labels=comma_list(labels),
        types=comma_list(types),
        sources=comma_list(sources),
        under=comma_list(under),
        code_systems=comma_list(code_systems),
        not_under=comma_list(not_under),
        boundary=boundary,
        keep_all=keep_all,
        exhaustive=exhaustive,
    )


Finding = Annotated[FinderSettings, _Group(_finding)]
Linking = Annotated[LinkSettings, _Group(_linking)]


def _all_stages(
    find: Finding,
    link: Linking,
    index: options.IndexPath = None,
    tagger: options.TaggerPath = None,
    composition: options.CompositionOption = Composition.FOCUS,
    rules: options.RulesPath = None,
    attribute_words: options.AttributeWords = None,
    version: options.Version = False,
) -> Settings:
    return Settings(
        index_file=index,
        find=find._replace(tagger=tagger),
        composition=composition,
        link=link,
        rules=rules,
        attribute_words=attribute_words,
    )


AllStages = Annotated[Settings, _Group(_all_stages)]
