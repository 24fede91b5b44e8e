"""conch-index"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from conch_tools.cli import options
from conch_tools.cli.options import comma_list
from conch_tools.cli.running import new_app, print_text
from conch_tools.errors import InputError, UsageError
from conch_tools.formats.layout import NoteLayout
from conch_tools.index.vectors.models import Method, Operation

app = new_app()


@app.command()
def main(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SOURCE...]", help="RRF or Athena downloads, OBO files, term tables, or `bundled`."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The index to write.")] = None,
    vectors: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Word vectors: ours, word2vec's or fastText's. Default: the bundled ones."),
    ] = None,
    method: Annotated[
        Method, typer.Option(case_sensitive=False, help="A vector for each name or, as in the paper, for each concept.")
    ] = Method.NAMES,
    operation: Annotated[
        Operation, typer.Option(case_sensitive=False, help="For the paper's method: how vectors are combined.")
    ] = Operation.MEAN,
    flat_context: Annotated[
        bool, typer.Option("--no-reciprocal", help="For the paper's method: weigh all words of context alike.")
    ] = False,
    idf: Annotated[
        list[Path] | None,
        typer.Option(metavar="NOTES", help="For the paper's method: weigh words by their IDF in these."),
    ] = None,
    defined_only: Annotated[bool, typer.Option("--defined-only", help="Keep only concepts with a definition.")] = False,
    language: options.Language = "ENG",
    sources: options.Sources = None,
    name_sources: Annotated[
        str | None, typer.Option(metavar="SOURCES", help="Take names, codes and relations only from these sources.")
    ] = None,
    hierarchy_sources: Annotated[
        str | None, typer.Option(metavar="SOURCES", help="Take is-a links only from these sources.")
    ] = None,
    types: options.Types = None,
    suppressed: Annotated[bool, typer.Option("--suppressed", help="Keep suppressed and obsolete rows too.")] = False,
    label_map: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of your own labels, with the columns type and label.")
    ] = None,
    graph_names: Annotated[
        int, typer.Option(metavar="N", min=0, help="The most bags of words in the graph; 260 bytes each.")
    ] = 2_000_000,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="How many cores to use. Default: all; 1 is reproducible.")
    ] = None,
    info: Annotated[bool, typer.Option("--info", help="Describe the index given as the argument, or in use.")] = False,
    find: Annotated[
        str | None, typer.Option(metavar="NAME_OR_CODE", help="Show a concept with its names, parents and children.")
    ] = None,
    descendants: Annotated[
        str | None, typer.Option(metavar="IDS", help="List the concepts that `--under` would keep: id, name and label.")
    ] = None,
    index: options.IndexPath = None,
    json: options.Json = False,
    version: options.Version = False,
) -> None:
    """Build an index of concepts from terminologies, or look into one."""
    from conch_tools.index.inspection import as_lines

    link_sources = frozenset(map(str.upper, comma_list(hierarchy_sources)))
    if questions := info + (find is not None) + (descendants is not None):
        given = [*map(Path, inputs or []), *([index] if index else [])]
        if out or len(given) > 1:
            raise UsageError("--info, --find and --descendants look into one index and write none; build it apart")
        if descendants is None:
            _describe(given[0] if given else None, find, json)
        elif questions > 1 or not comma_list(descendants):
            raise UsageError("--descendants needs an id or a code, and goes without --info and --find")
        else:
            _list_descendants(given[0] if given else None, comma_list(descendants), link_sources, json)
        return
    if not inputs or not out:
        raise UsageError("name a source and the file to write, as in: conch-index META/ --out umls.conch")
    if method is not Method.PAPER and (operation is not Operation.MEAN or flat_context or idf):
        raise UsageError("--operation, --no-reciprocal and --idf need --method paper")

    from conch_tools import data
    from conch_tools.formats.notes import read_notes
    from conch_tools.index.build import BuildSettings, PaperSettings, build_index
    from conch_tools.index.semantic_types import DEFAULT_LABELS, PAPER_LABELS, expand_types, read_label_map
    from conch_tools.index.sources.collection import Filters
    from conch_tools.index.vectors.arithmetic import InverseFrequency
    from conch_tools.text.sentences import whole_notes

    filters = Filters(
        language,
        frozenset(map(str.upper, comma_list(sources))),
        frozenset(map(str.upper, comma_list(name_sources))),
        expand_types(comma_list(types)),
        suppressed,
        defined_only,
        link_sources,
    )
    weights = InverseFrequency(note["text"] for note in whole_notes(read_notes(idf, NoteLayout()))) if idf else None
    paper = PaperSettings(operation, not flat_context, weights) if method is Method.PAPER else None
    labels = read_label_map(label_map) if label_map else PAPER_LABELS if paper else DEFAULT_LABELS
    settings = BuildSettings(vectors or data.VECTORS, filters, labels, graph_names, jobs or os.cpu_count() or 1, paper)
    print(*as_lines(build_index(inputs, out, settings)), sep="\n", file=sys.stderr)


def _describe(path: Path | None, query: str | None, json: bool) -> None:
    from conch_tools.index.default import open_index
    from conch_tools.index.inspection import as_lines, describe_index, find_concepts

    index = open_index(path)
    descriptions = [describe_index(index)] if query is None else find_concepts(index, query)
    if not descriptions:
        raise InputError("no concept has that name, id or code; conch-link --all --top 5 shows the nearest names")
    print_text(_json_lines(descriptions) if json else "\n\n".join("\n".join(as_lines(own)) for own in descriptions))


def _list_descendants(path: Path | None, identifiers: Sequence[str], sources: frozenset[str], json: bool) -> None:
    from conch_tools.index.default import open_index
    from conch_tools.index.inspection import descendants

    concepts = descendants(open_index(path), identifiers, sources)
    rows = (f"{own['cui']}\t{own['name']}\t{own['label'] or ''}" for own in concepts)
    print_text(_json_lines(concepts) if json else "\n".join(rows))


def _json_lines(records: list[dict[str, Any]]) -> str:
    import orjson

    return "\n".join(orjson.dumps(record).decode() for record in records)
