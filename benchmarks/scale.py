"""An index of the invented release, mixed with the bundled vocabulary: its build, and the pipe with it."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.linking import print_graph_agreement
from benchmarks.release import write_release
from benchmarks.running import MTSAMPLES, PIPE, TWO_CORES, WORK, print_table, run
from benchmarks.speed import medians
from conch_tools.index.default import bundled_index, open_index
from conch_tools.index.sources.collection import Filters, Terminology
from conch_tools.index.sources.release import open_release
from conch_tools.index.sources.rrf import read_rrf
from conch_tools.text.words import words

INDEX = WORK / "release-1.conch"


def release(share: float) -> Path:
    folder = WORK / f"release-{share}"
    if not (folder / "META/MRDOC.RRF").exists():
        write_release(folder, share)
    return folder


def _builds() -> Iterator[list[object]]:
    for share in (0.1, 1):
        folder = release(share)
        built = run(f"{TWO_CORES} conch-index {folder} bundled --jobs 2 --out {folder}.conch")
        index = open_index(Path(f"{folder}.conch"))
        counts = [f"{index.settings['counts'][kind]:,}" for kind in ("concepts", "names", "graph nodes")]
        yield [share, *counts, f"{built.seconds / 60:.1f}", round(built.megabytes), index.path.stat().st_size // 10**6]


def _relations() -> list[object]:
    folder = WORK / "relations"
    folder.mkdir(exist_ok=True)
    (folder / "MRCONSO.RRF").write_bytes(b"")
    (folder / "MRREL.RRF").unlink(missing_ok=True)
    (folder / "MRREL.RRF").symlink_to(release(1) / "META/MRREL.RRF")
    started = time.perf_counter()
    with open_release(folder) as tables:
        read_rrf(tables, Terminology(Filters()))
    seconds = time.perf_counter() - started
    return [round(seconds), f"{seconds * 10.5 / 60:.0f}"]


def _settled_megabytes() -> int:
    """conch-link's resident memory when it has linked the sample notes."""
    run(f"conch-chunk {MTSAMPLES} | conch-compose --index {INDEX} > composed.jsonl")
    command = ["conch-link", "--index", str(INDEX)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as linker:
        subprocess.run(["cat", WORK / "composed.jsonl"], stdout=linker.stdin, check=True)
        status = Path(f"/proc/{linker.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) // 1024


def _use() -> Iterator[list[object]]:
    small, mixed = open_index(bundled_index()), open_index(INDEX)
    large = f"export CONCH_INDEX={INDEX};"
    first = f"{large} echo 'Has a dry hacking cough, on metformin.' | conch-chunk | {PIPE}"
    yield ["first result, s", *medians({"first": first}).values()]
    yield ["conch-link, settled MB", _settled_megabytes()]
    pipe = f"conch-chunk {MTSAMPLES} | {PIPE}"
    bundled, released = medians({"bundled": pipe, "release": f"{large} {pipe}"}).values()
    yield ["throughput, as a share of that with the bundled index", bundled / released]
    concepts = map(small.concept, range(len(small)))
    named = [(name, concept.id) for concept in concepts for name in small.names_of(concept)]
    found = sum(any(own.concept.id == cui for own in mixed.named(words(name))) for name, cui in named)
    yield ["bundled names that still find their concept", f"{found:,} of {len(named):,}"]


if __name__ == "__main__":
    print_table("The build", ["share", "concepts", "names", "graph nodes", "minutes", "peak MB", "file MB"], _builds())
    print_table("MRREL alone", ["10M rows, s", "estimate for 105M rows, minutes"], [_relations()])
    print_table("The pipe with the whole release", ["measure", "value"], _use())
    print_graph_agreement(open_index(INDEX))
