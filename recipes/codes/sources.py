"""Reads the source files."""

import csv
import gzip
from pathlib import Path
from xml.etree import ElementTree


def read_rows(folder: Path, name: str) -> list[dict[str, str]]:
    with gzip.open(folder / f"{name}.gz", "rt", encoding="utf-8", newline="") as lines:
        if name.endswith(".csv"):
            return list(csv.DictReader(lines))
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


def read_xml(folder: Path, name: str) -> ElementTree.Element:
    return ElementTree.fromstring(gzip.decompress((folder / f"{name}.gz").read_bytes()))
