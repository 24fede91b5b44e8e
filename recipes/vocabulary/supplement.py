"""Apply the supplement: tables that add concepts, and add names to or correct those of the sources."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from recipes.vocabulary.concept import OURS, Code, Concept, Link, Vocabulary, index
from recipes.vocabulary.names import key, slug
from recipes.vocabulary.semantic_types import TYPE_NAMES
from recipes.vocabulary.table import read_rows

FOLDER = Path(__file__).with_name("supplement")


@dataclass(frozen=True)
class _Row:
    where: str
    concept: str
    type: str
    parent: str
    added: list[str]
    removed: list[str]


def apply_supplement(vocabulary: Vocabulary, paths: Iterable[Path]) -> None:
    """Apply every row of the files, or raise one ValueError that lists all the faulty rows."""
    errors: list[str] = []
    rows = []
    for path in paths:
        for number, fields in read_rows(path):
            try:
                rows.append(_parse(f"{path.name}:{number}", fields))
            except ValueError as error:
                errors.append(f"{path.name}:{number}: {error}")

    # The sources' names come first, so a new lab test called "potassium" does not change what =Potassium means.
    lookups = _name_lookups(list(vocabulary.values()))
    targets = []
    for row in rows:
        if not row.concept:
            try:
                targets.append((row, _create(vocabulary, row)))
            except ValueError as error:
                errors.append(f"{row.where}: {error}")
    lookups += _name_lookups([concept for _, concept in targets])
    for row in rows:
        if row.concept:
            try:
                targets.append((row, _resolve(row.concept, vocabulary, lookups)))
            except ValueError as error:
                errors.append(f"{row.where}: {error}")

    # Removals go first, so that one file can remove a spelling that another adds back in a different case.
    for row, concept in targets:
        known = {name.lower() for name in concept.names}
        missing = [name for name in row.removed if name.lower() not in known]
        errors += [f"{row.where}: {concept.id} has no name {name!r}" for name in missing]
    for row, concept in targets:
        unwanted = {name.lower() for name in row.removed}
        concept.names = {name: code for name, code in concept.names.items() if name.lower() not in unwanted}
        concept.refused |= set(map(key, unwanted))
    for row, concept in targets:
        concept.type = row.type or concept.type
        if row.added:
            concept.add_names(row.added, _own_code(concept))
        if row.parent:
            try:
                concept.links.add(Link(_resolve(row.parent, vocabulary, lookups).id))
            except ValueError as error:
                errors.append(f"{row.where}: parent {error}")
    if errors:
        raise ValueError("\n".join(errors))


def _parse(where: str, fields: list[str]) -> _Row:
    if not 2 <= len(fields) <= 4:
        raise ValueError(f"expected 4 tab-separated fields (concept, type, parent, names), found {len(fields)}")
    concept, tui, parent, listed = fields + [""] * (4 - len(fields))
    if tui and tui not in TYPE_NAMES:
        raise ValueError(f"{tui!r} is not a semantic type")
    names = [name.strip() for name in listed.split("|") if name.strip()]
    removed = [name[1:] for name in names if name.startswith("-")]
    return _Row(where, concept, tui, parent, [name for name in names if not name.startswith("-")], removed)


def _create(vocabulary: Vocabulary, row: _Row) -> Concept:
    if not (row.type and row.added and slug(row.added[0])):
        raise ValueError("a new concept needs a type and a name")
    concept = Concept(f"CONCH:{slug(row.added[0])}", row.type)
    if concept.id in vocabulary:
        raise ValueError(f"{concept.id} exists already")
    concept.add_names(row.added, _own_code(concept))
    vocabulary[concept.id] = concept
    return concept


def _own_code(concept: Concept) -> Code:
    """Another source's concept gains no code by gaining a name."""
    return Code(OURS, concept.id.removeprefix("CONCH:") if concept.id.startswith("CONCH:") else "")


def _name_lookups(concepts: Sequence[Concept]) -> list[dict[str, list[Concept]]]:
    named = [concept for concept in concepts if concept.names]
    return [
        index(named, lambda concept: [concept.name.lower()]),
        index(named, lambda concept: map(str.lower, concept.names)),
    ]


def _resolve(reference: str, vocabulary: Vocabulary, lookups: Iterable[dict[str, list[Concept]]]) -> Concept:
    if reference in vocabulary:
        return vocabulary[reference]
    if reference.startswith("="):
        for lookup in lookups:
            found = lookup.get(reference[1:].strip().lower(), [])
            if len(found) == 1:
                return found[0]
            if found:
                choices = ", ".join(f"{concept.id} ({concept.type})" for concept in found)
                raise ValueError(f"{reference} is ambiguous: {choices}")
    raise ValueError(f"{reference} is unknown")


class Resolver:
    """Finds the concepts that the recipe's other tables name, once the supplement has been applied."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._lookups = vocabulary, _name_lookups(list(vocabulary.values()))

    def concept(self, reference: str, label: str | None = None) -> Concept:
        """By its id or a name. Among those of that name, a concept with the label comes first, then one with any."""
        if reference in self._vocabulary:
            return self._vocabulary[reference]
        named = [lookup.get(reference.lower(), []) for lookup in self._lookups]
        labelled = [[concept for concept in found if concept.label] for found in named]
        fitting = [[concept for concept in found if concept.label == label] for found in labelled]
        return _resolve(f"={reference}", {}, ({reference.lower(): found} for found in (*fitting, *labelled, *named)))
