"""The files that a user's paths name, and the ids that they give to notes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from conch_tools.reporting import warn
from conch_tools.storage.streams import STDIN, ending

_ANNOTATION_ENDINGS = {".ann", ".conf", ".con", ".ast", ".rel"}
_BOOKKEEPING = {"_SUCCESS", "_metadata", "_common_metadata", "Thumbs.db", "desktop.ini"}


def note_files(paths: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Each file that the paths name, with the id that it gives a plain note."""
    for path in paths or [STDIN]:
        if path != STDIN and path.is_dir():
            yield from ((_without_ending(file.relative_to(path)), file) for file in _notes_below(path))
        else:
            yield file_id(path), path


def file_id(path: Path) -> str:
    return "stdin" if path == STDIN else _without_ending(Path(path.absolute().name))


def visible_files(folder: Path) -> list[Path]:
    """At any depth, in sorted order."""

    def refuse(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".") and name not in _BOOKKEEPING]
    return sorted(files)


def _notes_below(folder: Path) -> list[Path]:
    notes = [file for file in visible_files(folder) if ending(file) not in _ANNOTATION_ENDINGS]
    if not notes:
        warn(f"{folder}: no notes in this folder")
    return notes


def _without_ending(path: Path) -> str:
    if path.suffix.lower() == ".gz":
        path = path.with_suffix("")
    return os.fsencode(path.with_suffix("").as_posix()).decode(errors="backslashreplace")
