"""A span as the look-up reads it: its words, spelt out, and the longest name that holds its head."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from conch_tools.index.compose import decode_vectors, encode_vectors, focus
from conch_tools.index.vectors.words import WordVectors
from conch_tools.linking.exact import Term, TermFinder
from conch_tools.linking.joins import is_one_mention
from conch_tools.linking.phrases import Phrase, read_phrase
from conch_tools.linking.requests import Request
from conch_tools.schema import Span
from conch_tools.text.casing import is_shouted


class Key(NamedTuple):
    """All that a look-up depends on."""

    text: str
    head: str | None
    vector: str | None  # if the span has none, it is composed when a search needs it
    joint: int
    expansions: tuple[str, ...] = ()
    shorthand: bool = False  # the expansions are only the usual ones, not the note's own or the site's
    shouted: bool = False


class Query(NamedTuple):
    """A phrase, and the result of its exact look-up."""

    phrase: Phrase
    shouted: bool
    term: Term | None  # the longest that holds the head

    @property
    def is_exact(self) -> bool:
        return self.term is not None and self.term.fills(self.phrase)


def key_of(span: Span, joint: int = 0) -> Key:
    text = span["text"]
    expansions = tuple(span.get("senses") or [span["expansion"]]) if "expansion" in span else ()
    shouted = text.isupper() and is_shouted(span.get("sentence", ""))
    return Key(text, span.get("head"), span.get("vector"), joint, expansions, "shorthand" in span, shouted)


def read_query(key: Key, terms: TermFinder, english: bool, sense: int = 0) -> Query | None:
    """The phrase as spelt out, unless a site has overridden it, or only its common shorthand is a name."""
    spelt = query_as(key, key.expansions[sense], terms, english) if key.expansions else None
    if spelt and spelt.term and len(key.expansions) == 1 and not terms.has_overrides:
        return spelt
    literal = query_as(key, None, terms, english)
    if not spelt or (literal and literal.term and literal.term.overridden):
        return literal
    if key.shorthand and literal and literal.term:
        is_a_name = literal.is_exact and len(literal.phrase.words) > 1  # MS Contin
        return literal if (is_a_name if len(key.expansions) > 1 else not spelt.term) else spelt
    return spelt


def query_as(key: Key, expansion: str | None, terms: TermFinder, english: bool) -> Query | None:
    phrase = read_phrase(key.text, expansion, key.head, english)
    if phrase is None or (key.joint and not is_one_mention(phrase, key.joint, key.shouted, terms)):
        return None
    return Query(phrase, key.shouted, terms.around_head(phrase, key.shouted))


def composed(keys: Sequence[Key], vectors: WordVectors) -> list[str]:
    """What conch-compose gives each phrase by default."""
    return encode_vectors(focus([key.expansions[0] if key.expansions else key.text for key in keys], vectors))


def unusual_vectors(keys: Collection[Key], vectors: WordVectors) -> dict[Key, str]:
    """The vectors that records came with, but for those that are just the mean of their words."""
    some = [key for key in keys if key.vector is not None]
    usual = composed(some, vectors) if some else []
    return {key: str(key.vector) for key, own in zip(some, usual, strict=True) if key.vector != own}


def request_for(phrase: Phrase, shouted: bool, label: str | None, vector: str | None, vectors: WordVectors) -> Request:
    return Request(phrase, shouted, label, None if vector is None else decode_vectors([vector], vectors.dimensions)[0])
