"""The rows of UMLS's and RxNorm's Rich Release Format."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import PurePath

from conch_tools.errors import InputError
from conch_tools.index.hierarchy import Origin
from conch_tools.index.sources.collection import PREFERRED, UNTRUSTED_LINKS, Terminology
from conch_tools.index.sources.release import Release
from conch_tools.reporting import progress
from conch_tools.schema import ENGLISH
from conch_tools.storage.streams import decode, split_lines

_COLUMNS = {"CONSO": 18, "STY": 6, "DEF": 8, "REL": 16, "RANK": 4, "DOC": 4}
_SUPPRESSED = frozenset("OEY")
_SUPPRESS_FLAGS = _SUPPRESSED | {"N"}
_RXNORM_SYNONYMS = ("SY", "TMSY", "PSN", "ET")
_CLINICAL_DRUG = "T200"
_NOT_DRUGS = {"DF": "T122", "DFG": "T122", "SU": "T167"}  # by term type: dose forms, and the substances on labels

# Any source's `isa` counts. A bare CHD is an is-a in these sources; in OMIM or COSTART it can be a chapter's heading.
HIERARCHY_SOURCES = frozenset("SNOMEDCT_US RXNORM ATC MED-RT MSH ICD10CM ICD9CM ICD10 ICD10PCS NCI HPO".split())
_EXTENDING_SOURCES = ("RXNORM", "CONCH")  # they put products, or further concepts, below those of other sources
_IS_A = {"isa": 1, "inverse_isa": -1}
_MESH_NARROWER = {("RN", ""): 1, ("RN", "mapped_to"): 1, ("RB", ""): -1, ("RB", "mapped_from"): -1}
_MEMBERSHIPS = ("", "member_of", "has_member", "has_parent", "parent_of")

# What the second concept of an MRREL row is to the first, if that puts it below; then the same, read backwards.
_RXNORM_BELOW = {"has_ingredient", "has_ingredients", "has_precise_ingredient", "tradename_of", "consists_of"}
_RXNORM_BELOW |= {"form_of", "has_part", "contains", "quantified_form_of"}
_RXNORM_ABOVE = {"ingredient_of", "ingredients_of", "precise_ingredient_of", "has_tradename", "constitutes"}
_RXNORM_ABOVE |= {"has_form", "part_of", "contained_in", "has_quantified_form"}

Definitions = dict[tuple[str, str], list[str]]  # by concept and atom


def read_rrf(release: Release, into: Terminology) -> str | None:
    """Add a release's concepts, and return its name, such as 2025AB, if it has one."""
    _read_atoms(release, _read_definitions(release, into), into)
    for row in _rows(release, "STY"):
        into.add_type(row[0], row[1])
    if release.tables["CONSO"][0].path.name.upper().startswith("RXN") and "STY" not in release.tables:
        _derive_drug_types(release, into)
    _read_links(release, into)
    stated = [row[3] for row in _rows(release, "DOC", lambda line: "|umls.release.name|" in line)]
    in_path = re.findall(r"(?<![0-9A-Z])20\d\dA[A-D](?![0-9A-Z])", release.place("CONSO").upper())
    return next(iter(stated + in_path[::-1]), None)


def _derive_drug_types(release: Release, into: Terminology) -> None:
    """RxNorm's free release has no types, so they come from term types. Dose forms and excipients get no label."""
    types: dict[str, str] = {}
    for row in _rows(release, "CONSO"):
        concept, kind = row[0], _NOT_DRUGS.get(row[12], _CLINICAL_DRUG)
        if row[11] == "RXNORM" and row[12] not in _RXNORM_SYNONYMS:
            types[concept] = kind
        else:
            types.setdefault(concept, kind)
    for concept, kind in types.items():
        into.add_type(concept, kind)


def _rows(release: Release, table: str, may_matter: Callable[[str], bool] | None = None) -> Iterator[list[str]]:
    """Rows split on LF alone; none if the table is missing. `may_matter` spares the cost of splitting the others."""
    if table not in release.tables:
        return
    name, width, count = release.place(table), _COLUMNS[table], 0
    # A row that lacks a field looks like one that lacks only its closing |, but its SUPPRESS is out of place.
    flagged = table in ("CONSO", "DEF")
    with progress(f"Reading {PurePath(name).name}", release.size(table)) as advance:
        for lines in split_lines(decode(release.blocks(table, advance), name), name):
            for line in filter(may_matter, lines):
                fields = line.removesuffix("\r").split("|")
                closed = len(fields) == width + 1 and not fields[-1]
                if closed:
                    fields.pop()
                if len(fields) == width and (
                    not flagged or fields[-2] in _SUPPRESS_FLAGS or (closed and not fields[-2])
                ):
                    yield fields
                elif line.strip():
                    fault = (
                        "its SUPPRESS is not N, O, E or Y" if closed else f"not a row of {width} fields between | signs"
                    )
                    raise InputError(
                        f"{name}, line {count + lines.index(line) + 1}: {fault}; "
                        "mend or delete the row, or download the file again"
                    )
            count += len(lines)


def _read_definitions(release: Release, into: Terminology) -> Definitions:
    """Only its atom says what language a definition is in."""
    definitions: Definitions = {}
    wanted = into.filters
    for concept, atom, _, _, source, definition, suppress, _ in _rows(release, "DEF"):
        if suppress in _SUPPRESSED and not wanted.suppressed:
            into.counts["definitions left out: suppressed"] += 1
        elif not wanted.takes_from(source):
            into.counts["definitions left out: not from --name-sources"] += 1
        else:
            definitions.setdefault((concept, atom), []).append(definition)
    return definitions


def _read_atoms(release: Release, definitions: Definitions, into: Terminology) -> None:
    ranks = {(source, kind): int(rank) for rank, source, kind, _ in _rows(release, "RANK") if rank.isdecimal()}
    wanted, counts = into.filters, into.counts
    for row in _rows(release, "CONSO"):
        concept, language, status, _, variant, _, chosen, atom, _, _, _, source, kind, code, name, _, suppress, _ = row
        into.languages.add(language)
        hidden = suppress in _SUPPRESSED and not wanted.suppressed
        code = "" if code == "NOCODE" else code
        if not concept:
            counts["rows left out: no concept id"] += 1
        elif language != wanted.language:
            counts["rows left out: another language"] += 1
            if language == ENGLISH and not hidden:  # SNOMED CT, RxNorm and ICD-10-CM have no rows in most languages
                into.add_code(concept, source, code)
        else:
            for definition in definitions.pop((concept, atom), ()):
                into.add_definition(concept, definition)
            if hidden:
                counts["rows left out: suppressed"] += 1
                continue
            if status:
                preferred = status == "P" and variant == "PF" and chosen == "Y"
            else:
                preferred = source == "RXNORM" and kind not in _RXNORM_SYNONYMS
            rank = PREFERRED * preferred + min(ranks.get((source, kind), 0), PREFERRED - 1)
            into.add_atom(concept, name, source, code, rank)
    counts["definitions left out: no atom in the language"] += sum(map(len, definitions.values()))


def _may_be_hierarchy(line: str) -> bool:
    if "|CHD|" in line or "|PAR|" in line or "isa|" in line or "|RXNORM|" in line:
        return True
    return ("|MSH|" in line and ("|RN|" in line or "|RB|" in line)) or line.count("|") < 15


def _read_links(release: Release, into: Terminology) -> None:
    wanted, directions = into.filters, cache(_direction)
    origins = cache(lambda source: Origin(source, extends=source in _EXTENDING_SOURCES))
    trusted = wanted.hierarchy_sources or HIERARCHY_SOURCES
    for row in _rows(release, "REL", _may_be_hierarchy):
        first, _, _, relation, second, _, _, detail, _, _, source, _, _, _, suppress, _ = row
        if not (first and second and wanted.takes_from(source)) or (suppress in _SUPPRESSED and not wanted.suppressed):
            continue
        if direction := directions(relation, detail, source):
            if detail in _IS_A or source.upper() in trusted:
                child, parent = (second, first) if direction > 0 else (first, second)
                into.add_link(child, parent, origins(source))
            else:
                into.link_sources.add(source)
                into.counts[UNTRUSTED_LINKS] += 1


def _direction(relation: str, detail: str, source: str) -> int:
    """1 if an MRREL row puts its second concept below its first, -1 if above, and otherwise 0."""
    if detail in _IS_A:
        return _IS_A[detail]
    if source == "RXNORM" and (detail in _RXNORM_BELOW or detail in _RXNORM_ABOVE):
        return 1 if detail in _RXNORM_BELOW else -1
    if source == "MSH" and relation in ("RN", "RB"):  # a descriptor's narrower concepts and supplementary records
        return _MESH_NARROWER.get((relation, detail), 0)
    return {"CHD": 1, "PAR": -1}.get(relation, 0) if detail in _MEMBERSHIPS else 0
