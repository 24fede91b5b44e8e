"""Notes from any of their formats: choose a file's reader, join a note's rows, and remove its markup."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path

from xxhash import xxh3_64_intdigest

from conch_tools.errors import InputError
from conch_tools.formats import exports
from conch_tools.formats.exports import ID_COLUMNS, TEXT_COLUMNS, BadNote, RawNote, Source
from conch_tools.formats.files import note_files
from conch_tools.formats.layout import MAX_MARKUP_CHARACTERS, Markup, NoteFormat, NoteLayout
from conch_tools.reporting import Repairs, warn
from conch_tools.schema import PAUSE, Note, Sentence
from conch_tools.storage.streams import MAX_LINE_CHARACTERS, STDIN, ending, only_text, read_lines, read_text
from conch_tools.storage.tables import MAX_TITLE_LINES, column_name, guessed_cells
from conch_tools.text.regexes import lazy_regex

NOTE_SEPARATOR = "\x1e"

_FORMATS = {
    **{f".{form}": form for form in NoteFormat},
    **dict.fromkeys([".ndjson", ".json"], NoteFormat.JSONL),
    **dict.fromkeys([".conll", ".iob"], NoteFormat.BIO),
    ".pq": NoteFormat.PARQUET,
    ".xlsm": NoteFormat.XLSX,
}
_MARKUPS = {".html": Markup.HTML, ".htm": Markup.HTML, ".xhtml": Markup.HTML, ".rtf": Markup.RTF}
_MESSAGES = {
    "HL7 v2 messages": re.compile(r"\A\s*(?:MSH|FHS|BHS)\|\^~"),
    "a CDA document": re.compile(r"<ClinicalDocument[\s>]"),
}
_HTML_SIGN = lazy_regex(r"(?i)<br ?/?>|<p>|</(?:p|div|td|li|b|span|font|pre|h[1-6]|body|html)>")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')

Record = Note | Sentence | BadNote


class ScatteredRowsError(InputError):
    """A note's rows are apart. Even conch-batch stops, since it has taken the first of them for a whole note."""


def read_notes(paths: Sequence[Path], layout: NoteLayout) -> Iterator[Note | Sentence]:
    """The notes in the paths, or their sentences if conch-tokenize wrote them. A long note comes in pieces."""
    reader = NoteReader(layout)
    for records in chain((reader.read(file_id, path) for file_id, path in note_files(paths)), [reader.finish()]):
        for record in records:
            if isinstance(record, BadNote):
                raise InputError(record.error)
            yield record
    reader.warn()


def note_format(path: Path, layout: NoteLayout) -> NoteFormat | None:
    """The format that --from or the file's ending gives."""
    return layout.format or _FORMATS.get(ending(path))


class NoteReader:
    """Reads files in turn, and counts what deserves a warning. It keeps 8 bytes a note, or 70 with --line-field."""

    def __init__(self, layout: NoteLayout) -> None:
        self._layout, self._repairs = layout, Repairs()
        self._ids, self._empty = array("Q"), 0
        self._in_note = self._has_text = False
        self._rows: list[RawNote] = []  # of the note that is being joined, which may go on in the next file
        self._size = 0  # of their text
        self._spoilt: str | None = None  # the id of the last note that has a bad row
        self._begun: set[int] = set()

    def read(self, file_id: str, path: Path) -> Iterator[Record]:
        """A row that cannot be read is a BadNote. An InputError means that the rest of the file cannot be."""
        try:
            for record in _read_file(Source(file_id, path, self._layout, self._repairs)):
                if isinstance(record, RawNote):
                    yield from [self._plain(record)] if record.line is None else self._add_row(record)
                elif isinstance(record, BadNote) and self._layout.line_field:
                    yield from self._spoil(record, is_named=not record.id.startswith(f"{file_id}:"))
                else:
                    yield record
        except (InputError, OSError):
            self._rows, self._size, self._in_note = [], 0, False  # the note may go on in what was not read
            raise

    def finish(self) -> Iterator[Record]:
        """Join the rows that are held into their note."""
        rows, self._rows, self._size = sorted(self._rows, key=lambda row: row.line or 0), [], 0
        if not rows:
            return
        first, numbers, texts = rows[0], [row.line or 0 for row in rows], [row.note["text"] for row in rows]
        if repeated := next((row for before, row in pairwise(rows) if before.line == row.line), None):
            fault = "two rows of one note have the same number; drop one, or check --id-field and --line-field"
            yield BadNote(first.note["id"], f"{repeated.where}: {fault}")
            return
        if numbers[0] > 1 or numbers[-1] - numbers[0] >= len(rows):
            self._repairs.add("a note's row numbers have a gap, so some of its text may be missing", first.where)
        if not self._layout.markup and _are_bare_lines(texts):
            kind = "a note's rows look like lines without line breaks, and ran together; end each with one"
            self._repairs.add(kind, first.where)
        yield self._plain(first._replace(note={**first.note, "text": "".join(texts)}))

    def _add_row(self, row: RawNote) -> Iterator[Record]:
        doc = row.note["id"]
        if doc == self._spoilt:
            return
        if not self._rows or self._rows[0].note["id"] != doc:
            if (key := xxh3_64_intdigest(doc.encode())) in self._begun:
                raise ScatteredRowsError(f"{row.where}: this note's rows are not adjacent; sort the export by its id")
            self._begun.add(key)
            yield from self.finish()
        self._rows.append(row)
        self._size += len(row.note["text"])
        if self._size > MAX_LINE_CHARACTERS:
            fault = f"a note has over {MAX_LINE_CHARACTERS:,} characters; split it"
            yield from self._spoil(BadNote(doc, f"{row.where}: {fault}"), is_named=True)

    def _spoil(self, row: BadNote, is_named: bool) -> Iterator[Record]:
        """A bad row fails its whole note. One whose id cannot be read counts as a row of the note before it."""
        if self._rows and not is_named:
            row = row._replace(id=self._rows[0].note["id"])
        if self._rows and self._rows[0].note["id"] == row.id:
            self._rows.clear()
        yield from self.finish()
        if row.id != self._spoilt:
            self._spoilt = row.id
            yield row

    def _plain(self, raw: RawNote) -> Note | BadNote:
        note, markup = raw.note, raw.markup or self._layout.markup
        if not self._in_note:
            note["text"] = note["text"].removeprefix("\ufeff")
            if markup:
                from conch_tools.formats.markup import plain_text

                try:
                    note["text"] = plain_text(note["text"], markup)
                except InputError as error:
                    return BadNote(note["id"], f"{raw.where}: {error}")
            if (seen := _apparent_markup(note["text"])) and seen is not markup:
                self._repairs.add(
                    f"a note seems to have markup, which was read as words; give --markup {seen}", raw.where
                )
        self._has_text = (self._in_note and self._has_text) or bool(note["text"].strip())
        self._in_note = bool(note.get("continued"))
        if not self._in_note:
            self._ids.append(xxh3_64_intdigest(note["id"].encode()))
            self._empty += not self._has_text and note["id"] != "stdin"
        return note

    def warn(self) -> None:
        self._repairs.warn()
        if self._empty:
            warn(f"notes that are empty: {self._empty:,}")
        if len(self._ids) > 1:
            import numpy as np

            ids = np.sort(self._ids)
            if repeats := int((ids[1:] == ids[:-1]).sum()):
                warn(
                    f"notes that repeat an earlier note's id, and so share its doc: {repeats:,}; "
                    "if they are the rows of one note, join them with --line-field"
                )


def _apparent_markup(text: str) -> Markup | None:
    """The markup that a note seems to have. It only serves a warning: offsets must never rest on a guess."""
    if "\\" in text:
        if text.lstrip().startswith("{\\rtf"):
            return Markup.RTF
        if "\\.br\\" in text or "\\X0" in text or ("\\n" in text and "\n" not in text.strip()):
            return Markup.ESCAPES
    if "<" in text and _HTML_SIGN.search(text):
        return Markup.HTML
    return Markup.ESCAPES if "_x000D_" in text else None


def _are_bare_lines(texts: list[str]) -> bool:
    """Whether rows are short, uneven and without space at their ends, unlike a text that was cut at a fixed length."""
    lengths = {len(text) for text in texts[:-1]}
    return len(lengths) > 1 and max(lengths) < 200 and all(text == text.strip() and "\n" not in text for text in texts)


def _read_file(source: Source) -> Iterator[RawNote | Sentence | BadNote]:
    layout, path = source.layout, source.path
    form = note_format(path, layout)
    if form in (NoteFormat.CSV, NoteFormat.TSV):
        return exports.delimited_notes(source)
    if form is NoteFormat.PARQUET:
        return exports.parquet_notes(source)
    if form is NoteFormat.XLSX:
        from conch_tools.formats.xlsx import worksheets

        return exports.table_notes(source, worksheets(source))
    if form is NoteFormat.BIO:
        return _bio_notes(source)
    opening, pieces = _peek(read_text(path, layout.encoding, checked=False))
    # JSONL starts with a brace and a quote. Notes can start with a brace alone: `{Template} ...`.
    is_json = ending(path) != ".txt" and "".join(opening.split()).startswith('{"')
    if form in (NoteFormat.JSONL, NoteFormat.FHIR) or (form is None and is_json):
        from conch_tools.formats.json_notes import json_notes

        return json_notes(source, pieces)
    if layout.keep or layout.id_field or layout.text_field or layout.line_field:
        raise InputError(f"{source.name}: read as plain text, which has no columns; name its format with --from")
    if form is None:
        _check_plain_text(opening, source)
    markup = layout.markup or (None if layout.format else _MARKUPS.get(ending(path)))
    return _text_notes(source, only_text(pieces, source.name, layout.encoding), markup)


def _peek(pieces: Iterator[str]) -> tuple[str, Iterator[str]]:
    """A text's opening, with at least two characters that are not space, and all its pieces."""
    seen, opening = [], ""
    for piece in pieces:
        seen.append(piece)
        opening = opening.strip() + piece[:4096]
        if len(opening.strip()) > 1 or len(seen) > 4096:
            break
    return opening, chain(seen, pieces)


def _check_plain_text(opening: str, source: Source) -> None:
    """Refuse a message format, and warn of a table or JSON: as one note, its patients would run together."""
    for name, sign in _MESSAGES.items():
        if sign.search(opening):
            raise InputError(f"{source.name}: {name}, which we do not read; export the notes as a table or as FHIR")
    if start := _JSON_START.match(opening):
        remedy = "pass it through jq -c '.[]', and give --from jsonl" if start[1] else "give --from jsonl"
        source.repairs.add(f"read as one note a file that looks like JSON; {remedy}", source.name)
    for line in opening.lower().splitlines()[:MAX_TITLE_LINES]:
        if "text" in line or "note" in line:
            columns = set(map(column_name, guessed_cells(line)))
            is_header = not columns.isdisjoint(ID_COLUMNS) or any(own.endswith("_id") for own in columns)
            if is_header and not columns.isdisjoint(TEXT_COLUMNS):
                kind = "read as one note a file that looks like a table; give --from csv, or else --from text"
                source.repairs.add(kind, source.name)
                return


def _text_notes(source: Source, pieces: Iterable[str], markup: Markup | None) -> Iterator[RawNote]:
    """A file as a note, in pieces; or whole, if it has markup. On stdin, NOTE_SEPARATOR starts another."""
    doc, count, held, name = source.id, 1, "", source.name
    for piece in pieces:
        if held and not markup:
            yield RawNote({"id": doc, "text": held, "continued": True}, name)
            held = ""
        if not piece:
            yield PAUSE
        *finished, rest = piece.split(NOTE_SEPARATOR) if source.path == STDIN else [piece]
        for text in finished:
            yield RawNote({"id": doc, "text": held + text}, name, markup)
            count += 1
            doc, held = f"{source.id}:{count}", ""
        held += rest
        if markup and len(held) > MAX_MARKUP_CHARACTERS:
            break  # and it is refused
    yield RawNote({"id": doc, "text": held}, name, markup)


def _bio_notes(source: Source) -> Iterator[RawNote]:
    from conch_tools.formats.bio import bio_texts

    for count, (doc, text) in enumerate(bio_texts(read_lines(source.path, source.layout.encoding), source.name), 1):
        yield RawNote({"id": doc or (source.id if count == 1 else f"{source.id}:{count}"), "text": text}, source.name)
