"""Mentions as rows of NOTE_NLP, in version 5.4 of the OMOP Common Data Model."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache

from conch_tools import __version__
from conch_tools.errors import InputError
from conch_tools.formats.athena import UNMAPPED, Athena
from conch_tools.formats.columns import plain_cells
from conch_tools.reporting import warn
from conch_tools.schema import TREATMENT, Span, role_of

MAX_INTEGER = 2**31 - 1
SNIPPET_CHARACTERS = 250
MODIFIER_CHARACTERS = 2000

# Each column, with the length of its varchar if it is one.
COLUMNS = {
    "note_nlp_id": None,
    "note_id": None,
    "section_concept_id": None,
    "snippet": SNIPPET_CHARACTERS,
    "offset": 50,
    "lexical_variant": 250,
    "note_nlp_concept_id": None,
    "note_nlp_source_concept_id": None,
    "nlp_system": 250,
    "nlp_date": None,
    "nlp_datetime": None,
    "term_exists": 1,
    "term_temporal": 50,
    "term_modifiers": MODIFIER_CHARACTERS,
}
_MODIFIERS = ("label", "assertion", "status", "section", "cui", "score")


def note_nlp_rows(spans: Iterable[Span], athena: Athena | None, first_id: int, day: date) -> Iterator[list[object]]:
    """The header, and then a row for each mention, or for each standard concept if it maps to several."""
    yield list(COLUMNS)
    mapped = lru_cache(maxsize=100_000)(athena.mapping if athena else lambda *_: UNMAPPED)
    counts, row_id = Counter[str](), first_id
    for number, span in enumerate(spans, 1):
        codes = (*(span.get("codes") or ()), span.get("cui") or "")
        source, standard = mapped(span.get("code"), codes, role_of(span) in (TREATMENT, None))
        note_id, exists = _note_id(span, number), _term_exists(span)
        modifiers, whole = _modifiers(span)
        for concept in standard:
            system = f"conch-tools {__version__}" + (f", index {span['index']}" if "index" in span else "")
            row = [row_id, note_id, None, _snippet(span), span["start"], span["text"], concept, source, system]
            row += [day.isoformat(), None, exists, _temporal(span), modifiers]
            counts["rows without a standard concept, which have the id 0"] += bool(athena) and not concept
            counts["rows with an id past a 32-bit integer, which need a bigint"] += max(row_id, note_id) > MAX_INTEGER
            counts["rows without term_exists, which needs conch-assert"] += exists is None
            counts["rows whose lexical_variant was cut"] += len(span["text"]) > (COLUMNS["lexical_variant"] or 0)
            counts["rows whose term_modifiers had no room for every attribute"] += not whole
            yield [_fitted(cell, length) for cell, length in zip(row, COLUMNS.values(), strict=True)]
            row_id += 1
    for kind, count in counts.items():
        if count:
            warn(f"{kind}: {count:,} of {row_id - first_id:,}")


def _fitted(cell: object, length: int | None) -> object:
    """Cut text to its column's length, without the NULs and line breaks that a database's loader may refuse."""
    return " ".join(cell.replace("\0", " ").split())[:length] if isinstance(cell, str) else cell


def _note_id(span: Span, number: int) -> int:
    if not (span["doc"].isascii() and span["doc"].isdecimal() and len(span["doc"]) < 20):
        raise InputError(
            f"record {number}: OMOP's note_id is a whole number; take it from the NOTE table, with --id-field"
        )
    return int(span["doc"])


def _term_exists(span: Span) -> str | None:
    """Y if the patient has or had it. i2b2's `conditional`, as in pain on exertion, is such a case."""
    if not span.get("assertion"):
        return None
    is_had = span["assertion"] in ("present", "conditional") and span.get("status") not in ("allergy", "avoid")
    return "Y" if is_had else "N"


def _temporal(span: Span) -> str | None:
    if "historical" not in span:
        return None
    return "past" if span["historical"] or span.get("status") == "stopped" else "present"


def _modifiers(span: Span) -> tuple[str, bool]:
    """`key=value;...`, and whether all fits. An attribute is never cut, which could change its number."""
    parts = [f"{field}={value}" for field in _MODIFIERS if (value := span.get(field)) is not None]
    for attribute in span.get("attributes") or ():
        cells = plain_cells(attribute) | ({"result_earlier": True} if attribute.get("earlier") else {})
        own = [f"{key}={'true' if value is True else value}".replace(";", ",") for key, value in cells.items()]
        if len(";".join(parts + own)) > MODIFIER_CHARACTERS:
            return ";".join(parts), False
        parts += own
    return ";".join(parts), True


def _snippet(span: Span) -> str | None:
    """The sentence, or as much of it as fits around the mention."""
    if "sentence" not in span or "sentence_start" not in span:
        return None
    sentence, middle = span["sentence"], (span["start"] + span["end"]) // 2 - span["sentence_start"]
    first = max(min(middle - SNIPPET_CHARACTERS // 2, len(sentence) - SNIPPET_CHARACTERS), 0)
    return sentence[first : first + SNIPPET_CHARACTERS]
