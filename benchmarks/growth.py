"""Ten times the input, on one core and on two."""

from statistics import median

from benchmarks.running import MTSAMPLES, ONE_CORE, TWO_CORES, print_table, run
from benchmarks.speed import RUNS, larger_input


def main() -> None:
    run("echo fever | conch-extract")  # builds the default index
    larger = larger_input(10)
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
