"""Annotated notes, whatever format they were read from."""

from collections.abc import Iterable
from typing import NamedTuple

from conch_tools.errors import doc_name
from conch_tools.reporting import Repairs
from conch_tools.schema import Attribute, Span
from conch_tools.text.overlaps import best_apart

UNTYPED = ""  # the label of a bare B or I tag


class Extent(NamedTuple):
    """Where an attribute lies."""

    start: int
    end: int
    kind: str


class Mention(NamedTuple):
    start: int
    end: int
    label: str
    cuis: tuple[str, ...] = ()
    assertion: str | None = None
    attributes: tuple[Extent, ...] = ()


class GoldNote(NamedTuple):
    id: str | None
    text: str
    mentions: list[Mention]  # by start, then end
    verbatim: bool = True  # False if rebuilt from tokens: a space between tokens, a newline between sentences


def extents(span: Span) -> tuple[Extent, ...]:
    return tuple(Extent(own["start"], own["end"], own["kind"]) for own in span.get("attributes") or ())


def attributes_of(mention: Mention, text: str) -> list[Attribute]:
    """As a span record has them."""
    return [Attribute(kind=kind, start=start, end=end, text=text[start:end]) for start, end, kind in mention.attributes]


def trimmed(mention: Mention, text: str) -> Mention:
    """The mention without the space at its edges, which no tokenisation keeps."""
    covered = text[mention.start : mention.end].replace("\ufeff", " ")
    start = mention.start + len(covered) - len(covered.lstrip())
    return mention._replace(start=start, end=start + len(covered.strip()))


def distinct(mentions: Iterable[Mention]) -> list[Mention]:
    """One mention for each span and label, in order, with the concepts and attributes of all its copies."""
    kept: dict[tuple[int, int, str], Mention] = {}
    for mention in mentions:
        key = mention.start, mention.end, mention.label
        if first := kept.get(key):
            cuis, attributes = dict.fromkeys(first.cuis + mention.cuis), {*first.attributes, *mention.attributes}
            mention = first._replace(cuis=tuple(cuis), attributes=tuple(sorted(attributes)))
        kept[key] = mention
    return [kept[key] for key in sorted(kept)]


def apart(note: GoldNote, repairs: Repairs) -> list[Mention]:
    """Drop overlapping mentions, keeping the longer ones, for a format such as BIO that cannot hold them."""
    kept = [note.mentions[n] for n in best_apart([mention[:2] for mention in note.mentions])]
    repairs.add("left out a mention that overlaps another", doc_name(note.id), len(note.mentions) - len(kept))
    return kept


def standoff_note(name: str, text: str, mentions: Iterable[Mention], where: str, repairs: Repairs) -> GoldNote:
    """Make a note from standoff annotations: trim the mentions, and drop those that are empty or repeated."""
    given = [trimmed(mention, text) for mention in mentions]
    filled = [mention for mention in given if mention.start < mention.end]
    kept = distinct(filled)
    repairs.add("left out a mention that covers no text", where, len(given) - len(filled))
    repairs.add("left out a duplicate mention", where, len(filled) - len(kept))
    return GoldNote(name, text, kept)
