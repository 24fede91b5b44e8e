"""What `conch-index --info` and `--find` print."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from conch_tools.errors import InputError
from conch_tools.index.file import KIND, Concept, Index
from conch_tools.text.words import words


def describe_index(index: Index) -> dict[str, Any]:
    settings, vectors = index.settings, index.vectors
    return {
        "fingerprint": index.fingerprint,
        "format": KIND.version,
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
    }


def find_concepts(index: Index, query: str) -> list[dict[str, Any]]:
    concepts = {name.concept.number: name.concept for name in index.named(words(query))}
    found = list(concepts.values()) or index.with_id_or_code(query.strip())
    if not found:
        raise InputError("no concept has that name, id or code; conch-link --all --top 5 shows the nearest names")
    return [_describe_concept(index, concept) for concept in found]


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
