"""Exact look-up of the terms inside a phrase."""

from functools import cache, cached_property
from typing import NamedTuple

from conch_tools import data
from conch_tools.index.file import Index, Name
from conch_tools.index.names import is_acronym, name_key
from conch_tools.linking.overrides import Overrides
from conch_tools.linking.phrases import Phrase
from conch_tools.linking.roles import Roles
from conch_tools.schema import ENGLISH, PROBLEM, SOCIAL
from conch_tools.storage.caches import memoized
from conch_tools.text.casing import can_stand_for
from conch_tools.text.phrases import DETERMINERS
from conch_tools.text.words import words

_NO_NAMES: tuple[list[Name], bool, bool] = [], False, False


class Term(NamedTuple):
    start: int  # positions of words
    end: int
    names: list[Name]  # one for each concept, the likeliest first
    overridden: bool

    @property
    def label(self) -> str | None:
        return self.names[0].concept.label

    def fills(self, phrase: Phrase) -> bool:
        """Whether it leaves nothing for a search to add."""
        return self.overridden or (self.start <= phrase.core and self.end == len(phrase.words))


def likelihood(name: Name) -> tuple[bool, bool, int, int]:
    """Sorts the concepts that share a name, when context says nothing."""
    return name.concept.label is None, not name.preferred, -name.synonyms, name.concept.number


@cache
def _misleading() -> dict[str, set[str]]:
    rows = data.rows("misleading-names.tsv")
    return {concept.lower(): {_bag(name) for name in names.split("|")} for concept, names in rows}


def _bag(name: str) -> str:
    return name_key(sorted(words(name)), ENGLISH)


def may_mislead(concept_name: str) -> bool:
    return concept_name.lower() in _misleading()


def misleads(name: Name) -> bool:
    """MeSH files `Kidney Scarring` under Glomerulonephritis, but a note means no such thing by it."""
    names = _misleading().get(name.concept.name.lower())
    return names is not None and _bag(name.text) in names


class TermFinder:
    def __init__(self, index: Index, overrides: Overrides) -> None:
        self._index, self._overrides = index, overrides
        self.has_overrides = bool(overrides)
        self.roles = Roles(index)
        self._english = index.language == ENGLISH
        inputs = index.settings["inputs"]
        self._tables = {own["name"].split(".")[0].upper() for own in inputs if own["format"] == "table"}
        self._may_be_name, self._found = index.keys.may_have, memoized(self._look_up)

    def at(self, phrase: Phrase, start: int, end: int, shouted: bool) -> Term | None:
        """The term that is exactly these words, but for the determiners after a preposition."""
        key, names = " ".join(phrase.keys[start:end]), None
        if self._may_be_name(key) or key in self._overrides:
            names, overridden, cased = self._found(chosen := phrase.words[start:end])
        if not names:
            if end - start < 4 or not end - 1 > (after := phrase.unit_end + 1) > start + 1:
                return None
            if phrase.words[after] not in DETERMINERS:
                return None
            chosen = phrase.words[start:after] + phrase.words[after + 1 : end]
            names, overridden, cased = self._found(chosen)
        if cased:
            written = "".join(phrase.written[start:end])
            names = [name for name in names if self._fits_case(written, name.text, shouted)]
            if not names and overridden:
                names, overridden = self._indexed(chosen), False
                names = [name for name in names if self._fits_case(written, name.text, shouted)]
        return Term(start, end, names, overridden) if names else None

    def around_head(self, phrase: Phrase, shouted: bool) -> Term | None:
        """The longest term that holds the head."""
        return self.across(phrase, phrase.head + 1, phrase.head + 1, shouted)

    def across(self, phrase: Phrase, starts_before: int, least_end: int, shouted: bool) -> Term | None:
        """The longest term that starts before one position and reaches another."""
        ends = range(len(phrase.words), least_end - 1, -1)
        for start in range(starts_before):
            for end in ends:
                if term := self.at(phrase, start, end, shouted):
                    return term
        return None

    def ending_at(self, phrase: Phrase, first: int, end: int, shouted: bool) -> Term | None:
        """The longest term that ends here."""
        for start in range(first, end):
            if term := self.at(phrase, start, end, shouted):
                return term
        return None

    def before(self, phrase: Phrase, end: int, shouted: bool) -> list[Term]:
        """The terms among the words before `end`, right to left, each as long as it can be."""
        terms = []
        while end > phrase.core:
            term = self.ending_at(phrase, phrase.core, end, shouted)
            end = term.start if term else end - 1
            terms += [term] if term else []
        return terms

    def _look_up(self, chosen: tuple[str, ...]) -> tuple[list[Name], bool, bool]:
        """The names that some words stand for, whether an override says so, and whether letter case matters."""
        overridden = self._overrides.get(name_key(chosen, self._index.language)) if self._overrides else None
        names = overridden or self._indexed(chosen)
        return (names, bool(overridden), any(is_acronym(name.text) for name in names)) if names else _NO_NAMES

    def _indexed(self, chosen: tuple[str, ...]) -> list[Name]:
        names = [name for name in self._index.named(chosen) if not misleads(name)]
        if len(names) < 2:
            return names
        # A name spelt the same outranks one that differs by a plural: `glasses` are not glass.
        same = [name for name in names if tuple(words(name.text)) == chosen]
        preferred = {name.concept.number for name in names if name.preferred}
        best: dict[int, Name] = {}
        for name in self._without_rivals(same or names):
            best.setdefault(name.concept.number, name._replace(preferred=name.concept.number in preferred))
        return sorted(best.values(), key=likelihood)

    @cached_property
    def _site_names(self) -> set[str]:
        return set(self._index.site_names())

    def _without_rivals(self, names: list[Name]) -> list[Name]:
        """A site's term displaces a terminology's of the same kind. Its drug `potassium` leaves the test alone."""
        own = [n for n in names if not self._tables.isdisjoint(n.concept.sources) and n.text in self._site_names]
        taken = set(map(self._kind, own))
        return [name for name in names if name in own or self._kind(name) not in taken] if own else names

    def _kind(self, name: Name) -> tuple[str | None, bool]:
        """A habit is a finding, which a site's table makes a problem. An acronym matches in other cases than a word."""
        role = self.roles.role(name.concept.label)
        return PROBLEM if role == SOCIAL else role, is_acronym(name.text)

    def _fits_case(self, written: str, name: str, shouted: bool) -> bool:
        if not is_acronym(name):
            return True
        if len(written) < len(name) and name.isupper():  # AIDS is no plural of AID
            return False
        if len(written) > len(name):
            written = written[:-1] if written[:-1].isupper() else ""  # a plural: UTIs
        if not self._english and len(name) < 5:
            return written == name
        return bool(written) and can_stand_for(written, name, shouted)
