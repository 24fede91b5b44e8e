"""The link stage: spans to mentions, each with a label and, if one fits, a concept and a code."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress
from typing import TYPE_CHECKING

import numpy as np

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.index.file import Index
from conch_tools.index.vectors.models import Composition, Method
from conch_tools.linking.exact import TermFinder
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.labelled import LabelledRoute
from conch_tools.linking.mention import Matched, Mention, is_finders, is_labelled
from conch_tools.linking.overrides import read_overrides
from conch_tools.linking.rank import Ranker
from conch_tools.linking.roles import Roles
from conch_tools.linking.settings import LinkSettings
from conch_tools.linking.writing import Writer, Written
from conch_tools.reporting import warn
from conch_tools.schema import PAUSE, SPAN_FIELDS, Span, role_of
from conch_tools.storage.matrices import Array
from conch_tools.text.batch import Spans, Tokenizer
from conch_tools.text.records import Mentions, add_neighbours, rebuild

if TYPE_CHECKING:
    from conch_tools.linking.candidates import CandidateRoute
    from conch_tools.linking.tulkens import TopCosine

NEEDED_FIELDS = SPAN_FIELDS | dict.fromkeys(["vector", "space"], "pass the spans through conch-compose first")


class Linker:
    """Everything that the stage loads. A module that few runs need is imported only for them."""

    def __init__(self, index: Index, settings: LinkSettings) -> None:
        self.index, self.settings, self._roles = index, settings, Roles(index)
        self.takes_finder = self._roles.suit_finder and not settings.labeller
        self._wanted = ConceptFilter(index, settings)
        overrides = read_overrides(settings.overrides, index) if settings.overrides else {}
        self._terms = TermFinder(index, overrides)
        self._top_cosine = self._site_terms = None
        site_names = set(chain(index.site_names(), (name.text for names in overrides.values() for name in names)))
        if index.method is Method.PAPER:
            from conch_tools.linking.tulkens import TopCosine

            self._top_cosine = TopCosine(index, settings, self._wanted)
        elif site_names and not settings.keep_all:
            from conch_tools.linking.site_terms import SiteTerms

            self._site_terms = SiteTerms(site_names, self._terms, index.language)
        self.needs_every_sentence = self._site_terms is not None or not self.takes_finder  # even one without a span
        allows = self._wanted.allows if self._wanted.restricts_concepts else None
        self._ranker = Ranker(index, self._terms, allows, settings.exhaustive)
        keep_all = self._wanted if settings.keep_all else None
        self._labelled = LabelledRoute(index, self._terms, self._ranker, site_names, keep_all)
        if settings.labeller:
            _ = self._candidates  # a wrong file is refused before any input is read
        self._checks_composition = not self._top_cosine
        self._writer = Writer(index, settings, self._wanted, self._ranker)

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
            from conch_tools.index.compose import compose

            next(compose([span], index.vectors, Composition(how)))
        else:
            del span["vector"]  # it is composed when a search needs it

    def link(self, found: Mentions) -> Mentions:
        records, is_removed = found.written(), np.array([record is None for record in found.records], np.bool_)
        sentences, removed = found.spans.sentence[~is_removed].tolist(), np.flatnonzero(is_removed)
        if self._checks_composition and records:
            self._checks_composition = False
            if records[0].get("space", "").endswith((Composition.CONTEXT, Composition.FULL)):
                warn("context in a vector only steers the search for inexact names; it is meant for --method paper")
        if self._top_cosine:
            return _as_mentions(found, *self._by_top_cosine(self._top_cosine, sentences, records), removed)
        matched = self._select(sentences, records)
        if self._site_terms:
            is_given = (
                "gold_label" in record or (is_labelled(record) and not is_finders(record)) for record in records
            )
            closed = set(compress(sentences, is_given))
            matched = Matched.of(self._site_terms.add(found.batch, matched.each(), closed, found.spans.where(removed)))
        return _as_mentions(found, matched.sentences, self._writer.write(matched.records, matched.matches), removed)

    def _select(self, sentences: list[int], records: list[Span]) -> Matched:
        """Look the spans up, and choose the mentions and their concepts."""
        has_label = list(map(is_labelled, records))
        self._rename(labelled := list(compress(records, has_label)))
        matched = self._labelled.match(list(compress(sentences, has_label)), labelled)
        if len(labelled) == len(records):
            return matched
        candidates = [Mention(n, own) for n, own in zip(sentences, records, strict=True) if not is_labelled(own)]
        if self.settings.keep_all:
            chosen = self._candidates.nearest_to_each(candidates, self._ranker, self._wanted)
        else:
            chosen = self._candidates.select(candidates)
        return Matched.of(sorted(matched.each() + chosen, key=lambda own: (own.sentence, own.record["start"])))

    def _by_top_cosine(
        self, method: "TopCosine", sentences: list[int], records: list[Span]
    ) -> tuple[list[int], list[Written]]:
        numbers = dict(zip(map(id, records), sentences, strict=True))
        chosen = list(method.mentions(records, sentences))
        for record in chosen:
            record.update(self._writer.signature(record["label"]))  # type: ignore[typeddict-item]
        written: list[Written] = [(record["start"], record["end"], role_of(record), record) for record in chosen]
        return [numbers[id(record)] for record in chosen], written

    def _rename(self, records: Sequence[Span]) -> None:
        """Give the finder's labels the names that the index has for them."""
        if not self.index.settings["default_labels"]:
            for record in records:
                if is_finders(record) and (label := record.get("label")):
                    record["label"] = self._roles.label(label)


def _as_mentions(found: Mentions, sentences: Sequence[int], written: list[Written], removed: Array) -> Mentions:
    batch, spans = found.batch, found.spans
    shifts = np.concatenate([batch.shifts[np.array(sentences, np.intp)], np.zeros_like(removed)])
    written += [(spans.start[n], spans.end[n], spans.labels[n], None) for n in removed]
    starts, ends, roles, records = zip(*written, strict=True) if written else ((), (), (), ())
    first, last = np.array([starts, ends], np.intp) - shifts
    if (np.diff(first) < 0).any():
        order = np.argsort(first, kind="stable")
        first, last = first[order], last[order]
        roles, records = (tuple(map(own.__getitem__, order.tolist())) for own in (roles, records))
    return Mentions(batch, Spans.of_offsets(batch, first, last)._replace(labels=roles), list(records))


def link(records: Iterable[Span], linker: Linker) -> Iterator[Span]:
    """The stage over a stream of records, as conch-link runs it."""
    if not linker.takes_finder:
        from conch_tools.mentions.fallback import candidates_instead

        records = candidates_instead(records, linker.index)
    for found in rebuild(records, Tokenizer(), wait=True):
        mentions = linker.link(found)
        add_neighbours(mentions)
        yield from mentions.written()
        if found.batch.paused:
            yield PAUSE
