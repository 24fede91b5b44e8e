"""The step that makes a site's own terms and overrides always match, whatever the finder proposed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from conch_tools.index.names import name_key
from conch_tools.linking.exact import Term, TermFinder
from conch_tools.linking.fields import term_of
from conch_tools.linking.links import exact_links
from conch_tools.linking.mention import Match, Mention, extent, is_finders
from conch_tools.linking.overrides import NO_CONCEPT
from conch_tools.linking.phrases import read_phrase
from conch_tools.schema import ENGLISH, TEST, TREATMENT
from conch_tools.storage.matrices import Array
from conch_tools.text.batch import Batch, Spans
from conch_tools.text.casing import is_shouted
from conch_tools.text.phrases import DETERMINERS
from conch_tools.text.records import span_records
from conch_tools.text.words import words

_SEPARATORS = frozenset(",;:|")  # a term crosses one only if its name has it


class _Found(NamedTuple):
    first: int  # tokens
    stop: int
    match: Match


class SiteTerms:
    def __init__(self, names: Iterable[str], terms: TermFinder, language: str) -> None:
        self._terms, self._language = terms, language
        self.names = set(names)
        self._keys = {name_key(words(name), language) for name in self.names}
        self._beginnings = {key[:at] for key in self._keys for at in range(len(key) + 1) if key[at : at + 1] in " "}

    def add(self, batch: Batch, mentions: list[Mention], closed: Collection[int], removed: Spans) -> list[Mention]:
        """The mentions, with each site term that they miss in place of those that it overlaps.

        Nothing is added in the `closed` sentences, nor over a span that a user has `removed` from the pipe.
        """
        by_sentence = {n: list(own) for n, own in groupby(map(self._as_the_site_says, mentions), lambda m: m.sentence)}
        free = np.ones(len(batch), np.bool_)
        for first, stop in zip(removed.first.tolist(), removed.stop.tolist(), strict=True):
            free[first:stop] = False
        for found in self._find(batch):
            sentence = int(batch.sentence_of[found.first])
            if sentence not in closed and free[found.first : found.stop].all():
                by_sentence[sentence] = self._with(batch, found, sentence, by_sentence.get(sentence, []))
        return [mention for sentence in sorted(by_sentence) for mention in by_sentence[sentence]]

    def _as_the_site_says(self, mention: Mention) -> Mention:
        """The label of a site's concept outranks the finder's."""
        match = mention.match
        if match and is_finders(mention.record) and self._is_the_sites(match) and match.links[0].label:
            return mention._replace(match=match._replace(label=match.links[0].label))
        return mention

    def _is_the_sites(self, match: Match) -> bool:
        return bool(match.links) and match.links[0].match != "vector" and match.links[0].name.text in self.names

    def _token_keys(self, tokens: list[str]) -> Array:
        return np.array(
            [name_key(words(token), self._language) * (token not in ("'s", "’s")) for token in tokens], object
        )

    def _may_begin(self, tokens: list[str]) -> Array:
        return np.array([bool(key) and key in self._beginnings for key in self._token_keys(tokens)], np.bool_)

    def _find(self, batch: Batch) -> Iterator[_Found]:
        """The leftmost, then longest, terms."""
        keys, reached = batch.per_token(self._token_keys).tolist(), 0
        for first in np.flatnonzero(batch.per_token(self._may_begin)).tolist():
            sentence = batch.sentence_of[first]
            if first < reached or batch.sentences[sentence].get("heading"):
                continue
            key, stops = "", []
            for token in range(first, batch.bounds[sentence + 1]):
                if keys[token]:
                    key = f"{key} {keys[token]}".lstrip()
                    if key not in self._beginnings:
                        break
                    stops += [token + 1] * (key in self._keys)
            for stop in reversed(stops):
                if match := self._match(
                    batch.text[batch.starts[first] : batch.ends[stop - 1]], batch.sentences[sentence]["text"]
                ):
                    if match.label:  # an override to none only hides the terms inside it
                        yield _Found(first, stop, match)
                    reached = stop
                    break

    def _match(self, text: str, sentence: str) -> Match | None:
        phrase = read_phrase(text, None, None, self._language == ENGLISH)
        term = phrase and self._terms.at(phrase, 0, len(phrase.words), is_shouted(sentence))
        if not phrase or not term:
            return None
        marks = _SEPARATORS.intersection(text)
        names = [
            name
            for name in term.names
            if name.text in self.names and (name.concept.label or term.overridden) and marks <= set(name.text)
        ]
        links = exact_links(phrase, Term(0, term.end, names, term.overridden)) if names else []
        return Match(links[0].label, links, phrase, 0, term.end) if links else None

    def _with(self, batch: Batch, found: _Found, sentence: int, mentions: Sequence[Mention]) -> list[Mention]:
        shift = int(batch.shifts[sentence])
        start, end = int(batch.starts[found.first]) + shift, int(batch.ends[found.stop - 1]) + shift
        before = [own for own in mentions if extent(own.record, own.match)[1] <= start]
        after = [own for own in mentions if extent(own.record, own.match)[0] >= end]
        overlapped = mentions[len(before) : len(mentions) - len(after)]
        if any(self._accounts_for(own, start, end, found.match) for own in overlapped):
            return list(mentions)
        match = found.match
        if overlapped and overlapped[0].record["start"] < start:
            lead = overlapped[0].record["text"][: start - overlapped[0].record["start"]]
            phrase = read_phrase(lead + batch.text[start - shift : end - shift], None, None, self._language == ENGLISH)
            if phrase and lead.strip().lower() in DETERMINERS:  # an article stays part of the mention
                links = [link._replace(first=1, end=link.end + 1) for link in match.links]
                match, start = Match(match.label, links, phrase, 0, len(phrase.words)), start - len(lead)
        (record,) = span_records(batch, Spans.of_offsets(batch, [start - shift], [end - shift]), expand=False)
        return [*before, Mention(sentence, record, match), *after]

    def _accounts_for(self, mention: Mention, start: int, end: int, wanted: Match) -> bool:
        """Whether those words have that concept already, or another of the site's, or lie in a longer name."""
        match = mention.match
        if not match or not match.links:
            return False
        link = match.links[0]
        first, last = term_of(mention.record, match, link)
        if self._is_the_sites(match) or (
            link.match != "vector" and link.name.concept in (wanted.links[0].name.concept, NO_CONCEPT)
        ):
            return first < end and start < last
        roles = {self._terms.roles.role(label) for label in (link.label, wanted.label)}
        if roles == {TEST, TREATMENT} and link.label == match.label and link.match == wanted.links[0].match == "exact":
            return first <= start and end <= last  # the sentence says whether `potassium` is measured or given
        is_sure = link.match != "vector" or link.name.text in self.names
        return is_sure and first <= start and end <= last and last - first > end - start
