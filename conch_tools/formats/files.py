"""The files that a user's paths name, and the ids that they give to notes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from conch_tools.reporting import warn
from conch_tools.streams import STDIN, ending

_ANNOTATION_ENDINGS = {".ann", ".conf", ".con", ".ast", ".rel"}
_BOOKKEEPING = {"_SUCCESS", "_metadata", "_common_metadata", "Thumbs.db", "desktop.ini"}


def note_files(paths: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Each file that the paths name, with the id that it gives a plain note."""
    for path in paths or [STDIN]:
        if path == STDIN:
            yield "stdin", path
        elif path.is_dir():
            yield from ((_file_id(file.relative_to(path)), file) for file in _files_below(path))
        else:
            yield _file_id(Path(path.name)), path


def _files_below(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".") and name not in _BOOKKEEPING]
    notes = [file for file in files if ending(file) not in _ANNOTATION_ENDINGS]
    if not notes:
        warn(f"{folder}: no notes in this folder")
    return sorted(notes)


def _file_id(path: Path) -> str:
    if path.suffix.lower() == ".gz":
        path = path.with_suffix("")
    return os.fsencode(path.with_suffix("").as_posix()).decode(errors="backslashreplace")
