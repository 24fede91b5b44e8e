"""From terminologies and word vectors to one index file."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.index.catalogue import Catalogue
from conch_tools.index.file import KIND
from conch_tools.index.hierarchy import pack_hierarchy
from conch_tools.index.nodes import name_graph
from conch_tools.index.semantic_types import (
    BEHAVIOUR_OR_FINDING,
    DEFAULT_LABELS,
    LabelMap,
    is_substance_use,
    is_type,
    label_of,
)
from conch_tools.index.sources.collection import Entry, Filters, Terminology
from conch_tools.index.sources.read import read_sources
from conch_tools.index.tulkens import concept_vectors
from conch_tools.index.vectors.arithmetic import InverseFrequency, paper_vectors
from conch_tools.index.vectors.foreign import read_vectors
from conch_tools.index.vectors.models import Method, Operation
from conch_tools.reporting import progress, warn
from conch_tools.schema import ENGLISH, SOCIAL
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array
from conch_tools.storage.model_file import nest
from conch_tools.storage.streams import check_writable


class PaperSettings(NamedTuple):
    operation: Operation = Operation.MEAN
    reciprocal: bool = True
    idf: InverseFrequency | None = None


class BuildSettings(NamedTuple):
    vectors: Path = data.VECTORS
    filters: Filters = Filters()
    label_map: LabelMap = DEFAULT_LABELS
    graph_names: int = 2_000_000
    jobs: int = 1
    paper: PaperSettings | None = None


def build_index(sources: Sequence[str], out: Path, settings: BuildSettings) -> dict[str, int]:
    """Write the index, and return counts of what was kept and left out."""
    check_writable(out)
    if out.resolve() in {path.resolve() for path in (*map(Path, sources), settings.vectors)}:
        raise InputError(f"{out}: the index would replace one of its own inputs; give --out another name")
    if settings.filters.language != ENGLISH and settings.vectors == data.VECTORS:
        warn("the bundled vectors are English, so only exact names will link well; give others with --vectors")
    vectors = read_vectors(settings.vectors, standardise=settings.paper is None)
    catalogue, hierarchy, description = catalogue_of(read_sources(sources, settings.filters), settings)
    if not len(catalogue.concepts):
        raise InputError(f"{', '.join(sources)}: no concept is left to index; check the files and the filters")
    if settings.paper:
        vectors = paper_vectors(vectors, *settings.paper)
        searched = {"concept_vectors": concept_vectors(catalogue.descriptions(), len(catalogue.concepts), vectors)}
        size = {"concept vectors": int(searched["concept_vectors"].any(axis=1).sum())}
    else:
        searched = name_graph(catalogue, vectors, settings.graph_names, settings.jobs)
        size = {"graph nodes": len(searched["graph.links"])}
    counts = {
        "concepts": len(catalogue.concepts),
        "names": len(catalogue.names),
        **size,
        "hierarchy links": len(hierarchy["parents"]),
        **{reason: count for reason, count in sorted(catalogue.counts.items()) if count},
    }
    filters = settings.filters._asdict()
    header = description | {
        "method": Method.PAPER.value if settings.paper else Method.NAMES.value,
        "filters": {name: sorted(value) if isinstance(value, frozenset) else value for name, value in filters.items()},
        "label_map": settings.label_map,
        "counts": counts,
        "vectors": vectors.settings,
        "vectors_file": "bundled" if settings.vectors == data.VECTORS else settings.vectors.name,
    }
    arrays = nest("vectors", vectors.arrays) | catalogue.arrays() | nest("hierarchy", hierarchy) | searched
    model_file.save(out, KIND, header, arrays)
    return counts


def _is_social(entry: Entry) -> bool:
    may_be = entry.names and not BEHAVIOUR_OR_FINDING.isdisjoint(entry.types)
    return bool(may_be) and is_substance_use(entry.names[0][0])


def catalogue_of(
    terminology: Terminology, settings: BuildSettings
) -> tuple[Catalogue, dict[str, Array], dict[str, Any]]:
    """The labelled concepts and their names, the hierarchy, and what the index's header says of them."""
    label_map = settings.label_map
    catalogue = Catalogue(terminology.filters.language, terminology.counts, screen=settings.paper is None)
    kept = np.full(len(terminology.numbers), -1, np.int32)
    labels: Counter[str] = Counter()
    sources: Counter[str] = Counter()
    untyped = by_type = 0
    strange_types: set[str] = set()
    with progress("Sorting names", len(kept)) as advance:
        for entry in terminology.entries():
            label = label_of(entry.types, label_map) if entry.label is None else entry.label or None
            if label_map is DEFAULT_LABELS and entry.label is None and _is_social(entry):
                label = SOCIAL
            if catalogue.add(entry, label):
                kept[entry.number] = len(catalogue.concepts) - 1
                labels[label or ""] += 1
                sources.update(entry.sources)
                terminology.counts["definitions"] += len(entry.definitions)
                if entry.label is None:
                    untyped += not entry.types and not entry.names[0][1]
                    by_type += bool(entry.types and label)
                    if not label:
                        strange_types.update(kind for kind in entry.types if not is_type(kind))
                if len(catalogue.concepts) % 1000 == 0:
                    advance(1000)
    if untyped:
        warn(f'concepts without a semantic type, which get the label "concept": {untyped:,}')
    if strange_types:
        examples = ", ".join(sorted(strange_types)[:5])
        warn(f"types such as {examples} give no label; use ids such as T047, a label column, or --label-map")
    if unused := sorted(kind for kind in label_map.keys() - terminology.types() if not is_type(kind)):
        warn(f"no concept has the type {unused[0]} of --label-map; use ids such as T047, or groups such as DISO")
    description = {
        "inputs": terminology.inputs,
        "sources": dict(sorted(sources.items())),
        "labels": dict(sorted(labels.items())),
        "default_labels": label_map == DEFAULT_LABELS and by_type > 0,
        "link_origins": list(terminology.origins),
    }
    return catalogue, pack_hierarchy(terminology.links(), terminology.link_origins(), kept), description
