"""Tagged tokens, one a line: IOB1, IOB2, BIOES and BILOU, in CoNLL's columns."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise

from conch_tools.errors import InputError
from conch_tools.formats.mentions import UNTYPED, GoldNote, Mention, Repairs, apart
from conch_tools.text.sentences import tokenize

_TAG = re.compile(r"O|([BIESLU])(?:[-_](.+))?", re.IGNORECASE)
_COMMENT = re.compile(r"# ?\w[\w. ]* = ")
_DOCSTART = "-DOCSTART-"
_FILLERS = {_DOCSTART, "-X-", "O", "_"}
_TAG_HEADINGS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "bio", "iob"}


class _NoteBuilder:
    """Joins tokens into a text, and their tags into mentions by conlleval's rules."""

    def __init__(self, note_id: str | None) -> None:
        self.id = note_id
        self._pieces: list[str] = []
        self._length = 0
        self._gap = ""
        self._mentions: list[Mention] = []
        self._open_label: str | None = None

    def add(self, token: str, prefix: str, label: str) -> bool:
        """Add a token, and say whether its tag continues a span that was not open."""
        if not token:
            if prefix != "I":
                self._open_label = None
            return False
        start = self._length + len(self._gap)
        self._pieces += self._gap, token
        self._length, self._gap = start + len(token), " "
        inside = prefix in "IEL"
        continues = inside and label == self._open_label
        if continues:
            self._mentions[-1] = self._mentions[-1]._replace(end=self._length)
        elif prefix != "O":
            self._mentions.append(Mention(start, self._length, label))
        self._open_label = label if prefix in "BI" else None
        return inside and not continues

    def end_sentence(self) -> None:
        self._gap = "\n" if self._pieces else ""
        self._open_label = None

    def finish(self) -> Iterator[GoldNote]:
        if self._pieces or self.id is not None:
            yield GoldNote(self.id, "".join(self._pieces), self._mentions, verbatim=False)


def read_bio(lines: Iterable[str], name: str) -> Iterator[GoldNote]:
    """The notes of a file with a token first and its tag last on each line. `name` is for messages."""
    repairs = Repairs()
    note = _NoteBuilder(None)
    started = False
    rows = (row for line in lines for row in line.rstrip().split("\r"))  # a lone CR ends a line too
    for number, raw in enumerate(rows, 1):
        line = raw.lstrip("\ufeff").rstrip()  # `cat` leaves a BOM wherever a file began
        if not line:
            note.end_sentence()
        elif line.lstrip().upper().startswith(_DOCSTART):
            yield from note.finish()
            note = _NoteBuilder(_note_id(line))
        elif not _COMMENT.match(line):
            token, last = _token_and_tag(line)
            if token is not None and (tag := _TAG.fullmatch(last)):
                started = True
                if note.add(token, (tag[1] or "O").upper(), tag[2] or UNTYPED):
                    repairs.add("opened a span at an inside tag, as conlleval does", f"{name}, line {number}")
            elif not line.startswith("#") and (started or last.lower() not in _TAG_HEADINGS):
                raise InputError(
                    f"{name}, line {number}: not a token and its tag; give the token first and a tag such as "
                    "B-problem, I-problem or O last, with tabs or spaces between"
                )
    yield from note.finish()
    repairs.warn()


def _token_and_tag(line: str) -> tuple[str | None, str]:
    """The first and last columns. The token is empty if it is only space, and None if its column is missing."""
    filled = line.lstrip("\t")
    columns = filled.split("\t") if "\t" in filled else filled.split()
    last = columns[-1].strip()
    if len(columns) == 1:
        return "" if line[0].isspace() else None, last
    return columns[0].strip(), last


def _note_id(line: str) -> str | None:
    words = line.lstrip()[len(_DOCSTART) :].split()
    while words and words[-1] in _FILLERS:
        words.pop()
    while words and words[0] in _FILLERS:
        del words[0]
    note_id = " ".join(words)
    return (note_id[1:-1] if note_id.startswith("(") and note_id.endswith(")") else note_id) or None


def bio_text(note: GoldNote, repairs: Repairs) -> str:
    """IOB2 over our tokens, which are cut where a mention begins or ends. No sentence ends inside a mention."""
    mentions = apart(note, repairs)
    edges = [edge for mention in mentions for edge in mention[:2]]  # so an odd number lie before a place inside one
    lines = [f"{_DOCSTART} {' '.join((note.id or '').split())}".rstrip(), ""]
    for sentence in tokenize([{"id": "", "text": note.text}]):
        for first, last in sentence["tokens"]:
            for start, end in pairwise([first, *edges[bisect_right(edges, first) : bisect_left(edges, last)], last]):
                number, inside = divmod(bisect_right(edges, start), 2)
                tag = "O"
                if inside:
                    tag = "B" if start == mentions[number].start else "I"
                    tag += f"-{'_'.join(mentions[number].label.split())}" if mentions[number].label else ""
                if start < end:
                    lines.append(f"{note.text[start:end]}\t{tag}")
        if not inside or mentions[number].end == sentence["end"]:
            lines.append("")
    return "\n".join(lines) + "\n"
