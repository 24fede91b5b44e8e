"""The rows of UMLS's and RxNorm's Rich Release Format."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath

from conch_tools.errors import InputError
from conch_tools.index.sources.collection import PREFERRED, Terminology
from conch_tools.index.sources.release import Release, open_release
from conch_tools.reporting import progress
from conch_tools.schema import ENGLISH
from conch_tools.storage.streams import decode, split_lines

_COLUMNS = {"CONSO": 18, "STY": 6, "DEF": 8, "REL": 16, "RANK": 4, "DOC": 4}
_SUPPRESSED = frozenset("OEY")
_SUPPRESS_FLAGS = _SUPPRESSED | {"N"}
_RXNORM_SYNONYMS = ("SY", "TMSY", "PSN", "ET")
_CLINICAL_DRUG = "T200"

# What the second concept of an MRREL row is to the first, if that puts it below; then the same, read backwards.
_RXNORM_BELOW = {"has_ingredient", "has_ingredients", "has_precise_ingredient", "tradename_of", "consists_of"}
_RXNORM_BELOW |= {"form_of", "has_part", "contains", "quantified_form_of"}
_RXNORM_ABOVE = {"ingredient_of", "ingredients_of", "precise_ingredient_of", "has_tradename", "constitutes"}
_RXNORM_ABOVE |= {"has_form", "part_of", "contained_in", "has_quantified_form"}

Definitions = dict[tuple[str, str], list[str]]  # by concept and atom


def read_rrf(path: Path, into: Terminology) -> str | None:
    """Add a release's concepts, and return its name, such as 2025AB, if it has one."""
    with open_release(path) as release:
        is_rxnorm = release.tables["CONSO"][0].path.name.upper().startswith("RXN")
        first_new = len(into.numbers)
        _read_atoms(release, _read_definitions(release, into), into)
        for row in _rows(release, "STY"):
            into.add_type(row[0], row[1])
        if is_rxnorm and "STY" not in release.tables:
            for concept in list(into.numbers)[first_new:]:
                into.add_type(concept, _CLINICAL_DRUG)
        _read_links(release, into)
        stated = [row[3] for row in _rows(release, "DOC", lambda line: "|umls.release.name|" in line)]
        in_path = re.findall(r"(?<![0-9A-Z])20\d\dA[A-D](?![0-9A-Z])", release.place("CONSO").upper())
        return next(iter(stated + in_path[::-1]), None)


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
    return "|CHD|" in line or "|PAR|" in line or "isa|" in line or "|RXNORM|" in line or line.count("|") < 15


def _read_links(release: Release, into: Terminology) -> None:
    wanted = into.filters
    for row in _rows(release, "REL", _may_be_hierarchy):
        first, _, _, relation, second, _, _, detail, _, _, source, _, _, _, suppress, _ = row
        if not (first and second and wanted.takes_from(source)) or (suppress in _SUPPRESSED and not wanted.suppressed):
            continue
        drugs = source == "RXNORM"
        if detail == "isa" or (relation == "CHD" and not detail) or (drugs and detail in _RXNORM_BELOW):
            into.add_link(second, first)
        elif detail == "inverse_isa" or (relation == "PAR" and not detail) or (drugs and detail in _RXNORM_ABOVE):
            into.add_link(first, second)
