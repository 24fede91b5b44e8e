"""Tagged sentences from treebanks: Penn trees, GENIA's XML, CoNLL-U and CoNLL-2000."""

import re
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

from conch_tools.errors import InputError
from conch_tools.formats.files import note_files
from conch_tools.storage.streams import decode, read_text

Tagged = list[tuple[str, str]]  # tokens with their tags

MAX_MEMBER_BYTES = 10**9

_NOT_A_TREEBANK = re.compile(r"(?i)^(?:licen[cs]e|readme|copying)|\.(?:dtd|css|md)$")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_GENIA_TAGS = {"PERIOD": ".", "COMMA": ",", "COLON": ":", "LRB": "-LRB-", "RRB": "-RRB-", "LQT": "``", "RQT": "''"}
_GENIA_TAGS |= {"PRPP": "PRP$", "WPP": "WP$"}
_NOUNS = ("NOUN", "PROPN")
_PHRASE_RELATIONS = ("det", "amod", "compound", "nummod", "flat", "nmod:poss")
_LONE_CHUNKS = {"ADJ": "B-ADJP", "ADP": "B-PP"}


def read_treebanks(paths: Sequence[Path]) -> Iterator[Tagged]:
    for name, text in _files(paths):
        start = text.lstrip()[:200]
        if _NOT_A_TREEBANK.search(Path(name).name):
            continue
        if start.startswith("<"):
            yield from _genia(text, name)
        elif start.startswith("(") and "(" in start.split("\n")[0][1:]:
            yield from _penn(text, name)
        else:
            yield from _conll(text, name)


def _files(paths: Sequence[Path]) -> Iterator[tuple[str, str]]:
    for _, path in note_files(paths):
        if path.name.lower().endswith((".tar", ".tar.gz", ".tgz")):
            try:
                with tarfile.open(path) as archive:
                    for member in archive:
                        if member.isfile() and (file := archive.extractfile(member)):
                            name = f"{path}/{member.name}"
                            if member.size > MAX_MEMBER_BYTES:
                                raise InputError(f"{name}: over {MAX_MEMBER_BYTES:,} bytes; split it")
                            yield name, "".join(decode([file.read()], name))
            except (tarfile.TarError, EOFError):
                raise InputError(f"{path}: not a whole tar archive; download it again") from None
        else:
            yield str(path), "".join(read_text(path))


def _penn(text: str, name: str) -> Iterator[Tagged]:
    from nltk import Tree

    try:
        trees = Tree.fromstring(f"(ALL {text})")
    except ValueError:
        raise InputError(f"{name}: the brackets of a tree do not match; mend the file") from None
    for tree in trees:
        yield _join_hyphens((_BRACKETS.get(token, token), tag) for token, tag in tree.pos() if tag != "-NONE-")


def _join_hyphens(tagged: Iterable[tuple[str, str]]) -> Tagged:
    """Newer treebanks split `well-known`; our tokenizer does not."""
    joined: Tagged = []
    for token, tag in tagged:
        if len(joined) > 1 and joined[-1] == ("-", "HYPH"):
            token, tag = f"{joined[-2][0]}-{token}", "JJ" if tag.startswith("V") else tag.replace("CD", "NN")
            del joined[-2:]
        joined.append((token, tag))
    return joined


def _genia(text: str, name: str) -> Iterator[Tagged]:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"{name}, line {error.position[0]}: not well-formed XML; mend the file") from None
    for sentence in root.iter("sentence"):
        tokens = [(token.text, token.get("cat", "")) for token in sentence.iter("tok")]
        yield [(token, _GENIA_TAGS.get(tag, tag)) for token, tag in tokens if token]


def _conll(text: str, name: str) -> Iterator[Tagged]:
    lines = enumerate(text.split("\n"), 1)
    for filled, group in groupby(lines, lambda numbered: bool(numbered[1].strip())):
        rows = [(number, _fields(line)) for number, line in group if filled and not _is_comment(line)]
        for number, row in rows:
            if len(row) not in (2, 3, 10) or len(row) != len(rows[0][1]):
                raise InputError(
                    f"{name}, line {number}: expected CoNLL-U's 10 columns, or a token, its tag and its chunk tag"
                )
        if rows and len(rows[0][1]) == 10:
            yield _universal([row for _, row in rows if row[0].isdecimal()])
        elif rows:
            yield [(row[0], "/".join(tag.replace("/", "|") for tag in row[1:])) for _, row in rows]


def _fields(line: str) -> list[str]:
    return line.strip().split("\t") if "\t" in line else line.split()


def _is_comment(line: str) -> bool:
    return line.startswith("-DOCSTART-") or (line.startswith("#") and not line.startswith(("#\t", "# #")))


def _universal(rows: list[list[str]]) -> Tagged:
    """A noun and its neighbouring modifiers, on either side, are a chunk. Without a parse, modifiers come first."""
    by_id = {row[0]: row for row in rows}

    def owner(position: int) -> str | None:
        row = rows[position]
        if row[6] == "_":
            run = next((n for n in range(position, len(rows)) if rows[n][3] not in ("DET", "ADJ", "NUM")), position)
            return rows[run][0] if rows[run][3] in _NOUNS else None
        for _ in rows:  # a broken parse can have a cycle
            if not (row[7].startswith(_PHRASE_RELATIONS) and row[6] in by_id):
                break
            row = by_id[row[6]]
        return row[0] if row[3] in _NOUNS else None

    owners = list(map(owner, range(len(rows))))
    chunks = [
        _LONE_CHUNKS.get(row[3], "O") if noun is None else "I-NP" if noun == before else "B-NP"
        for row, noun, before in zip(rows, owners, [None, *owners], strict=False)
    ]
    return [(row[1], f"{row[3]}/{chunk}") for row, chunk in zip(rows, chunks, strict=True)]
