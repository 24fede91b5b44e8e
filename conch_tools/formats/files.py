"""The files that a user's paths name, and the ids that they give to notes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from conch_tools.reporting import warn
from conch_tools.storage.streams import STDIN, ending
from conch_tools.text.regexes import lazy_regex

_ANNOTATION_ENDINGS = {".ann", ".conf", ".con", ".ast", ".rel"}
_BOOKKEEPING = {"_SUCCESS", "_metadata", "_common_metadata", "Thumbs.db", "desktop.ini"}
_ENDING = lazy_regex(r"(?i)\.([a-z][a-z0-9]{0,4}|ndjson|parquet)")  # unlike that of 12345.2024-01-02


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
    """List a folder at any depth, in sorted order. Links are followed, but no folder is read twice."""

    def refuse(error: OSError) -> None:
        raise error

    files, roots, seen = [], [folder], set(folder.resolve().parents)
    for root in roots:  # links come last, so that a note's id is its own path if it has one
        for parent, folders, names in os.walk(root, onerror=refuse):
            if (real := Path(parent).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            roots += filter(Path.is_symlink, (Path(parent, name) for name in folders))
            files += [Path(parent, name) for name in names if not _is_hidden(name)]
    return sorted(files)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _BOOKKEEPING  # ~$ marks Office's lock on an open file


def _notes_below(folder: Path) -> list[Path]:
    notes = [file for file in visible_files(folder) if ending(file) not in _ANNOTATION_ENDINGS]
    if not notes:
        warn(f"{folder}: no notes in this folder")
    return notes


def _without_ending(path: Path) -> str:
    if path.suffix.lower() == ".gz":
        path = path.with_suffix("")
    if _ENDING.fullmatch(path.suffix):
        path = path.with_suffix("")
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")
