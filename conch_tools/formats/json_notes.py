"""Notes from JSON: an object a line, FHIR resources, or the sentences that conch-tokenize writes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, cast

from conch_tools.errors import InputError
from conch_tools.formats.exports import BadNote, RawNote, Source, bad_row, choose_columns, row_note
from conch_tools.formats.jsonl import check_fields, numbered_lines, parse_object
from conch_tools.formats.layout import NoteFormat
from conch_tools.schema import PAUSE, Sentence
from conch_tools.storage.streams import UNDECODED, not_text, undecoded_at
from conch_tools.storage.tables import column_name

_SENTENCE_FIELDS = dict.fromkeys(
    ["doc", "start", "end", "text", "nonspace_start", "section"], "give sentences as conch-tokenize writes them"
)


def json_notes(source: Source, pieces: Iterator[str]) -> Iterator[RawNote | Sentence | BadNote]:
    count, fields_seen, columns = 0, list[str](), None
    layout, name = source.layout, source.name
    for numbered in numbered_lines(_on_one_line(pieces), name):
        if not numbered:
            yield PAUSE
            continue
        count += 1
        row, line, where, fallback_id = (
            dict[str, Any](),
            numbered[1],
            f"{name}, line {numbered[0]}",
            f"{source.id}:{count}",
        )
        try:
            if undecoded_at(line) is not None:
                with suppress(InputError):
                    row = parse_object(re.sub(UNDECODED, "?", line))  # for its id
                raise InputError(not_text(layout.encoding))
            row = parse_object(line)
            if "tokens" in row and "doc" in row:
                yield _sentence(row)
            elif layout.format is NoteFormat.FHIR or ("resourceType" in row and not _has_text(row, source)):
                from conch_tools.formats.fhir.documents import fhir_notes

                yield from fhir_notes(row, source, fallback_id, where)
            else:
                if columns is None or list(row) != fields_seen:
                    columns, fields_seen = choose_columns(row, layout), list(row)
                if any(type(row.get(own or "")) in (float, list, dict) for own in (columns.id, *columns.kept.values())):
                    row = parse_object(line, as_typed=True)
                yield row_note(row, columns, fallback_id, where)
        except InputError as error:
            yield bad_row(row, layout, fallback_id, f"{where}: {error}")


def _has_text(row: dict[str, Any], source: Source) -> bool:
    """A flattened export may keep `resourceType` beside a column of text. FHIR's own `text` is an object."""
    return any(isinstance(value, str) and column_name(name) in source.text_columns for name, value in row.items())


def _on_one_line(pieces: Iterator[str]) -> Iterator[str]:
    """Put an indented JSON document, such as a FHIR Bundle, on one line. JSON lines pass unchanged."""
    seen, opening = [], ""
    for piece in pieces:
        seen.append(piece)
        opening = (opening + piece[:4096]).lstrip()
        if "\n" in opening or len(opening) >= 4096:
            break
    first, ended, _ = opening.partition("\n")
    if first.strip() == "{" or (ended and '"resourceType"' in first and first.rstrip().endswith((",", "["))):
        return (piece.replace("\n", "\t") for piece in chain(seen, pieces))
    return chain(seen, pieces)


def _sentence(fields: dict[str, Any]) -> Sentence:
    check_fields(fields, _SENTENCE_FIELDS)
    position = fields["start"]
    for token in fields["tokens"]:
        match token:
            case [int(start), int(end)] if position <= start < end <= fields["end"]:
                position = end
            case _:
                raise InputError('"tokens" must be [start, end] pairs, in order, inside the sentence')
    return cast("Sentence", fields)
