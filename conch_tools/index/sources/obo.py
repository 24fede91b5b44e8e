"""Read the terms of an ontology in OBO flat-file format, version 1.2 or 1.4."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

_SCOPES = ("EXACT", "BROAD", "NARROW", "RELATED")
_SYNONYM_TAGS = {"synonym": "RELATED"} | {f"{scope.lower()}_synonym": scope for scope in _SCOPES}
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}

_INEXACT = re.compile(r"(?i)MONDO:|related|narrow|broad|close|su(?:b|per)class")
_HEADER = re.compile(r"\[(\w+)\]\s*(?:!.*)?")
_TAGGED = re.compile(r"([^\s:]+)\s*:\s*(.*)", re.DOTALL)
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"([^\[{!]*)')
# Braces without `name=` stay in the value, since chemical names have them unescaped.
_UNQUOTED = re.compile(r'((?:[^!\\]|\\.?)*?)(?:\{\s*[^\s={}]+\s*=(?:"(?:[^"\\]|\\.)*"|[^"{}])*\}\s*)?(?:!|$)')


@dataclass(frozen=True)
class Synonym:
    name: str
    scope: str
    """EXACT, BROAD, NARROW or RELATED."""
    type: str | None = None
    """One of the ontology's own `synonymtypedef`s, such as `layperson`."""


@dataclass
class Term:
    id: str
    name: str = ""
    """Empty in a stanza that only refers to a term of another ontology."""
    synonyms: list[Synonym] = field(default_factory=list)
    definition: str | None = None
    xrefs: list[str] = field(default_factory=list)
    """Without those that the file marks as merely related, broader or narrower."""
    is_a: list[str] = field(default_factory=list)
    obsolete: bool = False


def read_terms(lines: Iterable[str]) -> Iterator[Term]:
    """Yield each [Term] stanza, obsolete ones included. A malformed one raises a ValueError that names the line."""
    term: Term | None = None
    opened_at = 0
    for number, raw in enumerate(lines, 1):
        line = raw.removeprefix("\ufeff").strip()
        if line.startswith("["):
            if term:
                yield _identified(term, opened_at)
            header = _HEADER.fullmatch(line)
            if not header:
                raise ValueError(f"line {number}: expected a stanza header such as [Term]")
            term, opened_at = Term("") if header[1] == "Term" else None, number
        elif term and line and not line.startswith("!"):
            try:
                _read_clause(term, line)
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from None
    if term:
        yield _identified(term, opened_at)


def _identified(term: Term, opened_at: int) -> Term:
    if not term.id:
        raise ValueError(f"line {opened_at}: the [Term] stanza has no id")
    return term


def _read_clause(term: Term, line: str) -> None:
    clause = _TAGGED.fullmatch(line)
    if not clause:
        raise ValueError("expected 'tag: value'")
    tag, value = clause.groups()
    if tag == "id":
        if term.id:
            raise ValueError("a second id in one stanza")
        term.id = _identifier(value)
    elif tag == "name":
        term.name = _unquoted(value)
    elif tag == "def":
        term.definition, _ = _quoted(value)
    elif tag in _SYNONYM_TAGS:
        name, words = _quoted(value)
        scope = words.pop(0) if words and words[0] in _SCOPES else _SYNONYM_TAGS[tag]
        term.synonyms.append(Synonym(name, scope, words[0] if words else None))
    elif tag == "xref":
        reference = _identifier(value)
        if _is_equivalent(value):
            term.xrefs.append(reference)
    elif tag == "is_a":
        term.is_a.append(_identifier(value))
    elif tag == "is_obsolete":
        flag = _unquoted(value)
        if flag not in ("true", "false"):
            raise ValueError("is_obsolete must be true or false")
        term.obsolete = flag == "true"


def _is_equivalent(xref: str) -> bool:
    """Mondo says how each cross-reference relates, in a modifier such as {source="MONDO:relatedTo"}."""
    modifiers = xref.partition("{")[2].rpartition("}")[0]
    return "equivalentTo" in modifiers or not _INEXACT.search(modifiers)


def _quoted(value: str) -> tuple[str, list[str]]:
    """The quoted text, and the words between it and its references."""
    match = _QUOTED.match(value)
    if not match:
        raise ValueError("expected text between double quotes")
    return _unescape(match[1]), match[2].split()


def _unquoted(value: str) -> str:
    """The value without its trailing modifiers and comment."""
    match = _UNQUOTED.match(value)
    return _unescape((match[1] if match else value).strip())


def _identifier(value: str) -> str:
    """The id that opens the value; a cross-reference may go on with a quoted description."""
    identifier = _unquoted(re.split(r'(?:^|\s)"', value, maxsplit=1)[0])
    if not identifier:
        raise ValueError("expected an id")
    return identifier.split(" {")[0].rstrip()


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
