"""The link stage: spans to mentions, each with a label and, if one fits, a concept and a code."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from conch_tools.errors import InputError
from conch_tools.index.file import Index
from conch_tools.index.vectors.models import Method
from conch_tools.linking.candidates import nearest_to_each, select
from conch_tools.linking.coding.coder import Code, Coder
from conch_tools.linking.fields import narrow, term_of, write_candidates, write_link
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.labelled import match_labelled
from conch_tools.linking.labeller import open_labeller
from conch_tools.linking.links import Link, one_per_concept
from conch_tools.linking.lookup import LookUp, key_of
from conch_tools.linking.matches import Match
from conch_tools.linking.mention import Mention, extent, is_labelled
from conch_tools.linking.overrides import NO_CONCEPT, read_overrides
from conch_tools.linking.rank import nearest_matches
from conch_tools.linking.roles import Roles
from conch_tools.linking.settings import Boundary, LinkSettings
from conch_tools.linking.site_terms import SiteTerms, site_names
from conch_tools.linking.tulkens import TopCosine
from conch_tools.mentions.fallback import candidates_instead
from conch_tools.schema import ENGLISH, PAUSE, SPAN_FIELDS, Span, role_of
from conch_tools.storage.matrices import Array
from conch_tools.text.batch import Spans, Tokenizer
from conch_tools.text.records import Mentions, add_neighbours, rebuild

NEEDED_FIELDS = SPAN_FIELDS | dict.fromkeys(["vector", "space"], "pass the spans through conch-compose first")
CACHED_CODES = 100_000


class Linker:
    """Everything that the stage loads."""

    def __init__(self, index: Index, settings: LinkSettings) -> None:
        self.index, self.settings, self._roles = index, settings, Roles(index)
        self.takes_finder = self._roles.suit_finder and not settings.labeller
        self._wanted = ConceptFilter(index, settings)
        self._top_cosine = TopCosine(index, settings, self._wanted) if index.method is Method.PAPER else None
        self._labeller = open_labeller(settings.labeller, index)
        overrides = read_overrides(settings.overrides, index) if settings.overrides else {}
        self._look_up = LookUp(index, self._labeller, overrides, settings.exhaustive)
        own_names = chain(site_names(index), (name.text for names in overrides.values() for name in names))
        self._site_terms = SiteTerms(() if self._top_cosine else own_names, self._look_up.terms, index.language)
        self._coder = Coder(index, settings.code_systems)
        self._code = lru_cache(CACHED_CODES)(self._code_anew)

    def check(self, span: Span) -> None:
        if not span["space"].startswith(self.index.vectors.fingerprint):
            raise InputError(
                f"the vector is from another space than those of {self.index.path}; "
                "give conch-compose and conch-link the same index, or set CONCH_INDEX"
            )

    def link(self, found: Mentions) -> Mentions:
        spans = [
            Mention(n, record) for n, record in zip(found.spans.sentence.tolist(), found.records, strict=True) if record
        ]
        removed = np.flatnonzero([record is None for record in found.records])
        if self._top_cosine:
            written = self._by_top_cosine(self._top_cosine, spans)
        elif self.settings.keep_all:
            written = self._write(self._nearest(spans))
        else:
            closed = {
                n
                for n, record, _ in spans
                if "gold_label" in record or (is_labelled(record) and "finder" not in record)
            }
            mentions = self._site_terms.add(found.batch, self._select(spans), closed, found.spans.where(removed))
            written = self._write(mentions)
        return _as_mentions(found, list(written), removed)

    def _select(self, spans: Sequence[Mention]) -> list[Mention]:
        """Look the spans up, and choose the mentions and their concepts."""
        labelled = [span for span in spans if is_labelled(span.record)]
        self._rename(labelled)
        mentions = match_labelled(labelled, self._look_up, self.index, self._labeller)
        if candidates := [span for span in spans if not is_labelled(span.record)]:
            mentions += select(candidates, self._look_up, self.index, self._labeller)
            mentions.sort(key=lambda mention: (mention.sentence, mention.record["start"]))
        return mentions

    def _nearest(self, spans: Sequence[Mention]) -> list[Mention]:
        self._rename(spans)
        return [
            span._replace(match=span.match._replace(label=span.record.get("label")))
            if span.match and is_labelled(span.record)
            else span
            for span in nearest_to_each(spans, self._look_up, self.index, self._labeller, self._wanted)
        ]

    def _rename(self, spans: Sequence[Mention]) -> None:
        """Give the finder's labels the names that the index has for them."""
        if not self.index.settings["default_labels"]:
            for _, record, _ in spans:
                if "finder" in record and (label := record.get("label")):
                    record["label"] = self._roles.label(label)

    def _by_top_cosine(self, method: TopCosine, spans: Sequence[Mention]) -> Iterator["_Written"]:
        sentences = {id(span.record): span.sentence for span in spans}
        for record in method.mentions([span.record for span in spans], [span.sentence for span in spans]):
            self._sign(record)
            yield sentences[id(record)], record["start"], record["end"], role_of(record), record

    def _write(self, mentions: Sequence[Mention]) -> Iterator["_Written"]:
        """Fill in the records that the filters keep. The others stay, without a record, as neighbours."""
        settings, wanted = self.settings, self._wanted
        keys = list(dict.fromkeys(key_of(mention.record) for mention in mentions)) if settings.top else []
        nearest = nearest_matches(keys, self._look_up, self.index, wanted, settings.top)
        for sentence, record, match in mentions:
            start, end = extent(record, match)
            label, links = self._allowed(record, match)
            best = links[0] if links and links[0].score >= settings.min_score else None
            role = self._roles.role(label)
            if not (label or settings.keep_all) or not wanted.keeps(label, best.name.concept if best else None):
                yield sentence, start, end, role and role.lower(), None
                continue
            term = term_of(record, match, links[0] if links else None)
            if settings.top and (more := nearest.get(key_of(record))):
                links = one_per_concept([*links, *more.links])
            if match and match.expansion:
                record["expansion"] = match.expansion
            write_link(record, label, best, term, self._code_of(match, role, best))
            if settings.top:
                write_candidates(record, [link for link in links if link.score >= settings.min_score][: settings.top])
            first, last = term if settings.boundary is Boundary.TERM else (start, end)
            if match and last - first != record["end"] - record["start"]:
                narrow(record, match, first, last)
            self._sign(record)
            yield sentence, start, end, role_of(record), record

    def _allowed(self, record: Span, match: Match | None) -> tuple[str | None, Sequence[Link]]:
        """The label and the links that are left after --types, --sources and an override to none."""
        if match is None:
            return record.get("label") if is_labelled(record) else None, ()
        if (
            "finder" in record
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

    def _code_of(self, match: Match | None, role: str | None, link: Link | None) -> Code | None:
        if match is None:
            return None
        words = match.phrase.words[match.first : match.end]
        return self._code(words, role, link.name.concept.number if link else None, link.score if link else 0)

    def _code_anew(self, words: tuple[str, ...], role: str | None, concept: int | None, score: float) -> Code | None:
        return self._coder.code(words, role, None if concept is None else self.index.concept(concept), score)

    def _sign(self, record: Span) -> None:
        if (role := self._roles.role(record["label"])) and role != record["label"]:
            record["role"] = role
        record["index"] = self.index.fingerprint
        if self.index.language != ENGLISH:
            record["language"] = self.index.language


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
