"""The main route: the finder or a tagger has given a span its label, so only its concept is open."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from conch_tools.index.file import Index, Name
from conch_tools.index.names import is_acronym
from conch_tools.linking import context
from conch_tools.linking.exact import Term, TermFinder
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.links import AMBIGUOUS, Link, exact_links
from conch_tools.linking.mention import Match, Mention
from conch_tools.linking.queries import Key, Query, given_vectors, key_of, read_query
from conch_tools.linking.rank import Ranker, Request
from conch_tools.schema import ENGLISH, PROBLEM, UNTYPED_LABEL, Span
from conch_tools.text.phrases import WORDS

CACHED_PHRASES = 50_000
MAX_BARE_WORDS = 4  # of a finding that may take its site from nearby
SITE_DOUBT = 0.9  # times the score of a link whose site is from outside the span

Labelled = tuple[Key, str | None]


class Known(NamedTuple):
    """All that a phrase and its label settle."""

    senses: Sequence[Match]  # the likeliest first; none if it has no words
    needs_context: bool
    is_partial: bool  # no name accounts for all of it, so words nearby may complete it
    vector: str | None  # the record's, unless it is just the mean of its words
    variants: dict[object, Match]  # what contexts have made of it


class LabelledRoute:
    def __init__(
        self,
        index: Index,
        terms: TermFinder,
        ranker: Ranker,
        site_names: Collection[str],
        forced: ConceptFilter | None,
    ) -> None:
        """With `forced`, for --all, every span stays and gets the nearest concept that this filter allows."""
        self._index, self._terms, self._ranker = index, terms, ranker
        self._site_names, self._forced = site_names, forced
        self._labels = set(index.settings["labels"]) - {UNTYPED_LABEL}
        self._english, self._problem = index.language == ENGLISH, terms.roles.label(PROBLEM)
        self._known: dict[tuple[Any, ...], Known] = {}

    def match(self, spans: Sequence[Mention]) -> list[Mention]:
        """Each span stays whole and keeps its label. One of the finder's goes if its context shows it is no mention."""
        if len(self._known) > CACHED_PHRASES:
            self._known.clear()
        keys: list[tuple[Any, ...]] = [  # a plain tuple is much quicker to make than a Key
            (key_of(record)._replace(head=None), record.get("label"))
            if "expansion" in record or record["text"].isupper()
            else (record["text"], record.get("label"), record.get("vector"))
            for _, record, _ in spans
        ]
        self._learn(keys)
        mentions, completable = [], []
        for (sentence, record, _), known in zip(spans, map(self._known.__getitem__, keys), strict=True):
            match = known.senses[0] if known.senses else None
            if known.needs_context:
                cued = context.cued_sense(record) if self._english else None
                if cued == context.NO_MENTION and "finder" in record and not self._forced:
                    continue
                if len(known.senses) > 1:
                    match = self._sense(record, known, cued)
            if known.is_partial:
                completable.append((len(mentions), known))
            mentions.append(Mention(sentence, record, match))
        self._complete(mentions, completable)
        return mentions

    def _learn(self, keys: Iterable[tuple[Any, ...]]) -> None:
        """Work out the phrases that are new: by an exact name where one settles it, or else by the ranker."""
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        phrases: list[Labelled] = [key if len(key) == 2 else (Key(key[0], None, key[2], 0), key[1]) for key in new]
        asked: list[tuple[Key, Query, str | None, list[Link]]] = []
        senses: list[list[tuple[Query, list[Link]]]] = []
        for key, label in phrases:
            senses.append([])
            for sense in range(len(key.expansions) or 1):
                if query := read_query(key, self._terms, self._english, sense):
                    senses[-1].append((query, links := self._by_name(query, label)))
                    if not links:
                        asked.append((key, query, label, links))
        given = given_vectors([key for key, _, _, _ in asked], self._index.vectors)
        requests = [Request(query.phrase, query.shouted, label, given.get(key)) for key, query, label, _ in asked]
        ranked = self._ranker.nearest(requests, 1) if self._forced else self._ranker.best(requests)
        for (_, query, _, links), found in zip(asked, ranked, strict=True):
            links += self._site_links(query, found) or found
        searched = {id(query) for _, query, _, _ in asked}
        for cache_key, (key, label), own in zip(new, phrases, senses, strict=True):
            matches = self._matches(key, label, own)
            needs_context = len(matches) > 1 or context.may_be_cued(key)
            is_partial = self._english and len(matches) == 1 and id(own[0][0]) in searched
            self._known[cache_key] = Known(matches, needs_context, is_partial, key.vector if key in given else None, {})

    def _fits(self, name: Name, label: str | None) -> bool:
        """A label that the index lacks, such as a tagger's own, rules nothing out."""
        return name.concept.label in (label, UNTYPED_LABEL) or label not in self._labels

    def _by_name(self, query: Query, label: str | None) -> list[Link]:
        """Links for an override, or for a name with this label that leaves out at most qualifiers: `a mild cough`."""
        phrase, _, term = query
        if not term or not (query.is_exact or (not self._forced and _leaves_only_qualifiers(phrase.words, query))):
            return []
        names = term.names
        if not term.overridden:
            if self._forced:
                names = [name for name in names if self._forced.allows(name.concept)]
            names = [name for name in names if self._fits(name, label)] or self._of_the_site(names)
        return exact_links(phrase, Term(term.start, term.end, names, term.overridden))

    def _of_the_site(self, names: Sequence[Name]) -> list[Name]:
        return [name for name in names if name.text in self._site_names and name.concept.label]

    def _site_links(self, query: Query, ranked: Sequence[Link]) -> list[Link]:
        """A site's term that holds the head wins, unless the ranker has another of the site's, which holds that."""
        phrase, _, term = query
        if self._forced or not term or not (names := self._of_the_site(term.names)):
            return []
        if any(own.name.text in self._site_names and own.first <= term.start < term.end <= own.end for own in ranked):
            return []
        return exact_links(phrase, term._replace(names=names))

    def _matches(self, key: Key, label: str | None, senses: Sequence[tuple[Query, list[Link]]]) -> list[Match]:
        """One for each expansion, and for each concept that shares an acronym."""
        matches = []
        for number, ((phrase, _, _), links) in enumerate(senses):
            expansion = key.expansions[number] if len(senses) > 1 else None
            matches.append(Match(label, links, phrase, 0, len(phrase.words), expansion))
            if len(links) > 1 and is_acronym(links[0].name.text) and not self._forced:
                matches += [matches[-1]._replace(links=[*links[n:], *links[:n]]) for n in range(1, len(links))]
        return matches

    def _sense(self, record: Span, known: Known, cued: str | None) -> Match:
        """By a cue; or else by the label; or else, with less certainty, by the sentence's topic."""
        senses = known.senses
        if senses[0].links and senses[0].links[0].match == "override":
            return senses[0]
        if cued and (named := [sense for sense in senses if cued in (sense.expansion or "")]):
            return named[0]
        linked = [sense for sense in senses if sense.links]
        fitting = [sense for sense in linked if self._fits(sense.links[0].name, sense.label)] or linked or senses[:1]
        if len({sense.links[0].name.concept.number for sense in fitting if sense.links}) < 2:
            return fitting[0]
        chosen = context.by_topic(record, fitting, self._index)
        if chosen.links[0].score <= 1 - AMBIGUOUS:
            return chosen
        links = [link._replace(score=round(link.score - AMBIGUOUS, 3)) for link in chosen.links]
        return known.variants.setdefault(id(chosen), chosen._replace(links=links))

    def _complete(self, mentions: list[Mention], partial: Sequence[tuple[int, Known]]) -> None:
        """Read `breast` in `breast and ovarian cancer` with its head, and `low set` under `EARS:` with its site."""
        sited = []
        for n, known in partial:
            (sentence, record, _), match = mentions[n], known.senses[0]
            if shared := next(self._with_shared_words(record, match), None):
                mentions[n] = Mention(sentence, record, _completed(known, shared))
            elif match.label == self._problem and self._is_bare(match):
                words = " ".join(match.phrase.written[match.phrase.core :])
                for site in context.sites_near(record, self._ranker.features.is_site):
                    sited.append((n, known, (f"{site} {words}", match.label, known.vector)))
        self._learn(key for _, _, key in sited)
        for n, known, key in sited:
            sentence, record, match = mentions[n]
            for link in self._known[key].senses[0].links[:1]:
                score = round(link.score * SITE_DOUBT, 3)
                is_better = not match or not match.links or link.score > match.links[0].score
                if link.first == 0 and link.end > 1 and is_better and link.label == key[1]:
                    mentions[n] = Mention(
                        sentence, record, _completed(known, link._replace(score=score, match="vector"))
                    )

    def _is_bare(self, match: Match) -> bool:
        words = match.phrase.words[match.phrase.core :]
        is_the_sites = bool(match.links) and match.links[0].name.text in self._site_names
        return len(words) <= MAX_BARE_WORDS and not is_the_sites and not any(map(self._ranker.features.is_site, words))

    def _with_shared_words(self, record: Span, match: Match) -> Iterator[Link]:
        if not (match.links and self._fits(match.links[0].name, match.label)):
            for text in context.with_shared_words(record):
                query = read_query(Key(text, None, None, 0), self._terms, self._english)
                if query and query.is_exact:
                    for link in self._by_name(query, match.label)[:1]:
                        yield link._replace(score=round(link.score * SITE_DOUBT, 3))


def _completed(known: Known, link: Link) -> Match:
    match = known.senses[0]
    link = link._replace(first=match.phrase.core, end=match.end)
    return known.variants.setdefault(
        (link.name.concept.number, link.name.text, link.score, link.match), match._replace(links=[link])
    )


def _leaves_only_qualifiers(words: Sequence[str], query: Query) -> bool:
    """A number is one only in a size: `a 2 cm cyst`, but not `2 3 syndactyly`."""
    assert query.term
    rest = [*words[query.phrase.core : query.term.start], *words[query.term.end :]]
    if not WORDS["sizes"].isdisjoint(rest):
        rest = [word for word in rest if not word[0].isdigit()]
    return WORDS["qualifiers"].issuperset(rest)
