"""Wall-clock speed beside the peers, start-up included."""

import gzip
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import median

from benchmarks.peers import PEERS, peer_command
from benchmarks.running import MTSAMPLES, ONE_CORE, PIPE, TWO_CORES, print_table, run, write_jsonl

RUNS = int(os.environ.get("RUNS", "3"))
SAMPLE = 40  # every peer is tried on one note in so many
FINALISTS = 2  # the fastest there are run on all the notes, as a sample can mislead


def read(path: Path) -> Iterator[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def word_count(notes: Iterator[dict[str, str]]) -> int:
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
        rows.append([name, f"{start:.1f}", f"{word_count(iter(some)) / (whole - start):,.0f}"])
    print_table(f"The peers, on one note in {SAMPLE}", ["peer", "start-up, s", "words/s after it"], rows)
    return sorted(estimates, key=estimates.__getitem__)[:FINALISTS]


def main() -> None:
    peers, notes, words = _fastest_peers(), write_jsonl("notes.jsonl", read(MTSAMPLES)), word_count(read(MTSAMPLES))
    times = medians(
        {
            **{f"{PEERS[peer]}, one core": f"{ONE_CORE} {peer_command(peer, notes)}" for peer in peers},
            "conch-extract, one core": f"{ONE_CORE} conch-extract {MTSAMPLES}",
            "the pipe, two cores": f"{TWO_CORES} bash -o pipefail -c 'conch-chunk {MTSAMPLES} | {PIPE}'",
        }
    )
    best_peer = min(list(times.values())[:FINALISTS])
    rows = ([name, f"{own:.1f}", f"{words / own:,.0f}", f"{best_peer / own:.2f}"] for name, own in times.items())
    print_table(f"{words:,} words, median of {RUNS}", ["command", "seconds", "words/s", "times the fastest peer"], rows)
    note = "echo 'Denies chest pain. Has a dry hacking cough, on metformin.'"
    short = {
        "conch-extract --help": "conch-extract --help",
        "conch-extract, one short note": f"{note} | conch-extract",
        "the pipe, one short note": f"{note} | conch-chunk | {PIPE}",
    }
    print_table("Start-up, median of 11", ["command", "seconds"], medians(short, 11).items())


if __name__ == "__main__":
    main()
