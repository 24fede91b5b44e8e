"""Where the benchmarks find their data, and how they run commands and print results."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from recipes import datasets

DATA = datasets.FOLDER
WORK = Path("build/bench").resolve()
NOTES = DATA / "gold/notes"
NOTE_LABELS = "--map drug=treatment --labels problem,test,treatment"
MTSAMPLES = DATA / "text/mtsamples.jsonl.gz"
PIPE = "conch-compose | conch-link"
ALL_STAGES = f"{PIPE} | conch-assert | conch-qualify"
ONE_CORE, TWO_CORES = (f"taskset -c {','.join(map(str, sorted(os.sched_getaffinity(0))[:count]))}" for count in (1, 2))
_UNSET = ("CONCH_INDEX", "PYTHONDONTWRITEBYTECODE")  # an installed package has its bytecode


class Run(NamedTuple):
    stdout: str
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak resident memory of the largest process


def run(command: str) -> Run:
    """Run a bash command line in the work folder, with the bundled index unless it names another."""
    _warm_up()
    return _measure(command)


@cache
def _warm_up() -> None:
    """A first use builds the bundled index, which no figure should include."""
    _measure("echo fever | conch-extract")


def _measure(command: str) -> Run:
    WORK.mkdir(parents=True, exist_ok=True)
    environment = {name: value for name, value in os.environ.items() if name not in _UNSET}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        arguments = ["bash", "-o", "pipefail", "-c", command]
        process = subprocess.Popen(
            arguments, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, cwd=WORK, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        out.seek(0)
        errors.seek(0)
        if status:
            raise SystemExit(f"{command}\n{errors.read()[-2000:]}")
        return Run(out.read(), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def records(command: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in run(command).stdout.split("\n") if line]


def scores(command: str) -> dict[str, Any]:
    """Of a command line that ends in conch-score."""
    found: dict[str, Any] = json.loads(run(f"{command} --json").stdout)
    return found


def write_jsonl(name: str, rows: Iterable[Mapping[str, Any]]) -> Path:
    WORK.mkdir(parents=True, exist_ok=True)
    with (WORK / name).open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return WORK / name


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, as the docs show it."""
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
