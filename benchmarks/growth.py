"""Ten times the input, on one core and on two."""

from itertools import chain
from pathlib import Path
from statistics import median

from benchmarks.running import DATA, MTSAMPLES, ONE_CORE, TWO_CORES, print_table, run, write_jsonl
from benchmarks.speed import RUNS, read, word_count


def _larger_input(times: int) -> Path:
    """The sample notes, and then other text until there are so many times their words."""
    wanted, notes = times * word_count(read(MTSAMPLES)), []
    others = (read(DATA / f"text/{name}.jsonl.gz") for name in ("visit-notes", "primock57", "pmc-trials"))
    for note in chain(read(MTSAMPLES), *others):
        notes.append(note)
        if (wanted := wanted - len(note["text"].split())) <= 0:
            return write_jsonl("larger.jsonl", notes)
    raise SystemExit(f"the text in {DATA} is {wanted:,} words short of {times} times the sample notes")


def main() -> None:
    larger = _larger_input(10)
    commands = {
        "the notes, --jobs 1": f"{ONE_CORE} conch-extract {MTSAMPLES}",
        "ten times, --jobs 1": f"{ONE_CORE} conch-extract {larger}",
        "ten times, --jobs 2": f"{TWO_CORES} conch-extract --jobs 2 {larger}",
    }
    rounds = [{name: run(f"{command} > /dev/null") for name, command in commands.items()} for _ in range(RUNS)]
    times = {name: median(runs[name].seconds for runs in rounds) for name in commands}
    rows = ([name, f"{times[name]:.1f}", round(max(runs[name].megabytes for runs in rounds))] for name in commands)
    print_table(f"conch-extract, median of {RUNS}", ["input", "seconds", "peak MB of a process"], rows)
    small, one, two = times.values()
    print(f"\nTen times the input takes {one / small:.1f} times as long; two jobs are {one / two:.2f} times as fast.")


if __name__ == "__main__":
    main()
