"""The rules that turn the names found in a candidate into its possible matches, before its context is known."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from conch_tools.index.names import is_acronym
from conch_tools.index.semantic_types import DRUGS
from conch_tools.linking.exact import Term, TermFinder
from conch_tools.linking.links import Link, exact_links, vector_links
from conch_tools.linking.mention import Match
from conch_tools.linking.nearest import NameSearch, Neighbour, similarity
from conch_tools.linking.phrases import Phrase
from conch_tools.linking.queries import Query
from conch_tools.schema import PROBLEM, TEST
from conch_tools.text.phrases import CONJUNCTIONS, WORDS


class Choice(Enum):
    SETTLED = auto()  # there is one match
    BY_CONTEXT = auto()  # the name has several, and context picks one
    BY_LABELLER = auto()  # the head is no name: there is a match for each label, if the labeller gives any


class Options(NamedTuple):
    choice: Choice
    matches: Sequence[Match]


NO_MENTION = Options(Choice.SETTLED, [])


def _match(phrase: Phrase, links: Sequence[Link], end: int | None) -> Match:
    """A drug's mention begins with its name: an article, a dose or a route is no part of it."""
    link = links[0]
    first = link.first if link.label and not DRUGS.isdisjoint(link.name.concept.types) else 0
    return Match(link.label, links, phrase, first, end or len(phrase.words))


def _options(phrase: Phrase, links: Sequence[Link], end: int | None = None) -> Options:
    """A match for each label among the links, or for each concept if the name is an acronym."""
    if len(links) == 1:
        return Options(Choice.SETTLED, [_match(phrase, links, end)])
    matches: dict[object, Match] = {}
    for link in links:
        key = link.name.concept.number if is_acronym(link.name.text) and link.label else link.label
        others = [other for other in links if other is not link]
        matches.setdefault(key, _match(phrase, [link, *others], end))
    return Options(Choice.SETTLED if len(matches) == 1 else Choice.BY_CONTEXT, list(matches.values()))


class MatchRules:
    def __init__(self, terms: TermFinder, search: NameSearch, labels: Sequence[str | None]) -> None:
        self._terms, self._search = terms, search
        self._problem, self._test = terms.roles.label(PROBLEM), terms.roles.label(TEST)
        self._labels = labels  # that the labeller can give; none without one

    def options(self, query: Query, neighbours: Sequence[Neighbour], may_be_mention: bool) -> Options:
        phrase, term = query.phrase, query.term
        links = exact_links(phrase, term) if term else []
        if neighbours:
            links = self._closer_than(term, phrase, neighbours) or links
        if links and (links[0].label or links[0].match == "override" or links[0].first <= phrase.core):
            return self._named(query, links)
        return self._unnamed(query, may_be_mention)

    def _closer_than(self, term: Term | None, phrase: Phrase, neighbours: Sequence[Neighbour]) -> list[Link]:
        """Links to the names that say nothing but what the phrase says, and more of it than the exact term."""
        core, found = phrase.words[phrase.core :], []
        for neighbour in neighbours:
            if neighbour.name.concept.label or not (term and term.label):
                used = self._search.meaning(
                    core, neighbour, phrase.head - phrase.core, term.end - term.start if term else 0
                )
                if used:
                    found.append(
                        (similarity(core, neighbour), neighbour.name, phrase.core + used[0], phrase.core + used[-1] + 1)
                    )
        links = vector_links(found)
        return [link for link in links if link.label == links[0].label]

    def _named(self, query: Query, links: Sequence[Link]) -> Options:
        phrase = query.phrase
        if links[0].first > 1 and phrase.words[1] in CONJUNCTIONS:
            if (first := self._terms.at(phrase, 0, 1, query.shouted)) and first.label == self._problem:
                return Options(Choice.SETTLED, [Match(links[0].label, links, phrase, 2, len(phrase.words))])
        if not WORDS["abnormal"].isdisjoint(phrase.words[: links[0].first]) and self._problem in self._labels:
            if tests := [link for link in links if link.label == self._test]:  # an elevated D-dimer
                return Options(Choice.SETTLED, [Match(self._problem, tests, phrase, 0, len(phrase.words))])
        return _options(phrase, links)

    def _unnamed(self, query: Query, may_be_mention: bool) -> Options:
        """The head is no name of a mention, but words before it can be, as in `the Lasix dose`."""
        phrase, size = query.phrase, len(query.phrase.words)
        end = query.term.start if query.term else phrase.head
        if phrase.words[phrase.head] in WORDS["institutions"]:
            return NO_MENTION
        terms = self._terms.before(phrase, end, query.shouted)
        inner = [exact_links(phrase, term) for term in terms if term.names[-1].concept.label]
        if inner and phrase.words[phrase.head] in WORDS["measures"] and self._test in self._labels:
            return Options(Choice.SETTLED, [Match(self._test, inner[0], phrase, 0, size)])
        if not may_be_mention or not self._labels:
            return _options(phrase, inner[0], inner[0][0].end) if inner else NO_MENTION
        matches = [_match(phrase, inner[0], inner[0][0].end) if inner else Match(None, [], phrase, 0, size)]
        for label in self._labels[1:]:
            fitting = next((same for links in inner if (same := [link for link in links if link.label == label])), [])
            matches.append(Match(label, fitting, phrase, 0, size))
        return Options(Choice.BY_LABELLER, matches)
