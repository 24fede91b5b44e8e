"""The rows of UMLS's and RxNorm's Rich Release Format."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from conch_tools.errors import InputError
from conch_tools.reporting import progress
from conch_tools.streams import decode, split_lines
from conch_tools.terminology.collection import PREFERRED, Terminology
from conch_tools.terminology.release import Release, open_release

_COLUMNS = {"CONSO": 18, "STY": 6, "DEF": 8, "REL": 16, "RANK": 4, "DOC": 4}
_SUPPRESSED = frozenset("OEY")
_RXNORM_SYNONYMS = ("SY", "TMSY", "PSN", "ET")
_CLINICAL_DRUG = "T200"

# What the second concept of an MRREL row is to the first, if that puts it below; then the same, read backwards.
_RXNORM_BELOW = {"has_ingredient", "has_ingredients", "has_precise_ingredient", "tradename_of", "consists_of"}
_RXNORM_BELOW |= {"form_of", "has_part", "contains", "quantified_form_of"}
_RXNORM_ABOVE = {"ingredient_of", "ingredients_of", "precise_ingredient_of", "has_tradename", "constitutes"}
_RXNORM_ABOVE |= {"has_form", "part_of", "contained_in", "has_quantified_form"}

Rows = Callable[..., Iterator[list[str]]]


def read_rrf(path: Path, into: Terminology) -> str | None:
    """Add a release's concepts, and return its name, such as 2025AB, if it has one."""
    with open_release(path) as release, progress(f"Reading {path.name}", release.size) as advance:

        def rows(table: str, may_matter: Callable[[str], bool] | None = None) -> Iterator[list[str]]:
            return _rows(release, table, advance, may_matter) if table in release.tables else iter(())

        is_rxnorm = release.tables["CONSO"][0].path.name.upper().startswith("RXN")
        first_new = len(into.numbers)
        _read_atoms(rows, _read_definitions(rows, into), into)
        for concept, kind, *_ in rows("STY"):
            into.add_type(concept, kind)
        if is_rxnorm and "STY" not in release.tables:
            for concept in list(into.numbers)[first_new:]:
                into.add_type(concept, _CLINICAL_DRUG)
        _read_links(rows, into)
        stated = [row[3] for row in rows("DOC", lambda line: "|umls.release.name|" in line)]
        return next(iter(stated + re.findall(r"20\d\dA[A-D]", release.place("CONSO").upper())[::-1]), None)


def _rows(
    release: Release, table: str, advance: Callable[[float], None], may_matter: Callable[[str], bool] | None
) -> Iterator[list[str]]:
    """Rows split on LF alone. `may_matter` spares the cost of splitting the others."""
    name, width, count = release.place(table), _COLUMNS[table], 0
    for lines in split_lines(decode(release.blocks(table, advance), name), name):
        for line in filter(may_matter, lines):
            fields = line.split("|")
            if len(fields) == width:
                fields[-1] = fields[-1].removesuffix("\r")
            elif len(fields) != width + 1 or fields.pop() not in ("", "\r"):
                if not line.strip():
                    continue
                raise InputError(
                    f"{name}, line {count + lines.index(line) + 1}: not a row of {width} fields between | signs; "
                    "mend the row, or download the file again"
                )
            yield fields
        count += len(lines)


def _read_definitions(rows: Rows, into: Terminology) -> dict[str, list[str]]:
    """Definitions by their atom, which alone says what language they are in."""
    definitions: dict[str, list[str]] = {}
    for _, atom, _, _, _, definition, suppress, _ in rows("DEF"):
        if suppress in _SUPPRESSED and not into.filters.suppressed:
            into.counts["definitions left out: suppressed"] += 1
        else:
            definitions.setdefault(atom, []).append(definition)
    return definitions


def _read_atoms(rows: Rows, definitions: dict[str, list[str]], into: Terminology) -> None:
    ranks = {(source, kind): int(rank) for rank, source, kind, _ in rows("RANK") if rank.isdecimal()}
    wanted, counts = into.filters, into.counts
    for row in rows("CONSO"):
        concept, language, status, _, variant, _, is_preferred, atom, _, _, _, source, kind, code, name, _, hide, _ = (
            row
        )
        if language != wanted.language:
            into.languages.add(language)
            counts["rows left out: another language"] += 1
        elif hide in _SUPPRESSED and not wanted.suppressed:
            counts["rows left out: suppressed"] += 1
        elif not concept:
            counts["rows left out: no concept id"] += 1
        else:
            if status:
                preferred = status == "P" and variant == "PF" and is_preferred == "Y"
            else:
                preferred = source == "RXNORM" and kind not in _RXNORM_SYNONYMS
            rank = PREFERRED * preferred + min(ranks.get((source, kind), 0), PREFERRED - 1)
            into.add_atom(concept, name, source, "" if code == "NOCODE" else code, rank)
            if atom in definitions and (not wanted.name_sources or source.upper() in wanted.name_sources):
                for definition in definitions[atom]:
                    into.add_definition(concept, definition)


def _may_be_hierarchy(line: str) -> bool:
    return "|CHD|" in line or "|PAR|" in line or "isa|" in line or "|RXNORM|" in line or line.count("|") < 15


def _read_links(rows: Rows, into: Terminology) -> None:
    wanted = into.filters
    for first, _, _, relation, second, _, _, detail, _, _, source, _, _, _, hide, _ in rows("REL", _may_be_hierarchy):
        if not first or not second or (hide in _SUPPRESSED and not wanted.suppressed):
            continue
        if wanted.name_sources and source.upper() not in wanted.name_sources:
            continue
        drugs = source == "RXNORM"
        if detail == "isa" or (relation == "CHD" and not detail) or (drugs and detail in _RXNORM_BELOW):
            into.add_link(second, first)
        elif detail == "inverse_isa" or (relation == "PAR" and not detail) or (drugs and detail in _RXNORM_ABOVE):
            into.add_link(first, second)
