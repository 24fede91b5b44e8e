"""The main route: the finder or a tagger has given a span its label, so only its concept is open."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from conch_tools.index.file import Index, Name
from conch_tools.index.names import is_acronym, word_keys
from conch_tools.index.semantic_types import BODY_PARTS
from conch_tools.linking import context
from conch_tools.linking.exact import Term, TermFinder
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.links import AMBIGUOUS, Link, exact_links
from conch_tools.linking.mention import Match, Mention, is_finders
from conch_tools.linking.phrases import Phrase, read_phrase
from conch_tools.linking.queries import Key, Query, key_of, read_query, request_for, unusual_vectors
from conch_tools.linking.rank import Ranker, Request
from conch_tools.schema import ENGLISH, PROBLEM, UNTYPED_LABEL, Span
from conch_tools.text.phrases import DETERMINERS, WORDS
from conch_tools.text.words import words

CACHED_PHRASES = 40_000
MAX_SHARING_WORDS = 2  # of an item that may share the words of another in its list
MAX_BARE_WORDS = 3  # of a finding that may take its site from nearby
SURE = 0.9  # a link of this score, to a name of several words, needs no site
SURER = 0.95  # a link of this score that has the site replaces any without it
BORROWED = 0.9  # times the score of a link that rests on words from outside the span
OTHER_LABEL = 0.75  # the score of a name of several words that has another label than the span

_ARTICLE = re.compile(rf"(?i:{'|'.join(sorted(DETERMINERS))}) (?=[^\W\d]\w)")
_QUALIFIERS = WORDS["qualifiers"]
_Labelled = tuple[Key, str | None]


class Known(NamedTuple):
    """All that a phrase and its label settle."""

    match: Match | None  # the likeliest; None if the phrase has no words
    senses: Sequence[Match]
    has_cues: bool
    may_be_person: bool
    may_share: bool  # as `breast` does in `breast and ovarian cancer`
    is_bare: bool  # a finding without a site, such as `low set`
    vector: str | None  # the record's, unless it is just the mean of its words


class LabelledRoute:
    def __init__(
        self,
        index: Index,
        terms: TermFinder,
        ranker: Ranker,
        site_names: Collection[str],
        keep_all: ConceptFilter | None,
    ) -> None:
        """With `keep_all`, for --all, every span stays and gets the nearest concept that this filter allows."""
        self._index, self._terms, self._ranker = index, terms, ranker
        self._site_names, self._keep_all = site_names, keep_all
        self._labels = set(index.settings["labels"]) - {UNTYPED_LABEL}
        self._english, self._problem = index.language == ENGLISH, terms.roles.label(PROBLEM)
        self._is_site = lru_cache(CACHED_PHRASES)(self._names_a_site)
        self._known: dict[tuple[Any, ...], Known] = {}  # by text as written
        self._plain: dict[_Labelled, Known] = {}  # by text without its article and capital
        self._variants: dict[tuple[object, ...], Match] = {}  # what contexts have made of a match, by its id

    def match(self, spans: Sequence[Mention]) -> list[Mention]:
        """Each span stays whole and keeps its label. One of the finder's goes if its context shows it is no mention."""
        if len(self._known) > CACHED_PHRASES:
            self._known, self._plain, self._variants = {}, {}, {}
        keys: list[tuple[Any, ...]] = [  # a plain tuple is much quicker to make than a Key
            (key_of(record)._replace(head=None), record.get("label"))
            if "expansion" in record or record["text"].isupper()
            else (record["text"], record.get("label"), record.get("vector"))
            for _, record, _ in spans
        ]
        self._learn(keys)
        mentions: list[Mention] = []
        bare = []
        for (sentence, record, _), known in zip(spans, map(self._known.__getitem__, keys), strict=True):
            match, senses, has_cues, may_be_person, may_share, is_bare, _ = known
            cued = context.cued_sense(record) if has_cues else None
            if cued == context.NO_MENTION or (may_be_person and context.follows_title(record)):
                if is_finders(record) and not self._keep_all:
                    continue
            if len(senses) > 1:
                match = self._sense(record, senses, cued)
            elif may_share and (shared := next(self._with_shared_words(record, senses[0].label), None)):
                match = self._borrowing(senses[0], shared)
            elif is_bare:
                bare.append((len(mentions), known))
            mentions.append(Mention(sentence, record, match))
        self._add_sites(mentions, bare)
        return mentions

    def _learn(self, keys: Iterable[tuple[Any, ...]]) -> None:
        """Work out the phrases that are new, once for `Cough`, `a cough` and `her cough`."""
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        phrases: list[_Labelled] = [key if len(key) == 2 else (Key(key[0], None, key[2], 0), key[1]) for key in new]
        vectors = unusual_vectors([key for key, _ in phrases], self._index.vectors)
        plain = [(self._plain_key(key, vectors.get(key)), label) for key, label in phrases]
        unknown = [phrase for phrase in dict.fromkeys(plain) if phrase not in self._plain]
        self._plain.update(zip(unknown, self._work_out(unknown), strict=True))
        for key, (written, _), known in zip(new, phrases, map(self._plain.__getitem__, plain), strict=True):
            self._known[key] = known._replace(may_be_person=True) if written.text.istitle() else known

    def _plain_key(self, key: Key, vector: str | None) -> Key:
        text = key.text
        if key.expansions or self._site_names or not (self._english and text.isascii()):
            return key._replace(vector=vector)
        article = _ARTICLE.match(text)
        if article and not self._begins_a_name(words(text)):  # not `A fib`
            text = text[article.end() :]
        if text[1:].islower() and text[:3].isalpha() and len(text) > 2:  # not `Na`, whose capital says what it is
            text = text.lower()
        return Key(text, None, vector, 0, (), False, key.shouted)

    def _begins_a_name(self, spelt: list[str]) -> bool:
        keys = word_keys(spelt, self._english)
        return any(self._index.keys.get(" ".join(own)) for own in {keys[:2], keys})

    def _work_out(self, phrases: Sequence[_Labelled]) -> Iterator[Known]:
        """By an exact name where one settles it, or else by the ranker."""
        asked: list[tuple[Query, list[Link]]] = []
        requests: list[Request] = []
        senses: list[list[tuple[Query, list[Link]]]] = []
        for key, label in phrases:
            senses.append([])
            for sense in range(len(key.expansions) or 1):
                if query := self._query(key, sense):
                    senses[-1].append((query, links := self._by_name(query, label)))
                    if not links:
                        asked.append(senses[-1][-1])
                        requests.append(request_for(query, label, key.vector, self._index.vectors))
        ranked = self._ranker.nearest(requests, 1) if self._keep_all else self._ranker.best(requests)
        for (query, links), request, found in zip(asked, requests, ranked, strict=True):
            if not self._keep_all:
                found = [link for link in found if link.label or _is_whole(query.phrase, link)]
            if not found or found[0].label != request.label:
                found = self._despite_label(query) or found
            links += self._site_links(query, found) or found
        for (key, label), own in zip(phrases, senses, strict=True):
            yield self._known_of(key, self._matches(key, label, own))

    def _query(self, key: Key, sense: int) -> Query | None:
        """Only names that leave out at most qualifiers are sought, unless shorthand or a site's terms need more."""
        if key.expansions or self._site_names:
            return read_query(key, self._terms, self._english, sense)
        if not (phrase := read_phrase(key.text, None, None, self._english)):
            return None
        first, last, spelt = phrase.core, len(phrase.words) - 1, phrase.words
        while first < phrase.head and (spelt[first] in _QUALIFIERS or spelt[first][0].isdigit()):
            first += 1
        while last > phrase.head and (spelt[last] in _QUALIFIERS or spelt[last][0].isdigit()):
            last -= 1
        return Query(phrase, key.shouted, self._terms.across(phrase, first + 1, last + 1, key.shouted))

    def _known_of(self, key: Key, senses: Sequence[Match]) -> Known:
        has_cues = self._english and (len(senses) > 1 or context.has_cues(key.text))
        may_share = is_bare = False
        if self._english and len(senses) == 1:
            label, links, phrase, *_ = senses[0]
            fits = bool(links) and (links[0].match == "override" or self._fits(links[0].name, label))
            core = phrase.words[phrase.core :]
            may_share = not fits and len(core) <= MAX_SHARING_WORDS
            is_settled = bool(links) and (links[0].match == "override" or links[0].name.text in self._site_names)
            is_sure = fits and links[0].score >= SURE and links[0].end - links[0].first > 1
            if label == self._problem and len(core) <= MAX_BARE_WORDS and not is_settled and not is_sure:
                is_bare = not any(map(self._is_site, core))
        return Known(senses[0] if senses else None, senses, has_cues, False, may_share, is_bare, key.vector)

    def _names_a_site(self, word: str) -> bool:
        return any(not BODY_PARTS.isdisjoint(name.concept.types) for name in self._index.named([word]) if len(word) > 2)

    def _fits(self, name: Name, label: str | None) -> bool:
        """A label that the index lacks, such as a tagger's own, rules nothing out."""
        return name.concept.label in (label, UNTYPED_LABEL) or label not in self._labels

    def _by_name(self, query: Query, label: str | None) -> list[Link]:
        """Links for an override, or for a name with this label that leaves out at most qualifiers: `a mild cough`."""
        phrase, _, term = query
        if not term or not (query.is_exact or (not self._keep_all and _leaves_only_qualifiers(phrase, term))):
            return []
        names = term.names
        if not term.overridden:
            if self._keep_all:
                names = [name for name in names if self._keep_all.allows(name.concept)]
            names = [name for name in names if self._fits(name, label)] or self._of_the_site(names)
        return exact_links(phrase, Term(term.start, term.end, names, term.overridden))

    def _despite_label(self, query: Query) -> list[Link]:
        """`port wine stain` is that, even if taken for a treatment. One word, such as `discharge`, is less sure."""
        phrase, _, term = query
        if self._keep_all or not term or not query.is_exact or term.end - term.start < 2 or any(phrase.expanded):
            return []
        return [link._replace(score=OTHER_LABEL) for link in exact_links(phrase, term) if link.label]

    def _of_the_site(self, names: Sequence[Name]) -> list[Name]:
        return [name for name in names if name.text in self._site_names and name.concept.label]

    def _site_links(self, query: Query, ranked: Sequence[Link]) -> list[Link]:
        """A site's term that holds the head wins, unless the ranker has another of the site's, which holds that."""
        phrase, _, term = query
        if self._keep_all or not term or not (names := self._of_the_site(term.names)):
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
            if len(links) > 1 and is_acronym(links[0].name.text) and not self._keep_all:
                matches += [matches[-1]._replace(links=[*links[n:], *links[:n]]) for n in range(1, len(links))]
        return matches

    def _sense(self, record: Span, senses: Sequence[Match], cued: str | None) -> Match:
        """By a cue; or else by the label; or else, with less certainty, by the sentence's topic."""
        if senses[0].links and senses[0].links[0].match == "override":
            return senses[0]
        if cued and (named := [sense for sense in senses if cued in (sense.expansion or "")]):
            return named[0]
        linked = [sense for sense in senses if sense.links]
        linked = list(filter(_names_its_expansion, linked)) or linked
        fitting = [sense for sense in linked if self._fits(sense.links[0].name, sense.label)] or linked or senses[:1]
        if len({sense.links[0].name.concept.number for sense in fitting if sense.links}) < 2:
            return fitting[0]
        chosen = context.by_topic(record, fitting, self._index)
        if chosen.links[0].score <= 1 - AMBIGUOUS:
            return chosen
        links = [link._replace(score=round(link.score - AMBIGUOUS, 3)) for link in chosen.links]
        return self._variants.setdefault((id(chosen),), chosen._replace(links=links))

    def _with_shared_words(self, record: Span, label: str | None) -> Iterator[Link]:
        for text in context.with_shared_words(record):
            if self._index.named(words(text)):
                query = read_query(Key(text, None, None, 0), self._terms, self._english)
                yield from self._by_name(query, label) if query and query.is_exact else ()

    def _add_sites(self, mentions: list[Mention], bare: Sequence[tuple[int, Known]]) -> None:
        """Read `low set` under `EARS:` as `ears low set`, if that gives a better link, which has both."""
        sited = []
        for n, known in bare:
            label, _, phrase, *_ = known.senses[0]
            for site in context.sites_near(mentions[n].record, self._is_site):
                sited.append(
                    (n, known.senses[0], (" ".join([site, *phrase.words[phrase.core :]]), label, known.vector))
                )
        self._learn(key for _, _, key in sited)
        for n, match, key in sited:
            sentence, record, so_far = mentions[n]
            for link in self._known[key].senses[0].links[:1]:
                is_better = not so_far or not so_far.links or link.score > min(so_far.links[0].score, SURER)
                if link.first == 0 and link.end > 1 and is_better and link.label == match.label:
                    mentions[n] = Mention(sentence, record, self._borrowing(match, link._replace(match="vector")))

    def _borrowing(self, match: Match, link: Link) -> Match:
        """The match with a link that rests on words from outside the span too."""
        link = Link(link.name, round(link.score * BORROWED, 3), link.match, match.phrase.core, match.end)
        key = id(match), link.name.concept.number, link.name.text, link.score, link.match
        return self._variants.setdefault(key, match._replace(links=[link]))


def _is_whole(phrase: Phrase, link: Link) -> bool:
    """A concept without a label must fill the phrase: `conjunctival injection` is not the dose form Injection."""
    return link.first <= phrase.core and link.end == len(phrase.words)


def _names_its_expansion(sense: Match) -> bool:
    """`Auscultation` is only a part of `clear to auscultation`, so it does not speak for that sense."""
    link, expanded = sense.links[0], sense.phrase.expanded
    return not any(expanded[: link.first]) and not any(expanded[link.end :])


def _leaves_only_qualifiers(phrase: Phrase, term: Term) -> bool:
    """A number is one only in a size: `a 2 cm cyst`, but not `2 3 syndactyly`."""
    rest = [*phrase.words[phrase.core : term.start], *phrase.words[term.end :]]
    if not WORDS["sizes"].isdisjoint(rest):
        rest = [word for word in rest if not word[0].isdigit()]
    return _QUALIFIERS.issuperset(rest)
