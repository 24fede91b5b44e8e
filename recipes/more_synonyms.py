"""A table of wordings that the bundled vocabulary lacks, for tuning vectors: python -m recipes.more_synonyms > FILE

Entries of ICD-10-CM's alphabetic index that share a code mean nearly the same, which is too loose for an index.
"""

import csv
import gzip
import re
import sys
from collections import defaultdict
from collections.abc import Iterator

from recipes.datasets import FOLDER

MAX_LEVEL = 2
MAX_NAMES = 16  # a code with more is a heap of other and unspecified things
_VAGUE = re.compile(r"\b(NEC|NOS|specified|unspecified|other|classified|elsewhere|complicating|see)\b", re.IGNORECASE)


def _rows(name: str) -> Iterator[dict[str, str]]:
    with gzip.open(FOLDER / "vocabularies" / f"{name}.tsv.gz", "rt", encoding="utf-8") as file:
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


def wordings() -> Iterator[tuple[str, str]]:
    """Ids and names. `Failure, failed > heart > congestive` is `congestive heart Failure`."""
    for row in _rows("icd10cm-2025-index"):
        if row["code"] and int(row["level"]) <= MAX_LEVEL:
            yield row["code"].rstrip("-."), " ".join(part.split(",")[0] for part in row["path"].split(" > ")[::-1])
    for row in _rows("icd10cm-2026-terms"):
        yield row["code"], re.sub(r", unspecified$| NOS$| ?[(\[].*?[)\]]", "", row["term"])
    for row in _rows("medquad-topics"):
        yield from ((row["name"], name) for name in [row["name"], *row["synonyms"].split(" | ")] if name)


if __name__ == "__main__":
    groups = defaultdict(set)
    for key, wording in wordings():
        if not _VAGUE.search(wording):
            groups[key].add(wording)
    table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    table.writerow(["id", "name", "type"])
    for number, names in enumerate(groups.values()):
        if 1 < len(names) <= MAX_NAMES:
            table.writerows([f"GROUP:{number}", name, "T047"] for name in sorted(names))
