"""The tables of a download from Athena, which holds the vocabularies of OMOP."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import PurePath

import numpy as np

from conch_tools.errors import InputError
from conch_tools.index.hierarchy import Origin
from conch_tools.index.names import name_key, without_clutter
from conch_tools.index.sources.collection import PREFERRED, Terminology
from conch_tools.index.sources.release import Release
from conch_tools.index.systems import system_name
from conch_tools.reporting import progress
from conch_tools.schema import ENGLISH
from conch_tools.storage.packed import key_hash
from conch_tools.storage.streams import decode, split_lines
from conch_tools.storage.tables import MAX_TITLE_LINES, SEPARATORS, column_name
from conch_tools.text.words import words

SOURCE = "OMOP"

# OMOP has no semantic types, so a concept takes that of its class or, failing that, of its domain.
_CLASS_TYPES = {
    "ingredient": "T121",
    "brand name": "T121",
    "dose form": "T122",
    "dose form group": "T122",
    "supplier": "T092",
    "organism": "T001",
}
_DOMAIN_TYPES = {
    "condition": "T047",
    "drug": "T200",
    "procedure": "T061",
    "regimen": "T061",
    "device": "T074",
    "measurement": "T059",
    "spec anatomic site": "T023",
}
_FINDING, _OTHER = "T033", "T077"
_ENGLISH_IDS = ("4180186", "4093769", "")  # the newer and the older concept of the language
_IS_A, _MAPS_TO, _BRAND_OF = "Is a", "Maps to", "Brand name of"
_CONCEPT_COLUMNS = (
    "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept concept_code invalid_reason"
).split()


def read_athena(release: Release, into: Terminology) -> None:
    """Add the standard concepts, the classes and the brands. Other concepts give their codes to their equals."""
    into.languages.add(ENGLISH)
    if into.filters.language != ENGLISH:
        return
    sources = _read_concepts(release, into)
    for concept, name, language in _rows(
        release, "CONCEPT_SYNONYM", ["concept_id", "concept_synonym_name", "language_concept_id"]
    ):
        if language not in _ENGLISH_IDS:
            into.counts["rows left out: another language"] += 1
        elif concept in sources:
            into.add_atom(_id(concept), name, sources[concept], "", 0)
    _read_equals(release, _read_links(release, sources, into), sources, into)


def _id(concept: str) -> str:
    return f"{SOURCE}:{concept}"


def _read_concepts(release: Release, into: Terminology) -> dict[str, str]:
    """Returns the source of each concept that was added."""
    sources = {}
    for concept, name, domain, vocabulary, kind, standard, code, invalid in _rows(release, "CONCEPT", _CONCEPT_COLUMNS):
        domain, kind = domain.lower(), kind.lower()
        if invalid and not into.filters.suppressed:
            into.counts["rows left out: suppressed"] += 1
        elif not name:
            into.counts["rows left out: no name, as CPT4's before cpt4.jar has run"] += 1
        elif standard or kind == "brand name" or invalid:
            sources[concept] = source = system_name(vocabulary)
            into.add_atom(_id(concept), name, source, code, PREFERRED)
            fallback = _FINDING if kind in ("clinical finding", "disorder") else _OTHER
            into.add_type(_id(concept), _CLASS_TYPES.get(kind) or _DOMAIN_TYPES.get(domain, fallback))
        else:
            into.counts["concepts left out: not standard"] += 1
    return sources


def _read_links(release: Release, sources: dict[str, str], into: Terminology) -> dict[str, str]:
    """Add the hierarchy, and return the standard concept of each other concept that maps to just one."""
    origin, has_ancestors = Origin(SOURCE, extends=False), "CONCEPT_ANCESTOR" in release.tables
    columns = ["ancestor_concept_id", "descendant_concept_id", "min_levels_of_separation"]
    for ancestor, descendant, levels in _rows(release, "CONCEPT_ANCESTOR", columns):
        if levels in ("0", "1"):  # the others follow from these
            into.add_link(_id(descendant), _id(ancestor), origin)
    targets: dict[str, str] = {}
    columns = ["concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"]
    for first, second, relation, invalid in _rows(release, "CONCEPT_RELATIONSHIP", columns):
        if invalid:
            continue
        if relation == _MAPS_TO and first not in sources:
            targets[first] = second if targets.get(first, second) == second else ""
        elif first in sources and (relation == _BRAND_OF or (relation == _IS_A and not has_ancestors)):
            into.add_link(_id(first), _id(second), origin)
    return targets


def _read_equals(release: Release, targets: dict[str, str], sources: dict[str, str], into: Terminology) -> None:
    """`Maps to` also leads from narrower codes, so take a system's only code for a concept, or that with its name."""
    if not targets:
        return
    wanted = set(targets.values())
    named, mapped = array("Q"), list[tuple[str, str, str, str]]()
    for concept, name, _, vocabulary, _, _, code, invalid in _rows(release, "CONCEPT", _CONCEPT_COLUMNS):
        if concept in wanted:
            named.append(_name_hash(concept, name))
        elif targets.get(concept) in sources and not invalid:
            mapped.append((targets[concept], system_name(vocabulary), code, name))
    rivals = Counter((target, system) for target, system, _, _ in mapped)
    has_its_name = np.isin(np.array([_name_hash(target, name) for target, _, _, name in mapped], np.uint64), named)
    for (target, system, code, name), is_namesake in zip(mapped, has_its_name.tolist(), strict=True):
        if is_namesake or (rivals[target, system] == 1 and system != sources[target]):
            into.add_atom(_id(target), name, system, code, 0)


def _name_hash(concept: str, name: str) -> int:
    """Equal for `Essential (primary) hypertension` and `Essential hypertension`, as names of one concept."""
    plain = re.sub(r"\([^)]*\)", "", without_clutter(name))
    return key_hash(f"{concept} {name_key(sorted(words(plain)), ENGLISH)}")


def _rows(release: Release, table: str, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The named cells of each row; none if the table is missing.

    Athena's .csv files have tabs and no quoting. A database's export of the same tables is CSV.
    """
    if table not in release.tables:
        return
    name = release.place(table)
    with progress(f"Reading {PurePath(name).name}", release.size(table)) as advance:
        lines = chain.from_iterable(split_lines(decode(release.blocks(table, advance), name), name))
        first, separator, quote, header = _header(lines, columns, name)
        reader = csv.reader(lines, delimiter=separator, quotechar=quote)
        pick = itemgetter(*map(header.index, columns))
        remedy = "mend or delete the row, or unzip the download again"
        try:
            for cells in reader:
                if len(cells) == len(header) - 1 and header[-1] == "invalid_reason":  # an editor trimmed the last tab
                    cells.append("")
                if len(cells) == len(header) and pick(cells)[0]:
                    yield tuple(map(str.strip, pick(cells)))
                elif any(map(str.strip, cells)):
                    raise csv.Error
        except csv.Error:
            raise InputError(
                f"{name}, line {first + reader.line_num}: not a row of {len(header)} cells; {remedy}"
            ) from None


def _header(lines: Iterator[str], columns: Sequence[str], name: str) -> tuple[int, str, str | None, list[str]]:
    """The header's line number, separator, quotation mark if cells may have one, and columns."""
    for number, line in zip(range(1, MAX_TITLE_LINES), lines, strict=False):
        separator = max(SEPARATORS, key=line.count)
        header = [column_name(cell.strip().strip('"')) for cell in line.split(separator)]
        if set(columns) <= set(header):
            return number, separator, '"' if separator != "\t" or '"' in line else None, header
    raise InputError(f"{name}: needs a header with the columns {', '.join(columns)}; use Athena's file unchanged")
