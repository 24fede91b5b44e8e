"""Warnings and progress, on stderr. Progress shows only on a terminal."""

import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class ConchWarning(UserWarning):
    """Something that was left out or repaired. Commands print it as one line."""


def warn(message: str) -> None:
    warnings.warn(message, ConchWarning, stacklevel=2)


class Repairs:
    """What a reader mended, left out or doubts, so that each kind is one warning however often it occurs."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def add(self, kind: str, where: str, count: int = 1) -> None:
        if count:
            self._counts[kind] += count
            self._first.setdefault(kind, where)

    def warn(self) -> None:
        for kind, count in self._counts.items():
            warn(f"{self._first[kind]}: {kind} ({count:,} in all)")


@contextmanager
def progress(description: str, total: float | None = None, unit: str = "") -> Iterator[Callable[[float], None]]:
    """A bar with the time left and, given a `unit`, the rate; and the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # No thread refreshes it, since workers are forked while it shows.
    with Progress(
        *Progress.get_default_columns(),
        "{task.fields[rate]}",
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        auto_refresh=False,
    ) as bar:
        task, shown = bar.add_task(description, total=total, rate=""), 0.0

        def advance(amount: float) -> None:
            nonlocal shown
            bar.advance(task, amount)
            if bar.get_time() - shown > 0.2:
                speed, shown = bar.tasks[0].speed, bar.get_time()
                bar.update(task, rate=f"{speed:,.0f} {unit}/s" if unit and speed else "", refresh=True)

        yield advance
