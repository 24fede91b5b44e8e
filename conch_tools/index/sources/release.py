"""Finding the tables of an RRF release or an Athena download: in folders, zips, .nlm files and gzipped parts."""

import gzip
import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice, product
from pathlib import Path, PurePosixPath
from string import ascii_lowercase
from typing import IO, NamedTuple

from conch_tools.errors import InputError
from conch_tools.storage.streams import BLOCK_BYTES, read_lines
from conch_tools.storage.tables import MAX_TITLE_LINES

MAX_TABLE_BYTES = 100 * 10**9  # unzipped; the largest real table has about 10 GB
MAX_ARCHIVE_MEMBERS = 100_000
_MAX_FOLDER_DEPTH = 3
_TABLE_FILE = re.compile(
    r"(?i)(?:(?:MR|RXN)(CONSO|STY|DEF|REL|RANK|DOC)\.RRF(?:\.([a-z]{2}))??"
    r"|(CONCEPT(?:_SYNONYM|_RELATIONSHIP|_ANCESTOR)?)\.CSV)(?:\.gz)?"
)
_MAIN_TABLES = ("CONSO", "CONCEPT")
_DAMAGE = (EOFError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, NotImplementedError, RuntimeError)


class Part(NamedTuple):
    path: PurePosixPath  # below the release's root, or in its archive
    size: int
    open: Callable[[], IO[bytes]]


class Release(NamedTuple):
    root: Path
    tables: dict[str, list[Part]]  # by CONSO, STY, CONCEPT and so on

    def size(self, table: str) -> int:
        return sum(part.size for part in self.tables[table])

    def place(self, table: str) -> str:
        """A split table is named without its parts' endings, as its lines are counted through all of them."""
        parts = self.tables[table]
        path = parts[0].path
        return str(self.root / (path if len(parts) == 1 else path.with_name(path.name.split(".")[0] + ".RRF")))

    def blocks(self, table: str, advance: Callable[[float], None]) -> Iterator[bytes]:
        total = 0
        for part in self.tables[table]:
            with _refusing_damage(self.root / part.path), part.open() as stored:
                file = gzip.GzipFile(fileobj=stored) if part.path.suffix.lower() == ".gz" else stored
                position = 0
                while block := file.read(BLOCK_BYTES):
                    advance(stored.tell() - position)
                    position, total = stored.tell(), total + len(block)
                    if total > MAX_TABLE_BYTES:
                        raise InputError(f"{self.place(table)}: over {MAX_TABLE_BYTES:,} bytes; check the download")
                    yield block


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise InputError(f"{path}: cut off, damaged or encrypted; download it again") from None


def is_release(path: Path) -> bool:
    if path.is_dir() or path.suffix.lower() in (".zip", ".nlm"):
        return True
    match = _TABLE_FILE.fullmatch(path.name)
    if match and match[3]:  # a site may call its own table concept.csv
        return any("concept_id" in line.lower() for line in islice(read_lines(path), MAX_TITLE_LINES))
    return bool(match)


def _table_name(file: str) -> str:
    match = _TABLE_FILE.fullmatch(file)
    return (match[1] or match[3]).upper() if match else ""


@contextmanager
def open_release(path: Path) -> Iterator[Release]:
    """The tables beside the least deep MRCONSO, RXNCONSO or CONCEPT at or below the path. Nothing is unpacked."""
    with ExitStack() as archives:
        with _refusing_damage(path):
            if path.suffix.lower() == ".zip":
                root, parts = path, list(_archive_parts(path.open("rb"), path, archives))
            else:
                path.stat()
                root = path if path.is_dir() else path.parent
                parts = list(_folder_parts(root, archives))
        yield Release(root, _tables(root, parts))


def _folder_parts(root: Path, archives: ExitStack) -> Iterator[Part]:
    for parent, folders, names in os.walk(root, followlinks=True):
        below = Path(parent).relative_to(root)
        unpacked = [name for name in sorted(names) if _TABLE_FILE.fullmatch(name)]
        for name in unpacked:
            file = Path(parent, name)
            yield Part(PurePosixPath(below / name), file.stat().st_size, partial(_open_bytes, file))
        if unpacked or len(below.parts) == _MAX_FOLDER_DEPTH:
            folders.clear()
        for name in sorted(names):
            if _holds_tables(name) and not unpacked:
                yield from _archive_parts(_open_bytes(Path(parent, name)), Path(parent, name), archives, nested=True)


def _open_bytes(path: Path) -> IO[bytes]:
    return path.open("rb")


def _holds_tables(name: str) -> bool:
    return name.lower().endswith(".nlm") and "otherks" not in name and not name.startswith("._")


def _archive_parts(file: IO[bytes], path: Path, archives: ExitStack, nested: bool = False) -> Iterator[Part]:
    archive = archives.enter_context(zipfile.ZipFile(archives.enter_context(file)))
    if len(archive.filelist) > MAX_ARCHIVE_MEMBERS:
        raise InputError(f"{path}: over {MAX_ARCHIVE_MEMBERS:,} files, unlike any release; check the download")
    for member in archive.infolist():
        inner = PurePosixPath(member.filename)
        if member.file_size > MAX_TABLE_BYTES:
            raise InputError(f"{path}: holds a file of over {MAX_TABLE_BYTES:,} bytes; check the download")
        if _TABLE_FILE.fullmatch(inner.name):
            yield Part(inner, member.file_size, partial(archive.open, member))
        elif _holds_tables(inner.name) and not nested:
            yield from _archive_parts(archive.open(member), path, archives, nested=True)


def _tables(root: Path, parts: list[Part]) -> dict[str, list[Part]]:
    folders = {part.path.parent for part in parts if _table_name(part.path.name) in _MAIN_TABLES}
    if not folders:
        raise InputError(
            f"{root}: no MRCONSO.RRF, RXNCONSO.RRF or CONCEPT.csv here; name a release's zip or its META folder"
        )
    least = min(len(folder.parts) for folder in folders)
    folder, *others = sorted(folder for folder in folders if len(folder.parts) == least)
    if others:
        raise InputError(f"{root}: holds releases in both {folder} and {others[0]}; name the one to read")
    found: defaultdict[str, dict[str, Part]] = defaultdict(dict)
    for part in sorted(parts, key=lambda part: part.path.name):  # an unzipped copy comes before its .gz
        match = _TABLE_FILE.fullmatch(part.path.name)
        if match and part.path.parent == folder:
            found[_table_name(part.path.name)].setdefault((match[2] or "").lower(), part)
    return {table: _in_order(root, pieces) for table, pieces in found.items()}


def _in_order(root: Path, pieces: dict[str, Part]) -> list[Part]:
    if "" in pieces:
        return [pieces[""]]
    for expected, ending in zip(map("".join, product(ascii_lowercase, repeat=2)), sorted(pieces), strict=False):
        if ending != expected:
            raise InputError(f"{root / pieces[ending].path}: the part .{expected} is missing; download it again")
    return [pieces[ending] for ending in sorted(pieces)]
