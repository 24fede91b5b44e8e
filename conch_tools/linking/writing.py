"""The last step of linking: the filters, the code, and the fields of each mention's record."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, repeat
from sys import intern
from typing import Any, NamedTuple

from conch_tools.index.file import Index
from conch_tools.linking.coding.coder import Code, Coder
from conch_tools.linking.coding.context import words_beside
from conch_tools.linking.coding.tables import Words
from conch_tools.linking.fields import candidates_of, link_fields, narrow, remove_spent, term_of
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.links import Link, one_per_concept
from conch_tools.linking.mention import Match, extent, is_finders, is_labelled
from conch_tools.linking.overrides import NO_CONCEPT
from conch_tools.linking.rank import Ranker
from conch_tools.linking.requests import Request
from conch_tools.linking.roles import Roles
from conch_tools.linking.settings import Boundary, LinkSettings
from conch_tools.schema import ENGLISH, PROBLEM, Span, role_of
from conch_tools.storage.caches import look_up_all
from conch_tools.text.casing import is_shouted
from conch_tools.text.words import words as words_of

CACHED_MATCHES = 50_000

Written = tuple[int, int, str | None, Span | None]  # start and end in the note, role, and record


class _Ready(NamedTuple):
    """What is written for a match, wherever it stands. `start` counts from the span's start, and the
    other offsets from its end, so that `a cough` and `cough` share one."""

    match: Match | None  # held, so that its id stays its own
    role: str | None
    fields: dict[str, Any] | None  # None if a filter takes the mention out
    start: int
    end: int
    term_start: int
    term_end: int


class Writer:
    def __init__(self, index: Index, settings: LinkSettings, wanted: ConceptFilter, ranker: Ranker) -> None:
        self._index, self._settings, self._wanted, self._ranker = index, settings, wanted, ranker
        self._coder, self._role = Coder(index, settings.code_systems), cache(Roles(index).role)
        self._drops_links = wanted.restricts_concepts or bool(settings.overrides)
        self._ready: dict[object, _Ready] = {}
        self.signature = cache(self._signature)

    def write(self, records: Sequence[Span], matches: Sequence[Match | None]) -> list[Written]:
        """Fill in the records that the filters keep. The others stay, without a record, as neighbours."""
        readies = self._look_up(records, matches)
        remove_spent(records)
        written: list[Written] = []
        by_term = self._settings.boundary is Boundary.TERM
        for record, (match, role, fields, start, end, term_start, term_end) in zip(records, readies, strict=True):
            first, last = record["start"], record["end"]
            if fields:
                record.update(fields)  # type: ignore[typeddict-item]
                record["term_start"], record["term_end"] = term = last + term_start, last + term_end
                if match and (start or end or by_term):
                    narrow(record, match, *(term if by_term else (first + start, last + end)))
            written.append((first + start, last + end, role, record if fields else None))
        return written

    def _look_up(self, records: Sequence[Span], matches: Sequence[Match | None]) -> list[_Ready]:
        if len(self._ready) > CACHED_MATCHES:
            self._ready.clear()
        role = self._role
        roles = [role(match.label) if match else role_of(own) for own, match in zip(records, matches, strict=True)]
        besides = list(map(words_beside, records, roles))
        keys: list[object] = [
            id(match) if match and not beside and not self._drops_links else _key(record, match, beside)
            for record, match, beside in zip(records, matches, besides, strict=True)
        ]

        def prepare(new: list[object]) -> Iterator[_Ready]:
            some = list(map(dict(zip(keys, count())).__getitem__, new))
            return self._prepare([records[n] for n in some], [matches[n] for n in some], [besides[n] for n in some])

        return look_up_all(self._ready, keys, prepare)

    def _prepare(self, records: list[Span], matches: list[Match | None], besides: list[Words]) -> Iterator[_Ready]:
        settings, wanted = self._settings, self._wanted
        labels, allowed = zip(*map(self._allowed, records, matches), strict=True)
        bests = [links[0] if links and links[0].score >= settings.min_score else None for links in allowed]
        roles = list(map(self._role, labels))
        codes, runners_up = self._codes(records, matches, besides, roles, bests), self._runners_up(records, matches)
        for record, match, label, role, links, best, code, others in zip(
            records, matches, labels, roles, allowed, bests, codes, runners_up, strict=False
        ):
            fields = None
            if (label or settings.keep_all) and (
                not wanted.drops_mentions or wanted.keeps(label, best and best.name.concept)
            ):
                fields = link_fields(label, best, code)
                if match and match.expansion:
                    fields["expansion"] = match.expansion
                if settings.top:
                    listed = [link for link in one_per_concept([*links, *others]) if link.score >= settings.min_score]
                    fields["candidates"] = candidates_of(listed[: settings.top])
                fields |= self.signature(label)
            (start, end), at = extent(record, match), record["end"]
            first, last = term_of(record, match, links[0] if links else None)
            yield _Ready(
                match, role and intern(role.lower()), fields, start - record["start"], end - at, first - at, last - at
            )

    def _allowed(self, record: Span, match: Match | None) -> tuple[str | None, Sequence[Link]]:
        """The label and the links that are left after --types, --sources and an override to none."""
        if match is None:
            return record.get("label") if is_labelled(record) else None, ()
        if not self._drops_links or not match.links:
            return match.label, match.links
        if is_finders(record) and match.links[0].name.concept is NO_CONCEPT and not self._settings.keep_all:
            return None, ()
        links = [
            link
            for link in match.links
            if link.name.concept is not NO_CONCEPT and self._wanted.allows(link.name.concept)
        ]
        changed = links and links[0] is not match.links[0] and not is_labelled(record)
        return links[0].label if changed else match.label, links

    def _codes(
        self,
        records: Sequence[Span],
        matches: Sequence[Match | None],
        besides: Sequence[Words],
        roles: Sequence[str | None],
        links: Sequence[Link | None],
    ) -> list[Code | None]:
        spelt = list(map(_words_to_code, records, matches, links, besides))
        concepts, scores = (
            [own.name.concept if own else None for own in links],
            [own.score if own else 0 for own in links],
        )
        codes = self._coder.codes(spelt, roles, concepts, scores)
        again = [  # the XR of `Effexor XR` is no x-ray
            n
            for n, (match, link) in enumerate(zip(matches, links, strict=True))
            if match and match.phrase.expanded and not codes[n] and roles[n] != PROBLEM
            if not (link and link.match == "override")
        ]
        spelt = [(*words_of(records[n]["text"]), *besides[n]) for n in again]
        as_written = self._coder.codes(spelt, [roles[n] for n in again], [None] * len(again), [0] * len(again))
        for n, code in zip(again, as_written, strict=True):
            codes[n] = code
        return codes

    def _runners_up(self, records: Sequence[Span], matches: Sequence[Match | None]) -> Iterator[Sequence[Link]]:
        """For --top, each mention's nearest concepts."""
        if not self._settings.top:
            return repeat(())
        requests = [
            Request(match.phrase, record["text"].isupper() and is_shouted(record.get("sentence", "")), match.label)
            for record, match in zip(records, matches, strict=True)
            if match
        ]
        found = iter(self._ranker.nearest(requests, self._settings.top))
        return (next(found) if match else () for match in matches)

    def _signature(self, label: str | None) -> dict[str, str]:
        role, language = self._role(label), self._index.language
        fields = {"role": role} if role and role != label else {}
        fields["index"] = self._index.fingerprint
        return fields if language == ENGLISH else fields | {"language": language}


def _key(record: Span, match: Match | None, beside: Words) -> tuple[object, ...]:
    """All that a _Ready depends on. For nearly every mention, that is its match alone."""
    if match:
        return id(match), is_finders(record), beside
    return record["text"], record.get("label"), is_labelled(record), beside


def _words_to_code(record: Span, match: Match | None, link: Link | None, beside: Words) -> Words:
    if match is None:
        return *words_of(record["text"]), *beside
    own = match.phrase.words
    if link and link.match == "override":  # the site has said what these words mean
        return *own[match.first : link.first], *words_of(link.name.concept.name), *own[link.end : match.end], *beside
    return own[match.first : match.end] + beside
