"""The failures that a user can mend. Their messages never quote a note: notes are patient data."""

import shlex
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path


class InputError(Exception):
    """Bad data. The message is one line: the place, what is wrong, and what to do."""


class UsageError(Exception):
    """Options that make no sense, alone or together."""


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            command = f'{shlex.quote(sys.executable)} -m pip install ".[{extra}]"'  # the pip on the PATH may be another
            raise InputError(f"this needs {module}; in a clone of conch-tools, run: {command}")


def describe(error: Exception) -> str:
    """One line for any failure. An unforeseen one's own message, or its traceback, could quote a note."""
    if isinstance(error, InputError | UsageError):
        return str(error)
    if isinstance(error, OSError):
        if error.filename is None:
            return f"cannot read or write: {error.strerror}; check the disk and the redirections"
        return f"{error.filename}: {error.strerror}; check the path"
    if isinstance(error, MemoryError):
        return "out of memory; give it more, or less input at a time"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"unexpected {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}; please report it"
