"""The selection step for spans that have a label already, from the finder or a tagger: only the concept is open."""

from collections.abc import Sequence
from itertools import repeat

from conch_tools.index.file import Index
from conch_tools.linking.labeller import Labeller
from conch_tools.linking.lookup import LookUp
from conch_tools.linking.mention import Mention
from conch_tools.linking.senses import choose_senses


def match_labelled(spans: Sequence[Mention], look_up: LookUp, index: Index, labeller: Labeller | None) -> list[Mention]:
    """Each span stays whole and keeps its label. A concept with that label is preferred."""
    records = [span.record for span in spans]
    options = look_up.options_of(records, repeat(0))
    matched = []
    for span, own, chosen in zip(spans, options, choose_senses(records, options, index, labeller), strict=True):
        label = span.record.get("label")
        match = next((one for one in (chosen, *own.matches) if one and one.links and one.label == label), chosen)
        matched.append(span._replace(match=match and match._replace(label=label, first=0, end=len(match.phrase.words))))
    return matched
