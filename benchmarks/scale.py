"""An index of the invented release, mixed with the bundled vocabulary: its build and use, beside release 1."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.linking import print_graph_agreement
from benchmarks.peers import in_release_1
from benchmarks.release import write_release
from benchmarks.running import MTSAMPLES, ONE_CORE, PIPE, TWO_CORES, WORK, print_table, run
from benchmarks.speed import medians
from conch_tools.index.default import bundled_index, open_index
from conch_tools.index.sources.collection import Filters, Terminology
from conch_tools.index.sources.release import open_release
from conch_tools.index.sources.rrf import read_rrf
from conch_tools.text.words import words

SHARE = float(os.environ.get("SHARE", "1"))  # of a whole release
FOLDER = WORK / f"invented-release-{SHARE}"
INDEX, EARLIER_INDEX = WORK / "whole.conch", WORK / "whole-by-release-1.conch"
NOTE = "echo 'Has a dry hacking cough, on metformin.'"


def _with_index(command: str) -> dict[str, str]:
    """A command line, for today's code and for release 1, each with the index that it built."""
    return {
        "now": f"export CONCH_INDEX={INDEX}; {command}",
        "release 1": in_release_1(f"export CONCH_INDEX={EARLIER_INDEX}; {command}"),
    }


def _beside_release_1() -> Iterator[list[object]]:
    build = _with_index(f"{TWO_CORES} conch-index {FOLDER} bundled --jobs 2 --out $CONCH_INDEX").values()
    with ThreadPoolExecutor() as both:  # side by side, since a machine's speed drifts in so long a time
        now, before = both.map(run, build)
    yield ["the build, CPU minutes", now.cpu_seconds / 60, before.cpu_seconds / 60]
    yield ["the build, peak MB", round(now.megabytes), round(before.megabytes)]
    yield ["the file, MB", *(path.stat().st_size // 10**6 for path in (INDEX, EARLIER_INDEX))]
    yield ["the first result of conch-extract, s", *medians(_with_index(f"{NOTE} | conch-extract")).values()]
    yield ["the first result of the pipe, s", *medians(_with_index(f"{NOTE} | conch-chunk | {PIPE}")).values()]
    now, before = map(run, _with_index(f"{ONE_CORE} conch-extract {MTSAMPLES} > /dev/null").values())
    yield ["conch-extract on the sample notes, s", now.seconds, before.seconds]
    yield ["the same, peak MB", round(now.megabytes), round(before.megabytes)]


def _relations() -> list[object]:
    folder = WORK / "relations"
    folder.mkdir(exist_ok=True)
    (folder / "MRCONSO.RRF").write_bytes(b"")
    (folder / "MRREL.RRF").unlink(missing_ok=True)
    (folder / "MRREL.RRF").symlink_to(FOLDER / "META/MRREL.RRF")
    started = time.perf_counter()
    with open_release(folder) as tables:
        read_rrf(tables, Terminology(Filters()))
    seconds = time.perf_counter() - started
    return [round(seconds), f"{seconds * 10.5 / SHARE / 60:.0f}"]


def _contents() -> list[object]:
    small, mixed = open_index(bundled_index()), open_index(INDEX)
    named = [(name, own.id) for own in map(small.concept, range(len(small))) for name in small.names_of(own)]
    found = sum(any(own.concept.id == cui for own in mixed.named(words(name))) for name, cui in named)
    counts = (f"{mixed.settings['counts'][kind]:,}" for kind in ("concepts", "names", "graph nodes"))
    return [*counts, f"{found:,} of {len(named):,}"]


if __name__ == "__main__":
    if not (FOLDER / "META/MRDOC.RRF").exists():
        write_release(FOLDER, SHARE)
    print_table(f"{SHARE:.0%} of the invented release", ["measure", "now", "release 1"], _beside_release_1())
    print_table(
        "Its index", ["concepts", "names", "graph nodes", "bundled names that find their concept"], [_contents()]
    )
    print_table("MRREL alone", ["its rows, s", "estimate for 105M rows, minutes"], [_relations()])
    print_graph_agreement(open_index(INDEX))
