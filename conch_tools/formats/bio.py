"""Tagged tokens, one a line: IOB1, IOB2, BIOES and BILOU, in CoNLL's columns."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from conch_tools.errors import InputError
from conch_tools.formats.mentions import UNTYPED, GoldNote, Mention, apart
from conch_tools.reporting import Repairs
from conch_tools.text.sentences import tokenize

_TAG = re.compile(r"O|([BIESLU])(?:[-_](.+))?", re.IGNORECASE)
_COMMENT = re.compile(r"# ?\w[\w. ]* = ")
_DOCSTART = "-DOCSTART-"
_FILLERS = {_DOCSTART, "-X-", "O", "_"}
_TAG_HEADINGS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "bio", "iob"}


@dataclass
class Scheme:
    """How to read tags. Files that are compared share one, so BIOES gold makes the other file BIOES too."""

    strict: bool = False  # leave out the spans that break the scheme, as seqeval's strict mode does
    has_end_tags: bool = False  # in any file so far


class _NoteBuilder:
    """Joins tokens into a text, and their tags into mentions by conlleval's rules."""

    def __init__(self, note_id: str | None) -> None:
        self.id = note_id
        self._pieces: list[str] = []
        self._length = 0
        self._gap = ""
        self._mentions: list[Mention] = []
        self._open_label: str | None = None
        self.has_end_tags = False
        self._unopened: dict[int, int] = {}  # the mentions that begin with an inside tag, each with its line
        self._unclosed: dict[int, int] = {}  # those that have no end tag

    def add(self, token: str, prefix: str, label: str, line: int) -> None:
        if not token:
            if prefix != "I":
                self._open_label = None
            return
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
        if inside and not continues:
            self._unopened[len(self._mentions) - 1] = line
        if prefix in "BI":
            self._unclosed[len(self._mentions) - 1] = line
        elif prefix != "O":
            self._unclosed.pop(len(self._mentions) - 1, None)
            self.has_end_tags = True

    def end_sentence(self) -> None:
        self._gap = "\n" if self._pieces else ""
        self._open_label = None

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def finish(self, scheme: Scheme, repairs: Repairs, name: str) -> GoldNote:
        unclosed = self._unclosed if scheme.has_end_tags else {}
        if scheme.strict:
            faults = {"left out a span that breaks the tag scheme": self._unopened | unclosed}
        else:
            faults = {
                "opened a span at an inside tag, as conlleval does": self._unopened,
                "closed a span that has no end tag, as conlleval does": unclosed,
            }
        for kind, lines in faults.items():
            repairs.add(kind, f"{name}, line {min(lines.values(), default=0)}", len(lines))
        left_out = self._unopened.keys() | unclosed.keys() if scheme.strict else set()
        mentions = [mention for number, mention in enumerate(self._mentions) if number not in left_out]
        return GoldNote(self.id, self.text, mentions, verbatim=False)


def read_bio(lines: Iterable[str], name: str, scheme: Scheme | None = None) -> list[GoldNote]:
    """The notes of a file with a token first and its tag last on each line. `name` is for messages."""
    scheme, repairs, builders = scheme or Scheme(), Repairs(), list(_builders(lines, name))
    scheme.has_end_tags |= any(builder.has_end_tags for builder in builders)
    notes = [builder.finish(scheme, repairs, name) for builder in builders if builder.text or builder.id is not None]
    repairs.warn()
    return notes


def bio_texts(lines: Iterable[str], name: str) -> Iterator[tuple[str | None, str]]:
    """Stream each note's id and text, without its mentions."""
    return ((note.id, text) for note in _builders(lines, name) if (text := note.text) or note.id is not None)


def _builders(lines: Iterable[str], name: str) -> Iterator[_NoteBuilder]:
    note = _NoteBuilder(None)
    started = False
    rows = (row for line in lines for row in line.rstrip().split("\r"))  # a lone CR ends a line too
    for number, raw in enumerate(rows, 1):
        line = raw.lstrip("\ufeff").rstrip()  # `cat` leaves a BOM wherever a file began
        if not line:
            note.end_sentence()
        elif line.lstrip().upper().startswith(_DOCSTART):
            yield note
            note = _NoteBuilder(_note_id(line))
        elif not _COMMENT.match(line):
            token, last = _token_and_tag(line)
            if token is not None and (tag := _TAG.fullmatch(last)):
                started = True
                note.add(token, (tag[1] or "O").upper(), tag[2] or UNTYPED, number)
            elif not line.startswith("#") and (started or last.lower() not in _TAG_HEADINGS):
                raise InputError(
                    f"{name}, line {number}: not a token and its tag; give the token first and a tag such as "
                    "B-problem, I-problem or O last, with tabs or spaces between"
                )
    yield note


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
