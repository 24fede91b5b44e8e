"""What a phrase can mean, before its context is known. Each distinct phrase is read once."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from conch_tools.index.names import is_acronym
from conch_tools.index.semantic_types import DRUGS
from conch_tools.linking.links import Link, exact_links, vector_links
from conch_tools.linking.nearest import NameSearch, Neighbour, similarity
from conch_tools.linking.phrases import Phrase
from conch_tools.linking.terms import Term, TermFinder
from conch_tools.text.terms import ABNORMAL, CONJUNCTIONS, INSTITUTIONS, MEASURES


class Choice(Enum):
    SETTLED = auto()  # there is one sense
    AMONG_SENSES = auto()  # the name has several, and context picks one
    BY_LABELLER = auto()  # the head is no name: there is a sense for each label, if the labeller gives any


class Sense(NamedTuple):
    label: str | None
    links: Sequence[Link]  # the best first; none if no concept is close
    phrase: Phrase
    first: int  # the words that are the mention
    end: int
    expansion: str | None = None


class Reading(NamedTuple):
    choice: Choice
    senses: Sequence[Sense]


NO_MENTION = Reading(Choice.SETTLED, [])


class Question(NamedTuple):
    phrase: Phrase
    shouted: bool
    term: Term | None  # the longest that holds the head

    @property
    def is_answered(self) -> bool:
        """Whether an exact name leaves nothing for a search to add."""
        term, phrase = self.term, self.phrase
        return term is not None and (term.overridden or (term.start <= phrase.core and term.end == len(phrase.words)))


def _sense(phrase: Phrase, links: Sequence[Link], end: int | None) -> Sense:
    """A drug's mention begins with its name: an article, a dose or a route is no part of it."""
    link = links[0]
    first = link.first if link.label and not DRUGS.isdisjoint(link.name.concept.types) else 0
    return Sense(link.label, links, phrase, first, end or len(phrase.words))


def _senses(phrase: Phrase, links: Sequence[Link], end: int | None = None) -> Reading:
    """A sense for each label among the links, or for each concept if the name is an acronym."""
    if len(links) == 1:
        return Reading(Choice.SETTLED, [_sense(phrase, links, end)])
    senses: dict[object, Sense] = {}
    for link in links:
        key = link.name.concept.number if is_acronym(link.name.text) and link.label else link.label
        others = [other for other in links if other is not link]
        senses.setdefault(key, _sense(phrase, [link, *others], end))
    return Reading(Choice.SETTLED if len(senses) == 1 else Choice.AMONG_SENSES, list(senses.values()))


class Reader:
    def __init__(self, terms: TermFinder, search: NameSearch, labels: Sequence[str | None]) -> None:
        self._terms, self._search = terms, search
        self._labels = labels  # that the labeller can give; none without one

    def read(self, question: Question, neighbours: Sequence[Neighbour], may_be_mention: bool) -> Reading:
        phrase, term = question.phrase, question.term
        links = exact_links(phrase, term) if term else []
        if neighbours:
            links = self._closer_than(term, phrase, neighbours) or links
        if links and (links[0].label or links[0].match == "override" or links[0].first <= phrase.core):
            return self._named(question, links)
        return self._unnamed(question, may_be_mention)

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

    def _named(self, question: Question, links: Sequence[Link]) -> Reading:
        phrase = question.phrase
        if links[0].first > 1 and phrase.words[1] in CONJUNCTIONS:
            if (first := self._terms.at(phrase, 0, 1, question.shouted)) and first.label == "problem":
                return Reading(Choice.SETTLED, [Sense(links[0].label, links, phrase, 2, len(phrase.words))])
        if not ABNORMAL.isdisjoint(phrase.words[: links[0].first]) and "problem" in self._labels:
            if tests := [link for link in links if link.label == "test"]:  # an elevated D-dimer
                return Reading(Choice.SETTLED, [Sense("problem", tests, phrase, 0, len(phrase.words))])
        return _senses(phrase, links)

    def _unnamed(self, question: Question, may_be_mention: bool) -> Reading:
        """The head is no name of a mention, but words before it can be, as in `the Lasix dose`."""
        phrase, size = question.phrase, len(question.phrase.words)
        end = question.term.start if question.term else phrase.head
        if phrase.words[phrase.head] in INSTITUTIONS:
            return NO_MENTION
        terms = self._terms.before(phrase, end, question.shouted)
        inner = [exact_links(phrase, term) for term in terms if term.names[-1].concept.label]
        if inner and phrase.words[phrase.head] in MEASURES and "test" in self._labels:
            return Reading(Choice.SETTLED, [Sense("test", inner[0], phrase, 0, size)])
        if not may_be_mention or not self._labels:
            return _senses(phrase, inner[0], inner[0][0].end) if inner else NO_MENTION
        senses = [_sense(phrase, inner[0], inner[0][0].end) if inner else Sense(None, [], phrase, 0, size)]
        for label in self._labels[1:]:
            fitting = next((same for links in inner if (same := [link for link in links if link.label == label])), [])
            senses.append(Sense(label, fitting, phrase, 0, size))
        return Reading(Choice.BY_LABELLER, senses)
