"""How every command starts and ends: one-line errors, exit statuses, signals and stdout."""

import atexit
import fcntl
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import typer

from conch_tools.errors import UsageError, describe
from conch_tools.reporting import ConchWarning
from conch_tools.storage.streams import STDIN, atomic_output
from conch_tools.text.escaping import visible

_KEPT: list[object] = []


def new_app(summary: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=summary,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


@contextmanager
def stdout() -> Iterator[BinaryIO]:
    """Standard output for bytes, whatever the locale. A failed write is an error, at the last flush too."""
    with suppress(OSError, AttributeError):  # a roomier pipe lets a stage work while the next is busy with a batch
        fcntl.fcntl(sys.stdout.fileno(), fcntl.F_SETPIPE_SZ, 1 << 20)
    with os.fdopen(sys.stdout.fileno(), "wb", buffering=1 << 18, closefd=False) as out:
        yield out


def output(path: Path | None, binary: bool = False) -> AbstractContextManager[BinaryIO]:
    """The file of --out, whole or not at all, or else stdout."""
    if path and path != STDIN:
        return atomic_output(path)
    if binary and sys.stdout.isatty():
        raise UsageError("this output is binary; redirect it, or name a file with --out")
    return stdout()


def keep_until_exit(loaded: object) -> None:
    """Freeing a stage's caches, object by object, would only delay the exit."""
    _KEPT.append(loaded)


def print_text(text: str) -> None:
    with stdout() as out:
        out.write(text.encode() + b"\n")


def tell(message: object) -> None:
    """One line on stderr, after the command's name."""
    with suppress(OSError):  # a launcher may have left a file that is open for reading on a closed stderr
        print(f"{Path(sys.argv[0]).name}: {visible(' '.join(str(message).splitlines()))}", file=sys.stderr)


def _plug_closed_streams() -> None:
    """Put /dev/null on a closed stdin, stdout or stderr, or else a file that we open would take its place.

    Stdin and stdout get it the wrong way round, so that using them is still an error.
    """
    for name, flags, mode in (("stdin", os.O_WRONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode))


def _keep_freed_memory() -> None:
    """Make glibc reuse one batch's arrays for the next. It would give them back to the system, and fault them in again.

    Its limits for that follow the largest block freed so far, up to 32 MB: see M_MMAP_THRESHOLD in mallopt(3).
    """
    bytes(31 << 20)  # its pages are never touched


def _accept_decimal_point(command: Any) -> None:
    """Let a flag for a whole number take `2.0`, as a script's arithmetic may write it."""

    def lenient(convert: Callable[..., Any]) -> Callable[..., Any]:
        return lambda value, *rest: convert(re.sub(r"\.0+$", "", value) if isinstance(value, str) else value, *rest)

    for own in command.params:
        if own.type.name.startswith("int"):
            own.type = copy(own.type)
            own.type.convert = lenient(own.type.convert)


def _protect_inputs(command: Any) -> None:
    """Make a command refuse an --out that is its data: an argument, --notes or --gold."""
    names = [own.name for own in command.params if own.name in ("notes", "gold") or own.param_type_name == "argument"]
    callback = command.callback

    def checked(**given: Any) -> Any:
        if given["out"] and (out := Path(given["out"])).is_file():
            for name in names:
                for path in map(str, given[name] if isinstance(given[name], list | tuple) else [given[name] or ""]):
                    if path and _is_read(out, Path(path), whole_folder=name == "notes"):
                        raise UsageError(f"{out} is also the input, which would be lost; give --out another file")
        return callback(**given)

    if any(own.name == "out" for own in command.params):
        command.callback = checked


def _is_read(file: Path, source: Path, whole_folder: bool) -> bool:
    if source == STDIN:
        return os.path.samestat(file.stat(), os.fstat(0))
    return source.exists() and (file.samefile(source) or (whole_folder and source.resolve() in file.resolve().parents))


def run(app: typer.Typer) -> NoReturn:
    """Run a command and exit: 0, 1 for bad data, 2 for bad usage, 130 on Ctrl-C."""
    name = Path(sys.argv[0]).name

    def fail(status: int, message: object) -> NoReturn:
        tell(message)
        sys.exit(status)

    _plug_closed_streams()
    atexit.register(_skip_teardown, statuses := list[int]())  # before any library's handler, so that it runs last
    # Stages run side by side, so BLAS threads would only fight them for the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that partial files are removed
    warnings.simplefilter("ignore")  # other libraries' warnings can quote their input
    warnings.simplefilter("always", ConchWarning)
    warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
    try:
        _keep_freed_memory()
        command = typer.main.get_command(app)
        for own in (command, *getattr(command, "commands", {}).values()):
            _accept_decimal_point(own)
            _protect_inputs(own)
        status = command.main(prog_name=name, standalone_mode=False)
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except typer.TyperException as error:
        fail(2, f"{error.format_message().rstrip('.')}; see {name} --help")
    except UsageError as error:
        fail(2, error)
    except Exception as error:
        fail(1, describe(error))
    statuses.append(status or 0)
    sys.exit(status or 0)


def _skip_teardown(statuses: list[int]) -> None:
    """End the process, if the command ran to its end. Python would first free every module, object by object."""
    for status in statuses:
        with suppress(OSError):  # the usual exit reports a failed write
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)
