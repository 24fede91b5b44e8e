"""Fit the bundled ranker on the bundled index and corpus/links.tsv: python -m recipes.ranker OUT"""

import sys
from collections.abc import Iterator
from pathlib import Path

from conch_tools.index.default import open_index
from conch_tools.index.file import Index
from conch_tools.linking.rank import KIND
from conch_tools.storage import model_file
from conch_tools.training.ranker import COUNTS, Judged, fit_ranker, from_names, lessons

LINKS = Path(__file__).parents[1] / "corpus/links.tsv"


def read_judged(index: Index, path: Path = LINKS) -> Iterator[Judged]:
    """An id that the vocabulary has lost since is passed over."""
    for line in path.read_text(encoding="utf-8").splitlines()[1:]:
        label, text, *columns = line.split("\t")
        best, broader, wrong = ({own.number for own in map(index.with_id, ids.split()) if own} for ids in columns)
        yield Judged(label, text, best, broader, wrong)


if __name__ == "__main__":
    bundled = open_index()
    names = lessons(bundled, list(from_names(bundled, COUNTS, seed=0)), of_names=True)
    weights = fit_ranker(names, lessons(bundled, list(read_judged(bundled)), of_names=False), seed=0)
    model_file.save(Path(sys.argv[1]), KIND, {}, weights)
