"""Wall-clock speed beside the peers and release 1, start-up included."""

import gzip
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from statistics import median

from benchmarks.peers import PEERS, in_release_1, peer_command
from benchmarks.running import ALL_STAGES, MTSAMPLES, ONE_CORE, TWO_CORES, print_table, run, write_jsonl
from recipes.marks import read_marks

RUNS = int(os.environ.get("RUNS", "3"))
SAMPLE = 40  # every peer is tried on one note in so many
FINALISTS = int(os.environ.get("FINALISTS", "2"))  # so many of the fastest there run on all the notes


def read(path: Path) -> Iterator[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def word_count(notes: Iterable[dict[str, str]]) -> int:
    return sum(len(note["text"].split()) for note in notes)


def medians(commands: Mapping[str, str], runs: int = RUNS) -> dict[str, float]:
    """The commands take turns, so that a slow spell of the machine hits them alike."""
    rounds = [{name: run(f"{command} > /dev/null").seconds for name, command in commands.items()} for _ in range(runs)]
    return {name: median(times[name] for times in rounds) for name in commands}


def _fastest_peers() -> list[str]:
    some = list(read(MTSAMPLES))[::SAMPLE]
    sample, one = write_jsonl("sample.jsonl", some), write_jsonl("one.jsonl", [{"id": "1", "text": "Has gout."}])
    rows, estimates = [], {}
    for peer, name in PEERS.items():
        run(peer_command(peer, one))  # builds its index
        start, whole = (run(f"{ONE_CORE} {peer_command(peer, notes)} > /dev/null").seconds for notes in (one, sample))
        estimates[peer] = start + SAMPLE * (whole - start)
        rows.append([name, f"{start:.1f}", f"{word_count(some) / (whole - start):,.0f}"])
    if rows:
        print_table(f"The peers, on one note in {SAMPLE}", ["peer", "start-up, s", "words/s after it"], rows)
    return sorted(estimates, key=estimates.__getitem__)[:FINALISTS]


def _compare(title: str, given: list[dict[str, str]], peers: list[str]) -> None:
    notes, words = write_jsonl("notes.jsonl", given), word_count(given)
    theirs = {f"{PEERS[peer]}, one core": f"{ONE_CORE} {peer_command(peer, notes)}" for peer in peers}
    ours = {
        "conch-extract, one core": f"{ONE_CORE} conch-extract {notes}",
        "the pipe, two cores": f"{TWO_CORES} bash -o pipefail -c 'conch-chunk {notes} | {ALL_STAGES}'",
        "release 1's conch-extract, one core": in_release_1(f"{ONE_CORE} conch-extract {notes}"),
    }
    times = medians(ours | theirs)
    best = min((times[name] for name in theirs), default=None)
    rows = (
        [name, f"{own:.1f}", f"{words / own:,.0f}", f"{best / own:.2f}" if best else ""] for name, own in times.items()
    )
    print_table(
        f"{title}: {words:,} words, median of {RUNS}", ["command", "seconds", "words/s", "times the fastest peer"], rows
    )


def main() -> None:
    run(in_release_1("echo fever | conch-extract"))  # builds its index
    peers = _fastest_peers()
    _compare("The sample notes", list(read(MTSAMPLES)), peers)
    _compare("The invented hospital notes", _hospital_notes(), peers)


def _hospital_notes() -> list[dict[str, str]]:
    paths = sorted((Path(__file__).parent.parent / "corpus/invented").glob("*patient-*.txt"))
    return [{"id": path.stem, "text": read_marks(path.read_text(encoding="utf-8"))[0]} for path in paths]


if __name__ == "__main__":
    main()
