"""The main route: the finder or a tagger has given a span its label, so only its concept is open."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from conch_tools.index.file import Index, Name
from conch_tools.index.names import is_acronym, word_keys
from conch_tools.linking import context
from conch_tools.linking.exact import Term, TermFinder
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.links import AMBIGUOUS, Link, exact_links
from conch_tools.linking.mention import Match, Matched, is_finders
from conch_tools.linking.phrases import Phrase, read_phrase
from conch_tools.linking.queries import Key, key_of, read_query, request_for, unusual_vectors
from conch_tools.linking.rank import Ranker
from conch_tools.linking.requests import Request, Requests, full_terms
from conch_tools.schema import ENGLISH, PROBLEM, UNTYPED_LABEL, Span
from conch_tools.storage.caches import look_up_all
from conch_tools.text.phrases import DETERMINERS, WORDS
from conch_tools.text.words import words

CACHED_PHRASES = 40_000
AT_ONCE = 5000  # new phrases, which bounds the size of their arrays
MAX_SHARING_WORDS = 2  # of an item that may share the words of another in its list
MAX_BARE_WORDS = 3  # of a finding that may take its site from nearby
SURE = 0.9  # a link of this score, to a name of several words, needs no site
SURER = 0.95  # a link of this score that has the site replaces any without it
BORROWED = 0.9  # times the score of a link that rests on words from outside the span
OTHER_LABEL = 0.75  # the score of a name of several words that has another label than the span

_ARTICLE = re.compile(rf"(?i:{'|'.join(sorted(DETERMINERS))}) (?=[^\W\d]\w)")
_QUALIFIERS = WORDS["qualifiers"]
_BARE, _SHARING, _CUED, _AMBIGUOUS = 1, 2, 4, 8  # why the context of a mention matters


class _Shorthand(NamedTuple):
    """The last fields of a Key."""

    expansions: tuple[str, ...] = ()
    is_bundled: bool = False
    shouted: bool = False


# All that a match depends on: text, label, vector and shorthand. A plain tuple is much quicker to make than a Key.
_Phrase = tuple[str, str | None, str | None, _Shorthand | None]


class Known(NamedTuple):
    """All that a phrase and its label settle."""

    match: Match | None  # the likeliest; None if the phrase has no words
    doubts: int
    senses: Sequence[Match]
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
        self._sites = context.Sites(index)
        self._known: dict[_Phrase, Known] = {}  # by text as written
        self._plain: dict[_Phrase, Known] = {}  # by text without its article and capital
        # What contexts have made of a match, by its id. `_plain` keeps that match alive, so they are emptied together.
        self._variants: dict[tuple[object, ...], Match] = {}

    def match(self, sentences: Sequence[int], records: Sequence[Span]) -> Matched:
        """Each span stays whole and keeps its label. One of the finder's goes if its context shows it is no mention."""
        if len(self._known) + len(self._variants) > CACHED_PHRASES:
            self._known, self._plain, self._variants = {}, {}, {}
        phrases = [
            (
                text,
                own.get("label"),
                own.get("vector"),
                _shorthand(own) if "expansion" in own or text.isupper() else None,
            )
            for own in records
            for text in [own["text"]]
        ]
        known = self._look_up(phrases)
        matches, bare = [own.match for own in known], []
        kept = [not (own["text"].istitle() and context.follows_title(own)) for own in records]
        for n, (_, doubts, senses, _) in [pair for pair in enumerate(known) if pair[1].doubts]:
            record = records[n]
            cued = context.cued_sense(record) if doubts & _CUED else None
            kept[n] &= cued != context.NO_MENTION
            if doubts & _AMBIGUOUS:
                matches[n] = self._sense(record, senses, cued)
            elif doubts & _SHARING and (shared := next(self._with_shared_words(record, senses[0].label), None)):
                matches[n] = self._borrowing(senses[0], shared)
            elif doubts & _BARE:
                bare.append(n)
        self._add_sites(records, known, bare, matches)
        if all(kept) or self._keep_all:
            return Matched(sentences, records, matches)
        kept = [own or not is_finders(record) for own, record in zip(kept, records, strict=True)]
        return Matched._make(list(compress(column, kept)) for column in (sentences, records, matches))

    def _look_up(self, phrases: Sequence[_Phrase]) -> list[Known]:
        """Work out the phrases that are new, once for `Cough`, `a cough` and `her cough`."""
        return look_up_all(self._known, phrases, self._by_plain_phrase)

    def _by_plain_phrase(self, phrases: Sequence[_Phrase]) -> list[Known]:
        given = [_key(phrase) for phrase in phrases for _, _, vector, _ in [phrase] if vector]
        vectors = unusual_vectors(given, self._index.vectors)
        plain = [self._made_plain(own, vectors.get(_key(own)) if vectors else None) for own in phrases]
        return look_up_all(self._plain, plain, self._work_out, AT_ONCE)

    def _made_plain(self, phrase: _Phrase, vector: str | None) -> _Phrase:
        text, label, _, shorthand = phrase
        if self._english and text.isascii() and not self._site_names and not (shorthand and shorthand.expansions):
            article = _ARTICLE.match(text)
            if article and not self._begins_a_name(words(text)):  # not `A fib`
                text = text[article.end() :]
            if text[1:].islower() and text[:3].isalpha() and len(text) > 2:  # not `Na`, whose capital says what it is
                text = text.lower()
        return text, label, vector, shorthand

    def _begins_a_name(self, spelt: list[str]) -> bool:
        keys, has = word_keys(spelt, self._english), self._index.keys.get
        return bool(has(" ".join(keys[:2])) or (len(keys) > 2 and has(" ".join(keys))))

    def _work_out(self, phrases: Sequence[_Phrase]) -> Iterator[Known]:
        """By an exact name where one settles it, or else by the ranker."""
        senses: list[list[Match]] = []
        requests: list[Request] = []
        links: list[list[Link]] = []  # for each request; they are filled in last
        terms: dict[int, Term | None] = {}
        for own in phrases:
            text, label, vector, shorthand = own
            senses.append(matches := [])
            if self._site_names or (shorthand and shorthand.expansions):
                read = self._spelt_out(_key(own), terms, len(requests))
            else:
                read = [(phrase, None)] if (phrase := read_phrase(text, None, None, self._english)) else []
            for phrase, expansion in read:
                requests.append(
                    request_for(phrase, bool(shorthand and shorthand.shouted), label, vector, self._index.vectors)
                )
                links.append([])
                matches.append(Match(label, links[-1], phrase, 0, len(phrase.words), expansion))
        if requests:
            self._link(self._ranker.read(requests), terms, links)
        return map(self._known_of, phrases, senses)

    def _spelt_out(self, key: Key, terms: dict[int, Term | None], first: int) -> list[tuple[Phrase, str | None]]:
        """Each sense of a phrase that has shorthand, or may have a site's term. Any term that holds the head counts."""
        read: list[tuple[Phrase, str | None]] = []
        for sense in range(len(key.expansions) or 1):
            if query := read_query(key, self._terms, self._english, sense):
                terms[first + len(read)] = query.term
                read.append((query.phrase, key.expansions[sense] if len(key.expansions) > 1 else None))
        return read

    def _link(self, requests: Requests, given: dict[int, Term | None], links: Sequence[list[Link]]) -> None:
        terms = dict(full_terms(requests, self._ranker.tables, self._terms)) | given
        for n, term in terms.items():
            if term:
                phrase, _, label, _ = requests.each[n]
                links[n].extend(self._by_name(phrase, term, label))
        asked = [n for n, own in enumerate(links) if not own]
        requests = requests.where(np.array([not own for own in links]))
        ranked = self._ranker.nearest(requests.each, 1) if self._keep_all else self._ranker.best(requests)
        for n, (phrase, _, label, _), found in zip(asked, requests.each, ranked, strict=True):
            if found and not self._keep_all and not found[0].name.concept.label and not _is_whole(phrase, found[0]):
                found = []
            if not self._keep_all and (term := terms.get(n)):
                if not found or found[0].label != label:
                    found = _despite_label(phrase, term) or found
                found = self._site_links(phrase, term, found) or found
            links[n].extend(found)

    def _known_of(self, own: _Phrase, senses: list[Match]) -> Known:
        text, label, vector, _ = own
        if not senses:
            return Known(None, 0, senses, vector)
        if len(senses) > 1 or len(senses[0].links) > 1:
            senses = [other for sense in senses for other in self._for_each_concept(sense)]
        if len(senses) > 1:
            return Known(senses[0], _AMBIGUOUS | _CUED * self._english, senses, vector)
        doubts = 0
        if self._english:
            doubts = _CUED if context.has_cues(text) else 0
            links, phrase = senses[0].links, senses[0].phrase
            if len(core := phrase.words[phrase.core :]) <= MAX_BARE_WORDS:
                doubts |= self._lacks(links[0] if links else None, label, core)
        return Known(senses[0], doubts, senses, vector)

    def _lacks(self, link: Link | None, label: str | None, core: Sequence[str]) -> int:
        """Whether a short phrase may take words from its list, as `breast` does in `breast and ovarian cancer`; and
        whether it is a finding that may take its site from nearby, such as `low set`."""
        if link and link.match == "override":
            return 0
        fits = link and self._fits(link.name, label)
        doubts = _SHARING * (not fits and len(core) <= MAX_SHARING_WORDS)
        if label != self._problem or (link and link.name.text in self._site_names):
            return doubts
        is_sure = link and fits and link.score >= SURE and link.end - link.first > 1
        return doubts if is_sure or self._sites.any_among(core) else doubts | _BARE

    def _fits(self, name: Name, label: str | None) -> bool:
        """A label that the index lacks, such as a tagger's own, rules nothing out."""
        return name.concept.label in (label, UNTYPED_LABEL) or label not in self._labels

    def _by_name(self, phrase: Phrase, term: Term, label: str | None) -> list[Link]:
        """Links for an override, or for a name with this label that leaves out at most qualifiers: `a mild cough`."""
        if not (term.fills(phrase) or (not self._keep_all and _leaves_only_qualifiers(phrase, term))):
            return []
        names = term.names
        if not term.overridden:
            if self._keep_all:
                names = [name for name in names if self._keep_all.allows(name.concept)]
            names = [name for name in names if self._fits(name, label)] or self._of_the_site(names)
        return exact_links(phrase, term if len(names) == len(term.names) else term._replace(names=names))

    def _of_the_site(self, names: Sequence[Name]) -> list[Name]:
        return [name for name in names if name.text in self._site_names and name.concept.label]

    def _site_links(self, phrase: Phrase, term: Term, ranked: Sequence[Link]) -> list[Link]:
        """A site's term that holds the head wins, unless the ranker has another of the site's, which holds that."""
        if not (names := self._of_the_site(term.names)):
            return []
        if any(own.name.text in self._site_names and own.first <= term.start < term.end <= own.end for own in ranked):
            return []
        return exact_links(phrase, term._replace(names=names))

    def _for_each_concept(self, match: Match) -> list[Match]:
        """Each concept that shares an acronym is a sense of its own."""
        links = match.links
        if len(links) < 2 or not is_acronym(links[0].name.text) or self._keep_all:
            return [match]
        return [match._replace(links=[*links[n:], *links[:n]]) for n in range(len(links))]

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
                if query and query.term and query.is_exact:
                    yield from self._by_name(query.phrase, query.term, label)

    def _add_sites(
        self, records: Sequence[Span], known: Sequence[Known], bare: Sequence[int], matches: list[Match | None]
    ) -> None:
        """Read `low set` under `EARS:` as `ears low set`, if that gives a better link, which has both."""
        owners, phrases = [], list[_Phrase]()
        for n in bare:
            for site in self._sites.near(records[n]):
                label, _, phrase, *_ = known[n].senses[0]
                owners.append(n)
                phrases.append((" ".join([site, *phrase.words[phrase.core :]]), label, known[n].vector, None))
        for n, sited in zip(owners, self._look_up(phrases), strict=True):
            match, so_far = known[n].senses[0], matches[n]
            for link in sited.senses[0].links[:1]:
                is_better = not so_far or not so_far.links or link.score > min(so_far.links[0].score, SURER)
                if link.first == 0 and link.end > 1 and is_better and link.label == match.label:
                    matches[n] = self._borrowing(match, link._replace(match="vector"))

    def _borrowing(self, match: Match, link: Link) -> Match:
        """The match with a link that rests on words from outside the span too."""
        link = Link(link.name, round(link.score * BORROWED, 3), link.match, match.phrase.core, match.end)
        key = id(match), link.name.concept.number, link.name.text, link.score, link.match
        return self._variants.setdefault(key, match._replace(links=[link]))


def _shorthand(record: Span) -> _Shorthand | None:
    _, _, _, _, expansions, is_bundled, shouted = key_of(record)
    return _Shorthand(expansions, is_bundled, shouted) if expansions or shouted else None


def _key(phrase: _Phrase) -> Key:
    text, _, vector, shorthand = phrase
    return Key(text, None, vector, 0, *shorthand or ())


def _despite_label(phrase: Phrase, term: Term) -> list[Link]:
    """`port wine stain` is that, even if taken for a treatment. One word, such as `discharge`, is less sure."""
    if not term.fills(phrase) or term.end - term.start < 2 or any(phrase.expanded):
        return []
    return [link._replace(score=OTHER_LABEL) for link in exact_links(phrase, term) if link.label]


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
