"""The nearest concepts of spans, however far: for `--all`, for a tagger's spans, and to fill `--top`."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

from conch_tools.index.file import Index
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.links import Link, exact_links, one_per_concept, vector_links
from conch_tools.linking.lookup import Key, LookUp
from conch_tools.linking.matches import Match, Query
from conch_tools.linking.nearest import Neighbour, similarity
from conch_tools.linking.spelling import contradicts
from conch_tools.storage.matrices import unit
from conch_tools.text.phrases import content_words
from conch_tools.text.words import words

FIRST_NODES, MOST_NODES = 32, 4096
# When no name says just what the phrase says, a broader concept is right more often than a narrower one.
CONTRADICTION = 0.05  # taken from the similarity of a name that has another number, or the opposite word
PER_EXTRA_WORD = 0.025  # taken for each word of the name that the phrase has nothing like
PER_LOG_CHILDREN = 0.026  # added for a concept that has others below it
RARE_WORDS = 0.2  # taken from a name of only unknown words, whose vector rests on its letters
PREFERRED = 0.04  # taken from a preferred name, since the rarest concepts have no other
PER_DEFINITION_COSINE = 0.05
DEFINITION_WORDS = 25


def nearest_matches(
    keys: Sequence[Key], look_up: LookUp, index: Index, wanted: ConceptFilter, count: int
) -> dict[Key, Match]:
    """For each phrase with words, links to at least `count` allowed concepts, if the search reaches so many."""
    queries = {key: found for key in keys if (found := look_up.query(key))}
    links = {key: _exact(query, wanted) for key, query in queries.items()}
    pending, nodes = [key for key in queries if len(links[key]) < count], max(FIRST_NODES, 2 * count)
    while pending:
        for key, neighbours in zip(
            pending,
            look_up.neighbours({key: queries[key] for key in pending}, nodes, only_close=False),
            strict=True,
        ):
            phrase = queries[key].phrase
            core = phrase.words[phrase.core :]
            neighbours += look_up.inner_neighbours(key, queries[key])
            allowed = [neighbour for neighbour in neighbours if wanted.allows(neighbour.name.concept)]
            fitted = zip(_fits(core, allowed, index), allowed, strict=True)
            close = vector_links((fit, neighbour.name, phrase.core, len(phrase.words)) for fit, neighbour in fitted)
            links[key] = one_per_concept([*_exact(queries[key], wanted), *close])
        pending = [key for key in pending if len(links[key]) < count and nodes < min(index.graph.size, MOST_NODES)]
        nodes *= 4
    return {
        key: Match(links[key][0].label if links[key] else None, links[key], phrase, 0, len(phrase.words))
        for key, (phrase, _, _) in queries.items()
    }


def _fits(phrase: Sequence[str], neighbours: Sequence[Neighbour], index: Index) -> Iterator[float]:
    vectors, names = index.vectors, [content_words(neighbour.words) for neighbour in neighbours]
    distinct = list(dict.fromkeys(chain.from_iterable(names)))
    likest = (
        (unit(vectors.cached(distinct))[:, None] * unit(vectors.cached(content_words(phrase)))).sum(axis=2).max(axis=1)
    )
    extra = dict(zip(distinct, (1 - likest).tolist(), strict=True))
    rare = {word for word in distinct if vectors.row(word) < 0}
    concepts = {neighbour.name.concept.number: neighbour.name.concept for neighbour in neighbours}
    definitions = ("".join(index.definitions_of(concept)[:1])[:400] for concept in concepts.values())
    means = unit(vectors.means([phrase, *(content_words(words(text))[:DEFINITION_WORDS] for text in definitions)]))
    priors = {
        number: PER_DEFINITION_COSINE * cosine + PER_LOG_CHILDREN * math.log1p(index.hierarchy.child_count(number))
        for number, cosine in zip(concepts, (means[1:] * means[0]).sum(axis=1).tolist(), strict=True)
    }
    for neighbour, name in zip(neighbours, names, strict=True):
        yield (
            similarity(phrase, neighbour)
            + priors[neighbour.name.concept.number]
            - CONTRADICTION * contradicts(phrase, neighbour.words)
            - PER_EXTRA_WORD * sum(map(extra.__getitem__, name))
            - RARE_WORDS * sum(map(rare.__contains__, name)) / len(name)
            - PREFERRED * neighbour.name.preferred
        )


def _exact(query: Query, wanted: ConceptFilter) -> Sequence[Link]:
    links = exact_links(query.phrase, query.term) if query.term and query.is_exact else []
    return [link for link in links if wanted.allows(link.name.concept)]
