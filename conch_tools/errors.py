"""The failures that a user can mend. Their messages never quote a note: notes are patient data."""

import errno
import re
import shlex
import sys
import traceback
from importlib.util import find_spec
from pathlib import Path

# How hnswlib, torch, threading and the dynamic loader report a failed allocation.
_NO_MEMORY = "not enough memory|out of memory|allocate memory|start new thread|failed to map|bad_alloc"
_PLAIN_ID = r"\S{0,2}|(?=\S*[\d_])\S{3,100}"


class InputError(Exception):
    """Bad data. The message is one line: the place, what is wrong, and what to do."""


class UsageError(Exception):
    """Options that make no sense, alone or together."""


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            if module == "gensim" and sys.version_info >= (3, 14):
                raise InputError("this needs gensim, which does not install on Python 3.14; train with Python 3.13")
            command = f'{shlex.quote(sys.executable)} -m pip install ".[{extra}]"'  # the pip on the PATH may be another
            raise InputError(f"this needs {module}; in a clone of conch-tools, run: {command}")


def is_plain_id(doc: str) -> bool:
    """Whether a cell is plainly an id, such as `007` or `10-DS-2`. In a broken table, `HIV` may be a note's word."""
    return doc.isprintable() and re.fullmatch(_PLAIN_ID, doc) is not None


def doc_name(doc: str | None) -> str:
    """Name a note in a message, as `doc 12`. An id of several words may be a piece of a note, and is withheld."""
    return f"doc {doc}" if len(str(doc).split()) == 1 and len(str(doc)) <= 200 else "a doc whose id is not one word"


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    named = isinstance(error, RuntimeError | ImportError) and re.search(_NO_MEMORY, str(error).lower())
    return isinstance(error, MemoryError) or bool(named)


def describe(error: Exception) -> str:
    """One line for any failure. An unforeseen one's own message, or its traceback, could quote a note."""
    if isinstance(error, InputError | UsageError):
        return str(error)
    if is_out_of_memory(error):
        return "out of memory; give it more, or less input at a time"
    if isinstance(error, OSError):
        if error.errno == errno.EBADF:
            return "stdin or stdout is closed; redirect it to a file or a pipe"
        if error.filename is None:
            return f"cannot read or write: {error.strerror}; check the disk and the redirections"
        return f"{error.filename}: {error.strerror}; check the path"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"unexpected {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}; please report it"
