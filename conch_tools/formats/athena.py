"""OMOP's concept ids for our codes, from a download of its vocabularies from Athena."""

from array import array
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conch_tools.errors import InputError
from conch_tools.reporting import progress
from conch_tools.storage.packed import PackedKeys, key_hash, pack_keys
from conch_tools.storage.streams import read_lines

# From UMLS's name for a source to OMOP's. Of a concept's codes, the first in this order that maps is used.
VOCABULARIES = {
    "SNOMEDCT_US": "SNOMED",
    "LNC": "LOINC",
    "ICD10CM": "ICD10CM",
    "ICD10PCS": "ICD10PCS",
    "ICD10": "ICD10",
    "ICD9CM": "ICD9CM",
    "CPT": "CPT4",
    "HCPCS": "HCPCS",
    "CVX": "CVX",
    "MSH": "MeSH",
    "MESH": "MeSH",
    "ATC": "ATC",
    "MDR": "MedDRA",
    "NCI": "NCIt",
    "RXNORM": "RxNorm",
}
_DRUGS_FIRST = {"RXNORM": "RxNorm", "CVX": "CVX"} | VOCABULARIES  # SNOMED has a drug only as a substance
_PARTS = {"ICD9Proc": "ICD9CM"}  # UMLS has ICD-9's procedures and diseases in one source. Their codes differ


class Mapping(NamedTuple):
    source: int  # 0 is OMOP's "no matching concept"
    standard: Sequence[int]


UNMAPPED = Mapping(0, [0])


class Athena:
    """Maps codes to OMOP's concepts. It holds about 12 bytes for each concept, and for each `Maps to` link."""

    def __init__(self, folder: Path) -> None:
        wanted, hashes, ids = set(VOCABULARIES.values()), array("Q"), array("i")

        def add(key: str, concept: str, where: str) -> None:
            if not (concept.isascii() and concept.isdecimal() and int(concept) < 2**31):
                raise InputError(f"{where}: a concept's id is not a whole number; unzip the download again")
            hashes.append(key_hash(key))
            ids.append(int(concept))

        columns = "concept_id", "vocabulary_id", "concept_code", "standard_concept"
        for where, (concept, vocabulary, code, standard) in _rows(folder, "CONCEPT", columns, ""):
            if (vocabulary := _PARTS.get(vocabulary, vocabulary)) in wanted:
                add(f"{vocabulary}:{code}", concept, where)
                if standard == "S":
                    add(concept, concept, where)
        columns = "concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"
        for where, (source, target, relation, invalid) in _rows(folder, "CONCEPT_RELATIONSHIP", columns, "Maps to"):
            if relation == "Maps to" and not invalid:
                add(source, target, where)
        self._ids = PackedKeys(pack_keys(np.array(hashes, np.uint64), np.array(ids, np.int32)))

    def mapping(self, code: str | None, codes: Sequence[str], is_treatment: bool) -> Mapping:
        """Map a mention's own `code` or, failing that, the best of its concept's `codes`."""
        order = _DRUGS_FIRST if is_treatment else VOCABULARIES
        found = [*self._mappings([code or ""], order), *self._mappings(codes, order)]
        return next((mapping for mapping in found if any(mapping.standard)), found[0] if found else UNMAPPED)

    def _mappings(self, codes: Sequence[str], order: dict[str, str]) -> Iterator[Mapping]:
        """Within a vocabulary, a standard concept's own code comes before one that maps to it."""
        split = [code.partition(":") for code in codes]
        for ours, vocabulary in order.items():
            sources = [n for system, _, code in split if system == ours for n in self._ids.get(f"{vocabulary}:{code}")]
            own = [Mapping(source, sorted(set(self._ids.get(str(source)))) or [0]) for source in sources]
            yield from sorted(own, key=lambda mapping: mapping.source not in mapping.standard)


def _rows(folder: Path, table: str, columns: Sequence[str], needed: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The rows that hold the text `needed`. Athena's .csv files have tabs and no quoting."""
    path = next(
        (file for file in sorted(folder.iterdir()) if file.name.upper() in (f"{table}.CSV", f"{table}.CSV.GZ")), None
    )
    if path is None:
        raise InputError(f"{folder}: no {table}.csv here; name the folder of an unzipped Athena download")
    lines = read_lines(path)
    header = next(lines, "").lower().split("\t")
    if not set(columns) <= set(header):
        raise InputError(f"{path}: needs the columns {', '.join(columns)} between tabs; use Athena's file unchanged")
    pick = itemgetter(*map(header.index, columns))
    with progress(f"Reading {path.name}", unit="rows") as advance:
        for number, line in enumerate(lines, 2):
            if needed in line and line.strip():
                cells = line.split("\t")
                if len(cells) < len(header) - 1:
                    raise InputError(f"{path}, line {number}: too few columns; unzip the download again")
                yield f"{path}, line {number}", pick([*cells, ""])
            if number % 100_000 == 0:
                advance(100_000)
