"""The choice among a candidate's senses, by its context."""

import math
import re
from collections.abc import Sequence

import numpy as np

from conch_tools.index.file import Index
from conch_tools.linking.context import PER_RANK, topic_evidence
from conch_tools.linking.labeller import NOTHING, Example, Labeller, context_of
from conch_tools.linking.lookup import example_of
from conch_tools.linking.matches import Choice, Options
from conch_tools.linking.mention import Match
from conch_tools.linking.roles import Roles
from conch_tools.schema import TEST, Span
from conch_tools.text.phrases import WORDS
from conch_tools.text.units import unit_pattern

MIN_LABEL_PROBABILITY = 0.7
# The evidence for a sense is a sum of logarithms of odds.
AGAINST_NO_MENTION = 1.0  # since most phrases are none, the labeller leans that way
FOR_MEASURED = 2.5  # for a test, if a number follows that is no dose
_BEFORE_VALUE, _DOSE_UNIT = "|".join(sorted(WORDS["before_value"])), unit_pattern("dose", "count")
_VALUE = re.compile(rf"(?:(?:{_BEFORE_VALUE}) )?\d[\d.,/]*+(?! (?:{_DOSE_UNIT})\b(?! / d?l\b))")


def choose_senses(
    spans: Sequence[Span], looked_up: Sequence[Options], index: Index, labeller: Labeller | None
) -> list[Match | None]:
    chosen = [options.matches[0] if options.matches else None for options in looked_up]
    unnamed = [n for n, options in enumerate(looked_up) if options.choice is Choice.BY_LABELLER]
    if labeller and unnamed:
        examples = [_in_context(example_of(looked_up[n].matches[0].phrase), spans[n]) for n in unnamed]
        probabilities = labeller.probabilities(examples)[:, 1:]
        best = np.where(probabilities.max(axis=1) >= MIN_LABEL_PROBABILITY, probabilities.argmax(axis=1) + 1, 0)
        for n, column in zip(unnamed, best.tolist(), strict=True):
            chosen[n] = looked_up[n].matches[column]
    test = Roles(index).label(TEST)
    ambiguous = [n for n, options in enumerate(looked_up) if options.choice is Choice.BY_CONTEXT]
    by_label = _label_evidence([spans[n] for n in ambiguous], [looked_up[n] for n in ambiguous], labeller)
    for n, label_evidence in zip(ambiguous, by_label, strict=True):
        senses = looked_up[n].matches
        if _VALUE.match(" ".join(spans[n].get("right", [])[:5])):
            label_evidence = label_evidence | {test: label_evidence.get(test, 0) + FOR_MEASURED}
        around = [*spans[n].get("left", ()), *spans[n].get("right", ())]
        by_topic = topic_evidence(around, senses, index) if _share_a_label(senses) else [0.0] * len(senses)
        evidence = [
            label_evidence.get(sense.label, 0) + by_topic[rank] - PER_RANK * rank for rank, sense in enumerate(senses)
        ]
        chosen[n] = senses[evidence.index(max(evidence))]
    return chosen


def _in_context(example: Example, span: Span) -> Example:
    return Example(example.head, example.modifiers, context_of(span), span.get("section"))


def _share_a_label(senses: Sequence[Match]) -> bool:
    return len({sense.label for sense in senses}) < len(senses)


def _label_evidence(
    spans: Sequence[Span], looked_up: Sequence[Options], labeller: Labeller | None
) -> list[dict[str | None, float]]:
    """What each label gains from all but the ambiguous name itself."""
    if not labeller:
        return [{None: -math.inf}] * len(spans)
    examples = []
    for span, options in zip(spans, looked_up, strict=True):
        sense = options.matches[0]
        modifiers = sense.phrase.words[sense.phrase.core : sense.links[0].first if sense.links else 0]
        examples.append(_in_context(Example(NOTHING, modifiers), span))
    evidence = np.log(labeller.probabilities(examples) + 1e-6)
    evidence[:, 0] -= AGAINST_NO_MENTION
    evidence -= evidence.max(axis=1, keepdims=True)
    return [dict(zip(labeller.labels, row, strict=True)) for row in evidence.tolist()]
