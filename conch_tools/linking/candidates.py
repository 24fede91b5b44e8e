"""The selection step for candidates, which overlap and have no label: which of them are mentions, and of what."""

from collections.abc import Sequence
from itertools import groupby, pairwise, repeat

from conch_tools.index.file import Index
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.joins import joints
from conch_tools.linking.labeller import Labeller
from conch_tools.linking.lookup import LookUp, key_of
from conch_tools.linking.matches import NO_MENTION, Match
from conch_tools.linking.mention import Mention, extent
from conch_tools.linking.rank import nearest_matches
from conch_tools.linking.senses import choose_senses
from conch_tools.text.overlaps import best_apart


def select(candidates: Sequence[Mention], look_up: LookUp, index: Index, labeller: Labeller | None) -> list[Mention]:
    """Keep the best mentions of each sentence that do not overlap."""
    records = [candidate.record for candidate in candidates]
    joined = joints(records, [candidate.sentence for candidate in candidates])
    options = look_up.options_of(records, joined)
    kept = [n for n, own in enumerate(options) if own is not NO_MENTION]
    matches = choose_senses([records[n] for n in kept], [options[n] for n in kept], index, labeller)
    possible = [
        candidates[n]._replace(match=match)
        for n, match in zip(kept, matches, strict=True)
        # A joined name without a label stays for now, so that `date of discharge` hides `discharge`.
        if match and (match.label or (joined[n] and match.links and match.links[0].match != "vector"))
    ]
    apart = (own for _, group in groupby(possible, lambda own: own.sentence) for own in _apart(list(group)))
    return [mention for mention in apart if mention.match and mention.match.label]


def _apart(mentions: list[Mention]) -> list[Mention]:
    if all(first.record["end"] <= second.record["start"] for first, second in pairwise(mentions)):
        return mentions
    return [mentions[n] for n in best_apart([extent(mention.record, mention.match) for mention in mentions])]


def nearest_to_each(
    spans: Sequence[Mention], look_up: LookUp, index: Index, labeller: Labeller | None, wanted: ConceptFilter
) -> list[Mention]:
    """For `--all`. Context chooses for a shared name or an ambiguous abbreviation; any other gets its nearest name."""
    keys = [key_of(span.record) for span in spans]
    nearest = nearest_matches(list(dict.fromkeys(keys)), look_up, index, wanted, 1)
    matches: list[Match | None] = [nearest.get(key) for key in keys]
    named = [
        n
        for n, match in enumerate(matches)
        if match and (len(keys[n].expansions) > 1 or (len(match.links) > 1 and match.links[0].match != "vector"))
    ]
    some = [spans[n].record for n in named]
    for n, match in zip(named, choose_senses(some, look_up.options_of(some, repeat(0)), index, labeller), strict=True):
        if match and any(wanted.allows(link.name.concept) for link in match.links):
            matches[n] = match._replace(first=0, end=len(match.phrase.words))
    return [span._replace(match=match) for span, match in zip(spans, matches, strict=True)]
