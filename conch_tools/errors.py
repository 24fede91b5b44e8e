"""The failures that a user can mend. Their messages never quote a note: notes are patient data."""

from importlib.util import find_spec


class InputError(Exception):
    """Bad data. The message is one line: the place, what is wrong, and what to do."""


class UsageError(Exception):
    """Options that make no sense, alone or together."""


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise InputError(f'this needs {module}; in a clone of conch-tools, run: pip install ".[{extra}]"')
