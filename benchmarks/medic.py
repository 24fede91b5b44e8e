"""CTD's MEDIC dictionary as a table for conch-index: python -m benchmarks.medic CTD_diseases.tsv.gz > medic.tsv"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from conch_tools.storage.streams import read_lines


class Disease(NamedTuple):
    id: str
    other_ids: list[str]
    names: list[str]
    definition: str
    parents: str


def read_medic(path: Path) -> Iterator[Disease]:
    for line in read_lines(path):
        if line and not line.startswith("#"):
            name, identifier, other_ids, definition, parents, _, _, synonyms, *_ = line.split("\t")
            codes = [code for code in other_ids.split("|") if code.startswith(("MESH:", "OMIM:"))]
            yield Disease(identifier, codes, [name, *filter(None, synonyms.split("|"))], definition, parents)


def write_table(path: Path, out: TextIO) -> None:
    table = csv.writer(out, delimiter="\t", lineterminator="\n")
    table.writerow(["id", "name", "type", "codes", "definition", "parents"])
    for disease in read_medic(path):
        preferred, *synonyms = disease.names
        table.writerow(
            [disease.id, preferred, "T047", "|".join(disease.other_ids), disease.definition, disease.parents]
        )
        table.writerows([disease.id, synonym] for synonym in synonyms)


if __name__ == "__main__":
    write_table(Path(sys.argv[1]), sys.stdout)
