"""Word vectors from other tools' files: word2vec text or binary, and fastText's .bin."""

import gzip
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from itertools import islice
from pathlib import Path

import numpy as np

from conch_tools.errors import InputError
from conch_tools.index.vectors.subwords import subword_buckets
from conch_tools.index.vectors.words import WordVectors
from conch_tools.reporting import warn
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array, group_means
from conch_tools.storage.streams import read_lines

MAX_WORDS = 2_000_000  # files list the commonest words first
MIN_WORDS_TO_STANDARDISE = 1000  # the mean of fewer words says little about the space
_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_TEXT_ROW = re.compile(rb"\S+(?:[ \t]+[-+\w.]+)+\s*")


def read_vectors(path: Path, standardise: bool = True) -> WordVectors:
    """Vectors in any format that we read. Other tools' are lower-cased and, by default, standardised."""
    if model_file.is_stored(path):
        return WordVectors.load(path)
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        try:
            first, second = file.readline(1 << 16), file.readline(1 << 16)
            header = first.split()
            file.seek(0)
            if first.startswith(_FASTTEXT_MAGIC):
                vectors = _read_fasttext(file, path)
            elif len(header) == 2 and all(map(bytes.isdigit, header)) and not _TEXT_ROW.fullmatch(second):
                vectors = _collect(_binary_rows(file), path)
            elif b"\0" in first[:4]:
                raise InputError(
                    f"{path}: binary, but not of word2vec or of today's fastText; for a fastText model from before "
                    "2017, give its .vec file"
                )
            else:
                vectors = _collect(_text_rows(path), path)
        except (EOFError, struct.error, gzip.BadGzipFile, zlib.error):
            raise InputError(f"{path}: these word vectors are cut off or damaged; copy them again") from None
    return vectors.standardised() if standardise and len(vectors.words) >= MIN_WORDS_TO_STANDARDISE else vectors


def _collect(
    rows: Iterable[tuple[str, Array]], path: Path, buckets: Array | None = None, ngrams: tuple[int, int] = (3, 5)
) -> WordVectors:
    rows, table = iter(rows), dict[str, Array]()
    for word, vector in islice(rows, MAX_WORDS):
        table.setdefault(word.lower(), vector.astype(np.float16))
    if next(rows, None):
        warn(f"{path}: kept the first {MAX_WORDS:,} words, which are the commonest")
    if not table:
        raise InputError(f"{path}: no word vectors; give a word2vec, fastText or conch-train file")
    matrix = np.stack(list(table.values()))
    if not np.isfinite(matrix).all():
        raise InputError(f"{path}: some numbers are missing or over 65,504; check the program that wrote them")
    return WordVectors.of(list(table), matrix, buckets, ngrams)


def _text_rows(path: Path) -> Iterator[tuple[str, Array]]:
    promised = dimensions = count = 0
    for number, line in enumerate(read_lines(path), 1):
        fields = list(filter(None, line.replace("\t", " ").split(" ")))
        if number == 1 and len(fields) == 2 and all(map(str.isdecimal, fields)):
            promised, dimensions = map(int, fields)
        elif line.strip():
            dimensions = dimensions or len(fields) - 1
            # Some of GloVe's words hold spaces. A row with a number too many is no such word.
            words = max(len(fields) - dimensions, 1)
            words = 1 if re.fullmatch(r"[-+]?\d*\.\d\S*", fields[words - 1]) else words
            try:
                vector = np.array(fields[words:], np.float32)
            except ValueError:
                vector = np.zeros(0, np.float32)
            if dimensions < 2 and not promised:
                raise InputError(
                    f"{path}, line {number}: neither a header of two counts nor a word and its numbers; "
                    "give a word2vec, fastText or conch-train file"
                )
            if len(vector) != dimensions or not dimensions:
                raise InputError(
                    f"{path}, line {number}: not a word and {dimensions} numbers; "
                    "give a word2vec, fastText or conch-train file"
                )
            count += 1
            yield " ".join(fields[:words]), vector
    if count < promised:
        raise EOFError


def _read_until(file: BufferedIOBase, end: bytes) -> str:
    word = bytearray()
    while (octet := file.read(1)) != end:
        if not octet or len(word) > 1 << 16:
            raise EOFError
        word += octet
    return word.decode(errors="replace")  # word2vec cuts long words in the middle of a character


def _read_floats(file: BufferedIOBase, count: int) -> Array:
    content = file.read(4 * count)
    if len(content) != 4 * count:
        raise EOFError
    return np.frombuffer(content, "<f4")


def _binary_rows(file: BufferedIOBase) -> Iterator[tuple[str, Array]]:
    count, dimensions = map(int, file.readline().split())
    for _ in range(count):
        yield _read_until(file, b" ").strip(), _read_floats(file, dimensions)


def _read_fasttext(file: BufferedIOBase, path: Path) -> WordVectors:
    """fastText's vector for a word is the mean of the word's own row and its subwords' rows."""
    bucket_count, shortest, longest = struct.unpack("<40x3i12x", file.read(64))
    entries, word_count, pruned = struct.unpack("<2i12xq", file.read(28))
    words = []
    for number in range(entries):
        word = _read_until(file, b"\0")
        file.read(9)  # its count and kind
        if number < min(word_count, MAX_WORDS + 1):
            words.append(word)
    file.read(8 * max(pruned, 0))
    quantised, _, dimensions = struct.unpack("<?2q", file.read(17))
    if quantised:
        raise InputError(f"{path}: a quantised fastText model; give the .bin or .vec file that it was made from")
    start = file.tell()
    own = _read_floats(file, len(words) * dimensions).reshape(-1, dimensions)
    file.seek(start + 4 * word_count * dimensions)
    buckets = _read_floats(file, bucket_count * dimensions * (longest > 0)).reshape(-1, dimensions)

    def rows() -> Iterator[tuple[str, Array]]:
        for first in range(0, len(words), 10_000):
            some, vectors = words[first : first + 10_000], own[first : first + 10_000]
            if len(buckets):
                members, sizes = subword_buckets(some, shortest, longest, bucket_count)
                vectors = (vectors + group_means(buckets, members, sizes) * sizes[:, None]) / (sizes[:, None] + 1)
            yield from zip(some, vectors, strict=True)

    return _collect(rows(), path, buckets, (shortest, longest))
