"""Write the vocabulary as gzipped Rich Release Format files, the same bytes on every run."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from recipes.vocabulary.concept import Concept, Vocabulary
from recipes.vocabulary.semantic_types import TYPE_NAMES


def write_rrf(vocabulary: Vocabulary, folder: Path) -> None:
    concepts = [vocabulary[concept_id] for concept_id in sorted(vocabulary)]
    links = sorted(
        (source, parent, concept.id, flag)
        for concept in concepts
        for flag, own in (("N", concept.links), ("E", concept.suppressed))
        for parent, source in own
    )
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "MRCONSO.RRF.gz", (row for concept in concepts for row in _atoms(concept)))
    _write(folder / "MRSTY.RRF.gz", (f"{each.id}|{each.type}||{TYPE_NAMES[each.type]}|||" for each in concepts))
    _write(
        folder / "MRREL.RRF.gz",
        (f"{up}||CUI|CHD|{down}||CUI|isa|||{by}|{by}|||{flag}||" for by, up, down, flag in links),
    )


def _atoms(concept: Concept) -> Iterator[str]:
    """The preferred name, the synonyms, then the preferred name again for each code that no name carries."""
    yield _atom(concept.id, "P", "Y", concept.names[concept.name], "PT", concept.name)
    for name in sorted(concept.names.keys() - {concept.name}):
        yield _atom(concept.id, "S", "Y", concept.names[name], "SY", name)
    for code in sorted(concept.codes - set(concept.names.values())):
        if code.value:
            yield _atom(concept.id, "P", "N", code, "PT", concept.name)


def _atom(cui: str, status: str, is_preferred: str, code: Sequence[str], term_type: str, name: str) -> str:
    source, value = code
    return f"{cui}|ENG|{status}||PF||{is_preferred}|||||{source}|{term_type}|{value}|{name}|0|N||"


def _write(path: Path, rows: Iterable[str]) -> None:
    with path.open("wb") as file, gzip.GzipFile(filename="", mode="wb", fileobj=file, mtime=0) as archive:
        archive.write("".join(f"{row}\n" for row in rows).encode())
