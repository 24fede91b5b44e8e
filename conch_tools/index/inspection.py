"""What `conch-index --info`, `--find` and `--descendants` print."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from conch_tools.errors import UsageError
from conch_tools.index.file import Concept, Index
from conch_tools.text.words import words


def describe_index(index: Index) -> dict[str, Any]:
    settings, vectors = index.settings, index.vectors
    return {
        "fingerprint": index.fingerprint,
        "format": index.format,
        "method": settings["method"],
        "inputs": [" ".join(filter(None, source.values())) for source in settings["inputs"]],
        "language": index.language,
        "filters": {name: value for name, value in settings["filters"].items() if value and name != "language"},
        "vectors": {
            "file": settings["vectors_file"],
            "fingerprint": vectors.fingerprint,
            "words": len(vectors.words),
            "dimensions": vectors.dimensions,
            "subwords": len(vectors.buckets),
            **vectors.settings.get("arithmetic", {}),
        },
        **settings["counts"],
        "labels": {label or "(none)": count for label, count in settings["labels"].items()},
        "sources": settings["sources"],
        "hierarchy sources": index.hierarchy.sources,
    }


def find_concepts(index: Index, query: str) -> list[dict[str, Any]]:
    """Describe the concepts with this name or, failing that, with this id or code."""
    concepts = {name.concept.number: name.concept for name in index.named(words(query))}
    found = list(concepts.values()) or index.with_id_or_code(query.strip())
    return [_describe_concept(index, concept) for concept in found]


class Ancestry:
    """Says whether one concept is at or below another, for many pairs."""

    def __init__(self, index: Index) -> None:
        self._numbers = lru_cache(100_000)(lambda identifier: index.numbers_of([identifier], "is_a"))
        self._branch = lru_cache(256)(lambda identifier: index.branches([identifier], "is_a"))

    def is_a(self, concept: str | None, ancestor: str) -> bool:
        return not self._branch(ancestor).isdisjoint(() if concept is None else self._numbers(concept))


def descendants(index: Index, identifiers: Sequence[str], sources: frozenset[str]) -> list[dict[str, Any]]:
    """The concepts that `--under` would keep, by id."""
    if unknown := sources - {source.upper() for source in index.hierarchy.sources}:
        known = ", ".join(index.hierarchy.sources) or "sources that it did not record"
        raise UsageError(f"--hierarchy-sources: no link is from {min(unknown)}; its links are from {known}")
    concepts = map(index.concept, sorted(index.branches(identifiers, "--descendants", sources)))
    return [{"cui": concept.id, "name": concept.name, "label": concept.label} for concept in concepts]


def _describe_concept(index: Index, concept: Concept) -> dict[str, Any]:
    def named(numbers: Iterable[int]) -> dict[str, str]:
        return {other.id: other.name for other in map(index.concept, numbers)}

    return {
        "cui": concept.id,
        "name": concept.name,
        "label": concept.label,
        "types": concept.types,
        "codes": concept.codes,
        "names": index.names_of(concept),
        "definitions": index.definitions_of(concept),
        "parents": named(index.hierarchy.parents(concept.number)),
        "children": named(index.hierarchy.children(concept.number)),
    }


def as_lines(description: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in description.items():
        if isinstance(value, dict) and value:
            yield f"{indent}{key}:"
            yield from as_lines(value, indent + "  ")
        elif isinstance(value, list) and value:
            yield f"{indent}{key}: {'; '.join(value)}"
        else:
            yield f"{indent}{key}: {value if value or value == 0 else 'none'}"
