"""A link from some words of a phrase to a concept, and its score."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from conch_tools.index.file import Name
from conch_tools.linking.exact import Term, likelihood
from conch_tools.linking.phrases import Phrase

# A score is 1 for a whole phrase that is one concept's name, and loses something for each doubt.
PART_OF_PHRASE = 0.06  # times the share of words that the name leaves out
ABBREVIATED = 0.02
AMBIGUOUS = 0.12
BY_VECTOR = 0.08  # from the similarity


class Link(NamedTuple):
    name: Name
    score: float
    match: str
    first: int  # positions of the term's words
    end: int

    @property
    def label(self) -> str | None:
        return self.name.concept.label


def exact_links(phrase: Phrase, term: Term) -> list[Link]:
    """A link for each concept that has the term as a name, the likeliest first."""
    if term.overridden:
        return [Link(term.names[0], 1.0, "override", term.start, term.end)]
    start, end, names, _ = term
    abbreviated = True in phrase.expanded[start:end]
    match, size = "abbreviation" if abbreviated else "exact", len(phrase.words) - phrase.core
    labels = [name.concept.label for name in names]
    return [
        Link(name, exact_score(end - start, size, abbreviated, labels.count(label) > 1), match, start, end)
        for name, label in zip(names, labels, strict=True)
    ]


@cache
def exact_score(named: int, size: int, abbreviated: bool = False, ambiguous: bool = False) -> float:
    """For a name of so many of a phrase's words."""
    return round(1 - PART_OF_PHRASE * max(0, 1 - named / size) - ABBREVIATED * abbreviated - AMBIGUOUS * ambiguous, 3)


def vector_links(found: Iterable[tuple[float, Name, int, int]]) -> list[Link]:
    """For names with their similarity and the words that they cover, the most similar first."""
    return [
        Link(name, round(max(min(similarity, 1) - BY_VECTOR, 0), 3), "vector", first, end)
        for similarity, name, first, end in sorted(found, key=lambda own: (-own[0], likelihood(own[1])))
    ]


def one_per_concept(links: Iterable[Link]) -> Sequence[Link]:
    firsts: dict[int, Link] = {}
    for link in links:
        firsts.setdefault(link.name.concept.number, link)
    return list(firsts.values())
