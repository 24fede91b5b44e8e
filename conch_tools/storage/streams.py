"""Bytes, text and lines from files and pipes; files that appear whole or not at all."""

import codecs
import errno
import os
import re
import select
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from conch_tools.errors import InputError

STDIN = Path("-")
BLOCK_BYTES = 1 << 16  # a block and what is parsed from it stay in the processor's cache
PAUSE_SECONDS = 0.05
MAX_LINE_CHARACTERS = 128_000_000
UNDECODED = "[\0\ud800-\udfff]"  # a pattern

# How the files begin that are mistaken for text, with what to do about each.
_NOT_TEXT = {
    rb"%PDF-\d": "a PDF; extract its text first, as pdftotext does",
    rb"PK\x03\x04": "a zip archive, or a .docx or .xlsx file; unpack it, save it as text, or name a workbook .xlsx",
    rb"\xd0\xcf\x11\xe0": "an old .doc or .xls file; save it as text, CSV or .xlsx",
    rb"\x1f\x8b": "compressed with gzip; unpack it, or give the file the ending .gz",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard; unpack it, or use gzip",
    rb"BZh\d1AY&SY": "compressed with bzip2; unpack it, or use gzip",
    rb"\xfd7zXZ|7z\xbc\xaf": "compressed with xz or 7-Zip; unpack it, or use gzip",
    rb"(?s).{257}ustar[\0 ][0 ]": "a tar archive; unpack it",
    rb"PAR1\x15": "Parquet; for notes, name the file and give --from parquet",
    rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*": "an image; recognise its text first",
}


def place(path: Path, line: int | None = None) -> str:
    """How an error names a file, or a line of it."""
    name = "stdin" if path == STDIN else str(path)
    return name if line is None else f"{name}, line {line}"


def ending(path: Path) -> str:
    """The file's lower-case ending, looking past `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_blocks(path: Path) -> Iterator[bytes]:
    """The bytes of a file, unzipped if it ends in `.gz`. An empty block says that a pipe has paused."""
    if path == STDIN:
        yield from _read_descriptor(sys.stdin.fileno())
    elif path.suffix.lower() == ".gz":
        import gzip
        import zlib

        with gzip.open(path) as unzipped:
            try:
                yield from iter(lambda: unzipped.read(BLOCK_BYTES), b"")
            except (EOFError, gzip.BadGzipFile, zlib.error):
                raise InputError(f"{path}: not a whole gzip file; copy or compress it again") from None
    else:
        with path.open("rb", buffering=0) as file:
            yield from _read_descriptor(file.fileno())


def _read_descriptor(descriptor: int) -> Iterator[bytes]:
    while True:
        if not select.select([descriptor], [], [], PAUSE_SECONDS)[0]:
            yield b""
        block = os.read(descriptor, BLOCK_BYTES)
        if not block:
            return
        yield block


def decode(blocks: Iterable[bytes], name: str, encoding: str = "utf-8", checked: bool = True) -> Iterator[str]:
    """Text exactly as stored, but for a leading BOM. An empty block, a pause, stays an empty string.

    Unless `checked`, bytes that are no text stay in it as UNDECODED, so that a reader can refuse only their row.
    """
    pieces = _decoded(blocks, name, encoding)
    return only_text(pieces, name, encoding) if checked else pieces


def _decoded(blocks: Iterable[bytes], name: str, encoding: str) -> Iterator[str]:
    decoder, started = codecs.getincrementaldecoder(encoding)("surrogateescape"), False
    try:
        for block in blocks:
            text = decoder.decode(block)
            if text and not started:
                text, started = text.removeprefix("\ufeff"), True
            if text or not block:
                yield text
        if rest := decoder.decode(b"", final=True):
            yield rest
    except UnicodeError:
        raise InputError(f"{name}: {not_text(encoding)}") from None


def only_text(pieces: Iterable[str], name: str, encoding: str, line: int = 1) -> Iterator[str]:
    """Refuse the first piece that is not text. `line` is the number of the line on which the pieces start."""
    for piece in pieces:
        if (position := undecoded_at(piece)) is not None:
            line += piece.count("\n", 0, position)
            raise InputError(f"{name}, line {line}: {not_text(encoding)}")
        line += piece.count("\n")
        yield piece


def undecoded_at(text: str) -> int | None:
    with suppress(UnicodeError):
        if "\0" not in text and (text.isascii() or text.encode()):  # many times quicker than the pattern
            return None
    return next((match.start() for match in re.finditer(UNDECODED, text)), None)


def not_text(encoding: str) -> str:
    return (
        f"not {encoding.upper()} text, or has a NUL; save it as UTF-8 without any "
        "(for notes, --encoding names another encoding, such as cp1252 or utf-16)"
    )


def read_text(path: Path, encoding: str = "utf-8", checked: bool = True) -> Iterator[str]:
    """A file's text, in pieces. An empty piece says that a pipe has paused."""
    return decode(_refusing_binary(read_blocks(path), place(path)), place(path), encoding, checked)


def _refusing_binary(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    for block in blocks:
        for magic, what in _NOT_TEXT.items():
            if re.match(magic, block):
                raise InputError(f"{name}: not text, but {what}")
        yield block
        if block:
            break
    yield from blocks


def split_lines(pieces: Iterable[str], name: str) -> Iterator[list[str]]:
    """Runs of whole lines, split on LF alone and without it. An empty run says that a pipe has paused."""
    unfinished: list[str] = []
    length = count = 0
    for piece in pieces:
        if not piece:
            yield []
            continue
        *lines, rest = piece.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, length, count = [], 0, count + len(lines)
            yield lines
        unfinished.append(rest)
        length += len(rest)
        if length > MAX_LINE_CHARACTERS:
            raise _too_long(name, count + 1)
    if length:
        yield ["".join(unfinished)]


def read_line_blocks(path: Path) -> Iterator[tuple[int, bytes]]:
    """Runs of whole lines, undecoded, each after the number of its first line. An empty run is a pipe's pause."""
    unfinished, line = bytearray(), 1
    for block in _refusing_binary(read_blocks(path), place(path)):
        # A line with a NUL is no text, so its end is not waited for.
        end = len(block) if b"\0" in block else block.rfind(b"\n") + 1
        if end:
            yield line, b"".join([unfinished, memoryview(block)[:end]])
            unfinished.clear()
            line += block.count(b"\n")
        elif not block:
            yield line, b""
        unfinished += block[end:]
        if len(unfinished) > MAX_LINE_CHARACTERS:
            raise _too_long(place(path), line)
    if unfinished:
        yield line, bytes(unfinished)


def _too_long(name: str, line: int) -> InputError:
    return InputError(f"{name}, line {line}: longer than {MAX_LINE_CHARACTERS:,} characters; split it")


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """A file's lines, without their LF or CRLF."""
    for lines in split_lines(read_text(path, encoding), place(path)):
        for line in lines:
            yield line.removesuffix("\r")


@contextmanager
def atomic_output(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears only once it is whole and on disk, as private as the one that it replaces.

    A symlink is followed. A FIFO or a device, such as /dev/stdout, is written to directly.
    """
    if _is_stream(path):
        with path.open("ab") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name}.{os.urandom(4).hex()}.partial")
    mode = 0o600 if target.exists() else 0o666
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if target.exists():
                copy_access(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.filename in (None, str(partial), partial) and error.errno not in (errno.ENOMEM, errno.EBADF):
            raise InputError(f"{path}: cannot write it: {error.strerror}; mend that, or choose another place") from None
        raise
    finally:
        partial.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    is_descriptor = re.fullmatch(r"/dev/std(out|err)|(/dev|/proc/\w+)/fd/\d+", str(path))
    return bool(is_descriptor) or (path.exists() and not path.is_file() and not path.is_dir())


def copy_access(old: Path, new: Path) -> None:
    """Give a replacement the old file's or folder's group, mode and ACL. No other group gets the old one's rights."""
    import shutil

    with suppress(PermissionError):
        os.chown(new, old.stat().st_uid if os.geteuid() == 0 else -1, old.stat().st_gid)
    shutil.copystat(old, new)
    os.utime(new)
    if new.stat().st_gid != old.stat().st_gid:
        new.chmod(old.stat().st_mode & 0o7707)


def file_fingerprint(path: Path) -> str:
    from xxhash import xxh3_64

    checksum = xxh3_64()
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            checksum.update(block)
    return checksum.hexdigest()


def check_writable(path: Path) -> None:
    """Refuse now the output file that would fail after a long job."""
    folder = Path(os.path.realpath(path)).parent
    if not _is_stream(path) and (path.is_dir() or not os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"{path}: cannot write there; name a file in a folder that exists and is writable")
