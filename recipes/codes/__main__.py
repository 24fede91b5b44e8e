"""Compile the code tables, and check the model-written ones against the sources.

python -m recipes.codes SOURCES [--only icd10cm|rxnorm|loinc|check]
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from conch_tools import data
from conch_tools.linking.coding.drugs import Drugs
from conch_tools.linking.coding.tables import FOLDER, NO_CODE
from recipes.codes.icd import compile_icd
from recipes.codes.loinc import compile_loinc
from recipes.codes.rxnorm import compile_rxnorm
from recipes.codes.sources import read_rows

COMPILERS = {"icd10cm": compile_icd, "rxnorm": compile_rxnorm, "loinc": compile_loinc}


def mistakes(sources: Path) -> Iterator[str]:
    """The rows of the model-written tables whose code is not in its source under that very name."""
    titles = (row for row in read_rows(sources, "icd10cm-2026-terms.tsv") if row["kind"] == "title")
    tests = read_rows(sources, "loinc-2.78-table-core.csv")
    official = {
        "usual-diagnoses.tsv": {row["code"]: row["term"] for row in titles},
        "usual-tests.tsv": {row["LOINC_NUM"]: row["LONG_COMMON_NAME"] for row in tests},
        "usual-vaccines.tsv": {row["cvx"]: row["short"] for row in read_rows(sources, "cvx.tsv")},
    }
    for table, names in official.items():
        for code, name, _ in data.rows(f"codes/{table}"):
            if code != NO_CODE and names.get(code) != name:
                yield f"{table}: {code} is {names.get(code, 'no code')}, not {name}"
    drugs = Drugs()
    for ingredients, _ in data.rows("codes/drug-names.tsv"):
        if ingredients != NO_CODE and not drugs.concept(drugs.listed(ingredients)):
            yield f"drug-names.tsv: RxNorm has no {ingredients}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, help="the folder `vocabularies` of docs/data.md")
    parser.add_argument("--only", choices=[*COMPILERS, "check"])
    arguments = parser.parse_args()
    for name, compile_table in COMPILERS.items():
        if arguments.only in (None, name):
            compile_table(arguments.sources, FOLDER / f"{name}.codes")
    sys.exit("\n".join(mistakes(arguments.sources)) or None)


if __name__ == "__main__":
    main()
