"""Warnings and progress, on stderr. Progress shows only on a terminal."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class ConchWarning(UserWarning):
    """Something that was left out or repaired. Commands print it as one line."""


def warn(message: str) -> None:
    warnings.warn(message, ConchWarning, stacklevel=2)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """A bar with the time left, and the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
