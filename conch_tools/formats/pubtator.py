"""PubTator: a title, an abstract, and a line for each mention with its concept ids."""

import re
from collections.abc import Iterable, Iterator

from conch_tools.errors import InputError, doc_name
from conch_tools.formats.mentions import GoldNote, Mention, standoff_note
from conch_tools.reporting import Repairs
from conch_tools.schema import UNTYPED_LABEL
from conch_tools.text.spacing import without_space

PASSAGE = re.compile(r"([^|\s]+)\|([ta])\|(.*)", re.DOTALL)
_ID_SEPARATOR = re.compile(r"[|+,;\s]")
_NO_ID = {"", "-", "-1", "None"}


def read_pubtator(lines: Iterable[str], name: str) -> list[GoldNote]:
    """Each document as a note: its title, a space, and its abstract."""
    repairs = Repairs()
    notes: dict[str, GoldNote] = {}
    for where, doc, text, rows in _documents(lines, name):
        if doc not in notes:
            mentions = [_mention(row, text, row_place, repairs) for row_place, row in rows]
            notes[doc] = standoff_note(doc, text, mentions, where, repairs)
        elif notes[doc].text == text:
            repairs.add("left out a repeated document", where)
        else:
            raise InputError(f"{where}: another document has the id {doc}; give each its own")
    repairs.warn()
    return list(notes.values())


def _documents(lines: Iterable[str], name: str) -> Iterator[tuple[str, str, str, list[tuple[str, list[str]]]]]:
    """Each document's place, id and text, and the place and columns of each of its mentions."""
    title_place = doc = text = ""
    rows: list[tuple[str, list[str]]] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        where = f"{name}, line {number}"
        passage = PASSAGE.match(line.lstrip("\ufeff"))
        columns = line.split("\t")
        if passage and passage[2] == "t":
            if doc:
                yield title_place, doc, text, rows
            title_place, doc, text, rows = where, passage[1], passage[3], []
        elif passage and passage[1] == doc:
            text += " " + passage[3]
        elif columns[0] != doc or len(columns) < 4:
            raise InputError(f"{where}: not an abstract, mention or relation of the title above; mend or remove it")
        elif columns[1].isdecimal():
            rows.append((where, columns))
    if doc:
        yield title_place, doc, text, rows


def _mention(columns: list[str], text: str, where: str, repairs: Repairs) -> Mention:
    if len(columns) < 5 or not columns[2].isdecimal():
        raise InputError(f"{where}: not a whole mention; give id, start, end, text and type, with tabs between")
    start, end = int(columns[1]), int(columns[2])
    if not start <= end <= len(text):
        raise InputError(f"{where}: the offsets lie outside the document; count from the start of its title")
    if without_space(text[start:end]) != without_space(columns[3]):
        repairs.add("kept the offsets of a mention that quotes other text than they cover", where)
    ids = _ID_SEPARATOR.split(columns[5]) if len(columns) > 5 else []
    return Mention(start, end, columns[4].strip(), tuple(cui for cui in dict.fromkeys(ids) if cui not in _NO_ID))


def pubtator_text(note: GoldNote, repairs: Repairs) -> str:
    """The title is the first line or sentence. Line breaks and tabs become spaces, so offsets stay."""
    doc, text = re.sub(r"[|\s]", "_", note.id or "note"), re.sub(r"[\t\r\n]", " ", note.text)
    repairs.add("put _ for a space or | in an id", doc_name(note.id), doc != note.id)
    gap = re.search(r"[\r\n]|(?<=[.?!]) ", note.text) or re.search(r"[ \t]", note.text)
    lines = (
        [f"{doc}|t|{text[: gap.start()]}", f"{doc}|a|{text[gap.end() :]}"] if gap else [f"{doc}|t|{text}", f"{doc}|a|"]
    )
    for start, end, label, cuis, *_ in note.mentions:
        label = " ".join(label.split()) or UNTYPED_LABEL
        lines.append(f"{doc}\t{start}\t{end}\t{text[start:end]}\t{label}\t{'|'.join(cuis) or -1}")
    return "\n".join(lines) + "\n\n"
