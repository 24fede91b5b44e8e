"""The link stage: spans to mentions, each with a label and, if one fits, a concept and a code."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.index.compose import compose
from conch_tools.index.file import Index
from conch_tools.index.vectors.models import Composition, Method
from conch_tools.linking.coding.coder import Code, Coder
from conch_tools.linking.coding.context import words_beside
from conch_tools.linking.exact import TermFinder
from conch_tools.linking.fields import candidates_of, link_fields, narrow, term_of, write_fields
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.labelled import LabelledRoute
from conch_tools.linking.links import Link, one_per_concept
from conch_tools.linking.mention import Match, Mention, extent, is_finders, is_labelled
from conch_tools.linking.overrides import NO_CONCEPT, read_overrides
from conch_tools.linking.rank import Ranker, Request
from conch_tools.linking.roles import Roles
from conch_tools.linking.settings import Boundary, LinkSettings
from conch_tools.linking.site_terms import SiteTerms
from conch_tools.linking.tulkens import TopCosine
from conch_tools.mentions.fallback import candidates_instead
from conch_tools.reporting import warn
from conch_tools.schema import ENGLISH, PAUSE, PROBLEM, SPAN_FIELDS, Span, role_of
from conch_tools.storage.matrices import Array
from conch_tools.text.batch import Spans, Tokenizer
from conch_tools.text.casing import is_shouted
from conch_tools.text.records import Mentions, add_neighbours, rebuild
from conch_tools.text.words import words as words_of

if TYPE_CHECKING:
    from conch_tools.linking.candidates import CandidateRoute

NEEDED_FIELDS = SPAN_FIELDS | dict.fromkeys(["vector", "space"], "pass the spans through conch-compose first")
CACHED_MATCHES = 30_000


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


class Linker:
    """Everything that the stage loads."""

    def __init__(self, index: Index, settings: LinkSettings) -> None:
        self.index, self.settings, self._roles = index, settings, Roles(index)
        self.takes_finder = self._roles.suit_finder and not settings.labeller
        self._wanted = ConceptFilter(index, settings)
        self._top_cosine = TopCosine(index, settings, self._wanted) if index.method is Method.PAPER else None
        overrides = read_overrides(settings.overrides, index) if settings.overrides else {}
        self._terms = TermFinder(index, overrides)
        own_names = chain(index.site_names(), (name.text for names in overrides.values() for name in names))
        self._site_terms = SiteTerms(() if self._top_cosine else own_names, self._terms, index.language)
        allows = self._wanted.allows if self._wanted.restricts_concepts else None
        self._ranker = Ranker(index, self._terms, allows, settings.exhaustive)
        keep_all = self._wanted if settings.keep_all else None
        self._labelled = LabelledRoute(index, self._terms, self._ranker, self._site_terms.names, keep_all)
        if settings.labeller:
            _ = self._candidates  # a wrong file is refused before any input is read
        self._ready: dict[tuple[object, ...], _Ready] = {}
        self._checks_composition = not self._top_cosine
        self._coder = Coder(index, settings.code_systems)

    @cached_property
    def _candidates(self) -> "CandidateRoute":
        from conch_tools.linking.candidates import CandidateRoute

        return CandidateRoute(self.index, self._terms, self.settings)

    def check_or_recompose(self, span: Span) -> None:
        """Refuse a vector from another space. One from the earlier bundled vectors is composed anew."""
        index, (space, _, how) = self.index, span["space"].partition("/")
        if space == index.vectors.fingerprint:
            return
        has_bundled = (index.settings["vectors_file"], index.method) == ("bundled", Method.NAMES)
        if space != data.RELEASE_1_VECTORS or not has_bundled or how not in list(Composition):
            raise InputError(
                f"the vector is from another space than those of {index.path}; "
                "give conch-compose and conch-link the same index, or set CONCH_INDEX"
            )
        if how != Composition.FOCUS and "left" in span and "right" in span:
            next(compose([span], index.vectors, Composition(how)))
        else:
            del span["vector"]  # it is composed when a search needs it

    def link(self, found: Mentions) -> Mentions:
        spans = [
            Mention(n, record) for n, record in zip(found.spans.sentence.tolist(), found.records, strict=True) if record
        ]
        removed = np.flatnonzero([record is None for record in found.records])
        if self._checks_composition and spans:
            self._checks_composition = False
            if spans[0].record.get("space", "").endswith((Composition.CONTEXT, Composition.FULL)):
                warn("context in a vector only steers the search for inexact names; it is meant for --method paper")
        if self._top_cosine:
            written = self._by_top_cosine(self._top_cosine, spans)
        else:
            mentions = self._select(spans)
            if self._site_terms.names and not self.settings.keep_all:
                closed = {n for n, own, _ in spans if "gold_label" in own or (is_labelled(own) and not is_finders(own))}
                mentions = self._site_terms.add(found.batch, mentions, closed, found.spans.where(removed))
            written = self._write(mentions)
        return _as_mentions(found, list(written), removed)

    def _select(self, spans: Sequence[Mention]) -> list[Mention]:
        """Look the spans up, and choose the mentions and their concepts."""
        labelled = [span for span in spans if is_labelled(span.record)]
        self._rename(labelled)
        mentions = self._labelled.match(labelled)
        if len(labelled) < len(spans):
            candidates = [span for span in spans if not is_labelled(span.record)]
            if self.settings.keep_all:
                mentions += self._candidates.nearest_to_each(candidates, self._ranker, self._wanted)
            else:
                mentions += self._candidates.select(candidates)
            mentions.sort(key=lambda mention: (mention.sentence, mention.record["start"]))
        return mentions

    def _rename(self, spans: Sequence[Mention]) -> None:
        """Give the finder's labels the names that the index has for them."""
        if not self.index.settings["default_labels"]:
            for _, record, _ in spans:
                if is_finders(record) and (label := record.get("label")):
                    record["label"] = self._roles.label(label)

    def _by_top_cosine(self, method: TopCosine, spans: Sequence[Mention]) -> Iterator["_Written"]:
        sentences = {id(span.record): span.sentence for span in spans}
        for record in method.mentions([span.record for span in spans], [span.sentence for span in spans]):
            record.update(self._signature(record["label"]))  # type: ignore[typeddict-item]
            yield sentences[id(record)], record["start"], record["end"], role_of(record), record

    def _write(self, mentions: Sequence[Mention]) -> Iterator["_Written"]:
        """Fill in the records that the filters keep. The others stay, without a record, as neighbours."""
        if len(self._ready) > CACHED_MATCHES:
            self._ready.clear()
        role_for = self._roles.role
        keys = [
            (id(match), is_finders(record), words_beside(record, role_for(match.label)))
            if match
            else (record["text"], record.get("label"), is_labelled(record), words_beside(record, role_of(record)))
            for _, record, match in mentions
        ]
        new = {key: mention for key, mention in zip(keys, mentions, strict=True) if key not in self._ready}
        self._ready.update(zip(new, map(self._prepare, new.values(), self._runners_up(new.values())), strict=True))
        top, by_term = self.settings.top, self.settings.boundary is Boundary.TERM
        for (sentence, record, _), ready in zip(mentions, map(self._ready.__getitem__, keys), strict=True):
            match, role, fields, start, end, term_start, term_end = ready
            start, end, at = record["start"] + start, record["end"] + end, record["end"]
            if fields:
                write_fields(record, fields, at + term_start, at + term_end)
                if top:
                    record["candidates"] = [candidate.copy() for candidate in fields["candidates"]]
                first, last = (at + term_start, at + term_end) if by_term else (start, end)
                if match and last - first != at - record["start"]:
                    narrow(record, match, first, last)
            yield sentence, start, end, role, record if fields else None

    def _runners_up(self, mentions: Collection[Mention]) -> Iterator[Sequence[Link]]:
        """For --top, each mention's nearest concepts."""
        if not self.settings.top:
            return repeat(())
        requests = [
            Request(match.phrase, record["text"].isupper() and is_shouted(record.get("sentence", "")), match.label)
            for _, record, match in mentions
            if match
        ]
        found = iter(self._ranker.nearest(requests, self.settings.top))
        return (next(found) if mention.match else () for mention in mentions)

    def _prepare(self, mention: Mention, runners_up: Sequence[Link]) -> _Ready:
        (_, record, match), settings = mention, self.settings
        label, links = self._allowed(record, match)
        best = links[0] if links and links[0].score >= settings.min_score else None
        role, fields = self._roles.role(label), None
        if (label or settings.keep_all) and self._wanted.keeps(label, best.name.concept if best else None):
            fields = link_fields(label, best, self._code_of(record, match, role, best))
            if match and match.expansion:
                fields["expansion"] = match.expansion
            if settings.top:
                listed = [link for link in one_per_concept([*links, *runners_up]) if link.score >= settings.min_score]
                fields["candidates"] = candidates_of(listed[: settings.top])
            fields |= self._signature(label)
        (start, end), at = extent(record, match), record["end"]
        first, last = term_of(record, match, links[0] if links else None)
        return _Ready(match, role and role.lower(), fields, start - record["start"], end - at, first - at, last - at)

    def _allowed(self, record: Span, match: Match | None) -> tuple[str | None, Sequence[Link]]:
        """The label and the links that are left after --types, --sources and an override to none."""
        if match is None:
            return record.get("label") if is_labelled(record) else None, ()
        if (
            is_finders(record)
            and match.links
            and match.links[0].name.concept is NO_CONCEPT
            and not self.settings.keep_all
        ):
            return None, ()
        links = [
            link
            for link in match.links
            if link.name.concept is not NO_CONCEPT and self._wanted.allows(link.name.concept)
        ]
        changed = links and links[0] is not match.links[0] and not is_labelled(record)
        return links[0].label if changed else match.label, links

    def _code_of(self, record: Span, match: Match | None, role: str | None, link: Link | None) -> Code | None:
        overridden = link and link.match == "override"
        if match is None:
            words = tuple(words_of(record["text"]))
        elif link and overridden:  # the site has said what these words mean
            own = match.phrase.words
            words = (*own[match.first : link.first], *words_of(link.name.concept.name), *own[link.end : match.end])
        else:
            words = match.phrase.words[match.first : match.end]
        words += (beside := words_beside(record, role))
        code = self._coder.code(words, role, link.name.concept if link else None, link.score if link else 0)
        if code is None and match and match.phrase.expanded and role != PROBLEM and not overridden:
            # the XR of `Effexor XR` is no x-ray
            return self._coder.code((*words_of(record["text"]), *beside), role, None, 0)
        return code

    def _signature(self, label: str | None) -> dict[str, str]:
        role, language = self._roles.role(label), self.index.language
        fields = {"role": role} if role and role != label else {}
        fields["index"] = self.index.fingerprint
        return fields if language == ENGLISH else fields | {"language": language}


_Written = tuple[int, int, int, str | None, Span | None]  # sentence, start and end in the note, role, and record


def _as_mentions(found: Mentions, written: list[_Written], removed: Array) -> Mentions:
    batch, spans, shifts = found.batch, found.spans, found.batch.shifts.tolist()
    rows = [(start - shifts[n], end - shifts[n], role, record) for n, start, end, role, record in written]
    if len(removed):
        rows += [(spans.start[n], spans.end[n], spans.labels[n], None) for n in removed]
    rows.sort(key=lambda row: row[0])
    starts, ends, roles, records = zip(*rows, strict=True) if rows else ((), (), (), ())
    return Mentions(batch, Spans.of_offsets(batch, starts, ends)._replace(labels=roles), records)


def link(records: Iterable[Span], linker: Linker) -> Iterator[Span]:
    """The stage over a stream of records, as conch-link runs it."""
    if not linker.takes_finder:
        records = candidates_instead(records, linker.index)
    for found in rebuild(records, Tokenizer(), wait=True):
        mentions = linker.link(found)
        add_neighbours(mentions)
        yield from mentions.written()
        if found.batch.paused:
            yield PAUSE
