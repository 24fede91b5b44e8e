"""A short cut, which changes no result: mostly one cue plainly gives one effect, as in `No fever or chills`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conch_tools.qualifiers.assertion.passage import MAX_CANCEL
from conch_tools.qualifiers.assertion.pieces import WORDS
from conch_tools.qualifiers.assertion.rules import Meaning
from conch_tools.qualifiers.assertion.scopes import JOINS
from conch_tools.qualifiers.assertion.table import ASSERTIONS, BITS, DRUG
from conch_tools.qualifiers.assertion.walk import MentionArrays, Steps, Walk
from conch_tools.schema import PROBLEM, TEST, TREATMENT
from conch_tools.storage.matrices import Array

_ABSENT, _HYPOTHETICAL = BITS["absent"], BITS["hypothetical"]
# The field and the value that each effect sets, if no other comes with it.
_FIELDS: dict[int, tuple[str, Any]] = {
    **{BITS[effect]: ("assertion", effect) for effect in ASSERTIONS},
    **{BITS[effect]: ("status", effect) for effect in ("allergy", "avoid")},
    BITS["historical"]: ("historical", True),
}
_PLAIN = sum(_FIELDS)
_AFTER_SUBJECT = WORDS["verbs"] | WORDS["duration"]


def decide_plain(
    walk: Walk, spans: Sequence[Any], labels: Array, places: MentionArrays, steps: Steps, tried: Array
) -> Array:
    """Write the fields of those of the `tried` mentions that no word could change. Return which are done."""
    pieces, events = walk.pieces, walk.events
    nearest = np.flatnonzero(np.diff(steps.mention, prepend=-1) > 0)
    mention, effect, event = steps.mention[nearest], steps.scope[nearest], steps.event[nearest]
    is_plain = tried[mention] & (np.bitwise_or.reduceat(steps.scope | steps.doubtful, nearest) == effect)
    is_plain &= (effect & (effect - 1) == 0) & (effect & _PLAIN > 0)
    mention, effect, event = mention[is_plain], effect[is_plain], event[is_plain]

    own = labels[mention]
    is_plain = np.where(effect == _ABSENT, (own == PROBLEM) | (own == TEST), True)  # `No NSAIDs` may be an order
    is_plain &= (effect != _HYPOTHETICAL) | ((own != TEST) & (own != TREATMENT) & (own != DRUG))  # `if INR rises`
    is_plain &= _cancelled(walk, event) & effect == 0
    denied = np.flatnonzero(effect == _ABSENT)
    is_plain[denied] &= ~_may_be_subject(walk, places.first[mention[denied]], places.stop[mention[denied]])
    mention, effect, event = mention[is_plain], effect[is_plain], event[is_plain]

    text, columns = (
        pieces.text,
        (mention, effect, pieces.starts[events.first[event]], pieces.ends[events.stop[event] - 1]),
    )
    for n, bit, start, end in zip(*(column.tolist() for column in columns), strict=True):
        span, (field, value) = spans[n], _FIELDS[bit]
        span[field], span["cue"] = value, text[start:end]
    is_done = np.zeros(len(spans), np.bool_)
    is_done[mention] = True
    return is_done


def _cancelled(walk: Walk, event: Array) -> Array:
    """The effects that a word shortly before each cue cancels for some label."""
    before = np.maximum(walk.events.first[event] - np.arange(1, MAX_CANCEL + 1)[:, None], 0)
    effects = walk.pieces.lexicon.table(walk.rules.cancelled).take(walk.pieces.words.take(before))
    unions: Array = np.bitwise_or.reduce(effects)
    return unions


def _may_be_subject(walk: Walk, first: Array, stop: Array) -> Array:
    """Whether each mention may begin a clause of its own: `No fever, cough is improving`."""
    pieces, events = walk.pieces, walk.events
    is_predicate = walk.meanings[:, :, Meaning._fields.index("predicate")].any(axis=0)
    has_predicate = np.zeros(len(pieces.words), np.bool_)
    has_predicate[events.first[is_predicate.take(events.cue)]] = True
    goes_on = has_predicate[stop] | pieces.has_word(stop, _AFTER_SUBJECT) | pieces.has_word(first, WORDS["course"])
    found: Array = goes_on & pieces.has_word(first - 1, JOINS)
    return found
