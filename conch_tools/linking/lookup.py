"""The look-up of candidates: exact names, then the nearest ones, once for each distinct phrase."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import Any

from conch_tools.index.compose import decode_vectors
from conch_tools.index.file import Index
from conch_tools.linking.exact import TermFinder
from conch_tools.linking.joins import is_attached
from conch_tools.linking.labeller import Example, Labeller
from conch_tools.linking.matches import NO_MENTION, Choice, MatchRules, Options
from conch_tools.linking.mention import Match
from conch_tools.linking.nearest import NameSearch, Neighbour
from conch_tools.linking.phrases import Phrase
from conch_tools.linking.queries import Key, Query, composed, key_of, query_as, read_query
from conch_tools.schema import ENGLISH, Span
from conch_tools.text.phrases import WORDS

CACHED_PHRASES = 150_000  # in each of two generations, so that the phrases still in use outlive a full cache
SEARCHED_NODES = 3
COMMON_WORDS = 15_000
MIN_MENTION_PROBABILITY = 0.4  # of a phrase without its context
MIN_SEARCH_PROBABILITY = 0.7  # the same, for a search; a phrase that may be misspelt needs only the other


def example_of(phrase: Phrase) -> Example:
    return Example(phrase.words[phrase.head], phrase.words[phrase.core : phrase.head])


class LookUp:
    def __init__(self, index: Index, labeller: Labeller | None, terms: TermFinder, exhaustive: bool) -> None:
        self._index, self._labeller, self._english = index, labeller, index.language == ENGLISH
        self.terms, self.search = terms, NameSearch(index, exhaustive)
        self._rules = MatchRules(self.terms, self.search, labeller.labels if labeller else [])
        self._known: dict[tuple[Any, ...], Options] = {}
        self._older: dict[tuple[Any, ...], Options] = {}

    def options_of(self, spans: Sequence[Span], joints: Iterable[int]) -> list[Options]:
        if len(self._known) > CACHED_PHRASES:
            self._older, self._known = self._known, {}
        keys = [  # a plain tuple of a Key's first fields is much quicker to make
            key_of(span, joint)
            if "expansion" in span or span["text"].isupper()
            else (span["text"], span.get("head"), span.get("vector"), joint)
            for span, joint in zip(spans, joints, strict=False)
        ]
        known = list(map(self._known.get, keys))
        missing = dict.fromkeys(key for key, options in zip(keys, known, strict=True) if options is None)
        read = {key: self._older.pop(key) for key in missing.keys() & self._older.keys()}
        new = [key for key in missing if key not in read] if read else missing
        read.update(zip(new, self._look_up(list(starmap(Key, new))), strict=True))
        self._known.update(read)
        return [read[key] if options is None else options for key, options in zip(keys, known, strict=True)]

    def query(self, key: Key, sense: int = 0) -> Query | None:
        return read_query(key, self.terms, self._english, sense)

    def _look_up(self, keys: Sequence[Key]) -> Iterator[Options]:
        queries = list(map(self.query, keys))
        inexact = {n: query for n, query in enumerate(queries) if query and not query.is_exact}
        likely = self._likely_mentions(inexact)
        worth = [n for n, chance in likely.items() if self._is_worth_a_search(inexact[n], chance)]
        worth.sort(key=lambda n: keys[n].text[::-1])  # the searches of like phrases meet the same nodes
        found = self._neighbours({keys[n]: inexact[n] for n in worth})
        neighbours = dict(zip(worth, found, strict=True))
        for n, (key, query) in enumerate(zip(keys, queries, strict=True)):
            options = self._rules.options(query, neighbours.get(n, ()), n in likely) if query else NO_MENTION
            yield self._with_other_senses(key, options) if query and len(key.expansions) > 1 else options

    def _likely_mentions(self, queries: Mapping[int, Query]) -> dict[int, float]:
        """The phrases that may be a mention, with their chances."""
        if not self._labeller:
            return dict.fromkeys(queries, 1.0)
        named = {n: 1.0 for n, query in queries.items() if query.term and query.term.label}
        others = [n for n in queries if n not in named and not self._is_plain_word(queries[n].phrase)]
        chances = 1 - self._labeller.probabilities([example_of(queries[n].phrase) for n in others])[:, 0]
        return named | {
            n: own for n, own in zip(others, chances.tolist(), strict=True) if own >= MIN_MENTION_PROBABILITY
        }

    def _is_plain_word(self, phrase: Phrase) -> bool:
        """A word that is common, and yet no name, is no mention on its own."""
        return phrase.core == len(phrase.words) - 1 and 0 <= self._index.vectors.row(phrase.words[-1]) < COMMON_WORDS

    def _is_worth_a_search(self, query: Query, chance: float) -> bool:
        phrase, shouted, term = query
        if phrase.is_coordination or (chance < MIN_SEARCH_PROBABILITY and all(map(self.search.is_known, phrase.words))):
            return False
        if phrase.unit_end < len(phrase.words):
            return is_attached(phrase, shouted, self.terms)
        unnamed = phrase.words[phrase.core : term.start] + phrase.words[term.end :] if term else ()
        return not term or any(word not in WORDS["qualifiers"] and not word[0].isdigit() for word in unnamed)

    def _neighbours(self, queries: Mapping[Key, Query]) -> list[list[Neighbour]]:
        vectors, cores = self._index.vectors, [phrase.words[phrase.core :] for phrase, _, _ in queries.values()]
        missing = iter(composed([key for key in queries if key.vector is None], vectors))
        encoded = [next(missing) if key.vector is None else key.vector for key in queries]
        return self.search.neighbours(cores, decode_vectors(encoded, vectors.dimensions), SEARCHED_NODES)

    def _with_other_senses(self, key: Key, first: Options) -> Options:
        """One sense for each meaning of an abbreviation. A meaning that is no name stands for no mention."""
        senses: list[Match] = []
        for number, expansion in enumerate(key.expansions):
            query = self.query(key, number)
            if query is None or (query.term and query.term.overridden):
                return first
            options = self._rules.options(query, (), False) if senses or first.choice == Choice.BY_LABELLER else first
            sense = options.matches[0] if options.matches else Match(None, [], query.phrase, 0, 0)
            senses.append(sense._replace(expansion=expansion))
        if not any(sense.links for sense in senses) and (literal := query_as(key, None, self.terms, self._english)):
            return self._rules.options(literal, (), False)
        return Options(Choice.BY_CONTEXT, senses)
