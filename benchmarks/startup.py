"""How soon the first result comes, beside release 1."""

from benchmarks.peers import in_release_1
from benchmarks.running import ALL_STAGES, print_table
from benchmarks.speed import RUNS, medians

NOTE = "echo 'Denies chest pain. Has a dry hacking cough, on metformin 500 mg.'"
FIRST_USE = f"rm -rf first-use; {NOTE} | CONCH_CACHE=first-use conch-extract"


def _beside_release_1(name: str, command: str, runs: int, earlier: str | None = None) -> list[object]:
    now, before = medians({"now": command, "before": in_release_1(earlier or command)}, runs).values()
    return [f"{name}, median of {runs}", now, before, now / before]


def main() -> None:
    medians({"its index": in_release_1(f"{NOTE} | conch-extract")}, 1)
    pipe = f"{NOTE} | conch-chunk | {ALL_STAGES}"
    rows = [
        _beside_release_1("conch-extract --help", "conch-extract --help", 11),
        _beside_release_1("one short note", f"{NOTE} | conch-extract", 11),
        _beside_release_1("the same through the pipe", pipe, 11, pipe.removesuffix(" | conch-qualify")),
        _beside_release_1("the first use", FIRST_USE, RUNS),
    ]
    print_table("Start-up", ["command", "seconds", "release 1", "ratio"], rows)


if __name__ == "__main__":
    main()
