"""The route for candidates, which overlap and have no label: which of them are mentions, and of what."""

from collections.abc import Sequence
from itertools import groupby, pairwise, repeat

from conch_tools.index.file import Index
from conch_tools.linking.exact import TermFinder
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.labeller import open_labeller
from conch_tools.linking.links import Link, exact_links
from conch_tools.linking.lookup import LookUp
from conch_tools.linking.matches import NO_MENTION
from conch_tools.linking.mention import Match, Mention, extent
from conch_tools.linking.queries import Key, Query, key_of, request_for, unusual_vectors
from conch_tools.linking.rank import Ranker
from conch_tools.linking.senses import choose_senses
from conch_tools.linking.settings import LinkSettings
from conch_tools.mentions.patterns import joints
from conch_tools.text.overlaps import best_apart


class CandidateRoute:
    def __init__(self, index: Index, terms: TermFinder, settings: LinkSettings) -> None:
        self._index, self._labeller = index, open_labeller(settings.labeller, index)
        self._look_up = LookUp(index, self._labeller, terms, settings.exhaustive)

    def select(self, candidates: Sequence[Mention]) -> list[Mention]:
        """Keep the best mentions of each sentence that do not overlap."""
        records = [candidate.record for candidate in candidates]
        joined = joints(records, [candidate.sentence for candidate in candidates])
        options = self._look_up.options_of(records, joined)
        kept = [n for n, own in enumerate(options) if own is not NO_MENTION]
        matches = choose_senses([records[n] for n in kept], [options[n] for n in kept], self._index, self._labeller)
        possible = [
            candidates[n]._replace(match=match)
            for n, match in zip(kept, matches, strict=True)
            # A joined name without a label stays for now, so that `date of discharge` hides `discharge`.
            if match and (match.label or (joined[n] and match.links and match.links[0].match != "vector"))
        ]
        apart = (own for _, group in groupby(possible, lambda own: own.sentence) for own in _apart(list(group)))
        return [mention for mention in apart if mention.match and mention.match.label]

    def nearest_to_each(self, spans: Sequence[Mention], ranker: Ranker, wanted: ConceptFilter) -> list[Mention]:
        """For --all. Context chooses for a shared name or an ambiguous abbreviation; the ranker for any other."""
        keys = [key_of(span.record) for span in spans]
        nearest = self._nearest(keys, ranker, wanted)
        matches: list[Match | None] = [nearest.get(key) for key in keys]
        named = [
            n for n, match in enumerate(matches) if match and (len(keys[n].expansions) > 1 or len(match.links) > 1)
        ]
        some = [spans[n].record for n in named]
        chosen = choose_senses(some, self._look_up.options_of(some, repeat(0)), self._index, self._labeller)
        for n, match in zip(named, chosen, strict=True):
            if match and any(wanted.allows(link.name.concept) for link in match.links):
                matches[n] = match._replace(first=0, end=len(match.phrase.words))
        return [span._replace(match=match) for span, match in zip(spans, matches, strict=True)]

    def _nearest(self, keys: Sequence[Key], ranker: Ranker, wanted: ConceptFilter) -> dict[Key, Match]:
        queries = {key: found for key in dict.fromkeys(keys) if (found := self._look_up.query(key))}
        links = {key: _exact(query, wanted) for key, query in queries.items()}
        pending = [key for key in queries if not links[key]]
        given = unusual_vectors(pending, self._index.vectors)
        requests = [request_for(*queries[key][:2], None, given.get(key), self._index.vectors) for key in pending]
        links.update(zip(pending, ranker.nearest(requests, 1), strict=True))
        return {
            key: Match(links[key][0].label if links[key] else None, links[key], phrase, 0, len(phrase.words))
            for key, (phrase, _, _) in queries.items()
        }


def _exact(query: Query, wanted: ConceptFilter) -> list[Link]:
    links = exact_links(query.phrase, query.term) if query.term and query.is_exact else []
    return [link for link in links if wanted.allows(link.name.concept)]


def _apart(mentions: list[Mention]) -> list[Mention]:
    if all(first.record["end"] <= second.record["start"] for first, second in pairwise(mentions)):
        return mentions
    return [mentions[n] for n in best_apart([extent(mention.record, mention.match) for mention in mentions])]
