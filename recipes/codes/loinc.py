"""Compiles, for each analyte and common specimen, the LOINC code that a laboratory most likely reports."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from conch_tools.linking.coding.labs import WORD, LabNames
from conch_tools.text.casing import ordinary_words
from conch_tools.text.words import words
from recipes.codes.saving import save_table
from recipes.codes.sources import read_rows

# The words that name each system in a note, the likeliest system first. Blood goes without saying.
_SPECIMENS = {
    **dict.fromkeys(["Ser/Plas", "Ser", "Plas", "Ser/Plas/Bld", "PPP", "Bld", "RBC"], ""),
    "BldA": "arterial",
    "Urine": "urine",
    "Urine sed": "urine",
    "CSF": "csf",
    "Stool": "stool",
    "Plr fld": "pleural",
    "Periton fld": "peritoneal",
    "Synv fld": "synovial",
    "Sweat": "sweat",
}
_CLASSES = {"CHEM", "HEM/BC", "COAG", "SERO", "DRUG/TOX", "UA", "MICRO"}
_PROPERTIES = ["MCnc", "CCnc", "ACnc", "NCnc", "RelTime", "PrThr", "SCnc", "Titr", "MCnt", "MRto", "Time", "LsCnc"]
_DRUG_SCREENS = "DRUG/TOX", "Urine", "PrThr"


def compile_loinc(folder: Path, out: Path) -> None:
    frequent = {row["loinc"]: int(row["position"]) for row in read_rows(folder, "loinc-frequent.tsv")}
    systems = list(_SPECIMENS)

    def rank(row: dict[str, str]) -> tuple[int, ...]:
        screen = (row["CLASS"], row["SYSTEM"], row["PROPERTY"]) == _DRUG_SCREENS
        usual = -1 if screen else _PROPERTIES.index(row["PROPERTY"])
        number = row["LOINC_NUM"]
        unusual = frequent.get(number, len(frequent) + 1)
        return unusual, usual, bool(row["METHOD_TYP"]), systems.index(row["SYSTEM"]), int(number[:-2])

    names, records = LabNames(), dict[frozenset[str], list[str]]()
    rows = [row for row in read_rows(folder, "loinc-2.78-table-core.csv") if _is_routine(row)]
    for row in sorted(rows, key=rank):
        for analyte in _analytes(row):
            specimen = _SPECIMENS[row["SYSTEM"]] or ("level" if row["CLASS"] == "DRUG/TOX" else "")
            terms = frozenset(names.terms(words(f"{analyte} {specimen}")))
            if len(key := " ".join(sorted(terms))) > 3 and key not in ordinary_words():
                records.setdefault(terms, [row["LOINC_NUM"], row["LONG_COMMON_NAME"]])
    save_table(out, {}, by_core(records, names) | {WORD + term: True for term in sorted(set[str]().union(*records))})


def by_core(tests: Mapping[frozenset[str], Any], names: LabNames) -> dict[str, dict[str, Any]]:
    """The tests by their names' cores, and then by their plain words. Those with the most such words come first."""
    grouped: dict[str, dict[str, Any]] = {}
    for terms in sorted(
        tests, key=lambda terms: (len(terms), sorted(terms & names.plain), sorted(terms)), reverse=True
    ):
        grouped.setdefault(names.core(terms), {})[" ".join(sorted(terms & names.plain))] = tests[terms]
    return dict(sorted(grouped.items()))


def _is_routine(row: dict[str, str]) -> bool:
    """A test of one specimen at one time, without a challenge."""
    known = row["CLASS"] in _CLASSES and row["SYSTEM"] in _SPECIMENS and row["PROPERTY"] in _PROPERTIES
    return known and row["TIME_ASPCT"] == "Pt" and "^" not in row["COMPONENT"] and row["STATUS"] == "ACTIVE"


def _analytes(row: dict[str, str]) -> Iterator[str]:
    """`Mitochondria Ab` is also written `anti-mitochondria`, and `Measles virus Ab.IgG` is `measles IgG`."""
    component = row["COMPONENT"].replace("/", " ratio ")
    yield component
    yield (short := re.sub(r" (?:virus|sp)\b", "", component))
    if " Ab.Ig" in short:
        yield short.replace(" Ab.", " ")
    if short.endswith(" Ab"):
        yield from [f"anti {short}", f"anti {short.removesuffix(' Ab')}", f"anti{short}"]
    if short.endswith((" DNA", " RNA")):
        yield f"{short[:-4]} pcr"
    if short.endswith("ate") and " " not in short:
        yield f"{short[:-3]}ic acid"
