"""The ranker's features of a phrase and a name: how their words pair off, and whether their labels agree."""

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from conch_tools.linking.pairing import MAX_COMPARED, UNKNOWN
from conch_tools.linking.tables import ANY_LABEL, KINDS, MARK, NEGATING, Concepts, Texts
from conch_tools.schema import ROLES
from conch_tools.storage.matrices import Array

SWAPPED = 0.4  # the least loss, on both sides, at which a name has one word in place of another
_FIRST_POLES = 0x5555555555555555
_WORD_SETS = np.arange(1 << MAX_COMPARED)[:, None] >> np.arange(MAX_COMPARED) & 1  # by a bit for each word
_FIRST, _LAST = _WORD_SETS.argmax(axis=1), MAX_COMPARED - 1 - _WORD_SETS[:, ::-1].argmax(axis=1)
_HAS_GAP = _WORD_SETS.sum(axis=1) <= _LAST - _FIRST


def cosines(pairs: Array, phrases: Texts, names: Texts) -> Array:
    found: Array = pairs["product"] / phrases.lengths / names.lengths
    return found


def paired_words(pairs: Array, phrases: Texts) -> tuple[Array, Array]:
    """The first and the last of each phrase's compared words that the name accounts for. If none, of them all."""
    paired = pairs["dropped"]["paired"]
    return _FIRST[paired], np.minimum(_LAST[paired], phrases.sizes - 1)


def word_features(pairs: Array, phrases: Texts, names: Texts) -> dict[str, Array]:
    """Of each pair of a phrase and a name, from `pair_off`. The ranker's weights are in this order."""
    dropped, added = pairs["dropped"], pairs["added"]
    weight, ours, theirs = np.maximum(dropped["weight"], 1e-6), dropped["poles"], added["poles"]
    opposed = ((ours & _FIRST_POLES) << 1 | ours >> 1 & _FIRST_POLES) & theirs & ~ours
    adds_nothing, drops_nothing = added["count"] == 0, dropped["count"] == 0
    swapped = np.minimum(added["most"], dropped["meant_most"])  # it lacks a word, and has another in its place
    return {
        "cosine": cosines(pairs, phrases, names),
        "share accounted for": 1 - dropped["meant_weighted"] / weight,
        "letters": cpdist(phrases.spellings.tolist(), names.spellings.tolist(), scorer=Indel.normalized_similarity),
        "adds nothing": adds_nothing,
        "most added": added["most"],
        "all added": added["total"] / 2,
        "pairs of words added": added["count"] / 2,
        "share added": added["weighted"] / np.maximum(added["weight"], 1e-6),
        "heaviest added": np.minimum(added["heaviest"] / weight, 2),
        "site added": added["of_site"],
        "qualifier added": added["of_qualifier"],
        "drops nothing": drops_nothing,
        "same words": adds_nothing & drops_nothing,
        "most dropped": dropped["meant_most"],
        "all dropped": dropped["meant_total"] / 2,
        "share of words dropped": dropped["count"] / phrases.sizes,
        "share dropped": dropped["weighted"] / weight,
        "dropped after the head": dropped["meant_after_head"] / 2,
        "head dropped": dropped["of_head"],
        "head has no twin": dropped["head_is_alone"],
        "site dropped": dropped["of_site"],
        "abnormality dropped": dropped["of_abnormal"],
        "drops a word between two": _HAS_GAP[dropped["paired"]],
        "unknown word added": added["flags"] & UNKNOWN != 0,
        "unknown word dropped": dropped["flags"] & UNKNOWN != 0,
        "mark added": added["flags"] & MARK != 0,
        "mark dropped": dropped["flags"] & MARK != 0,
        "negation differs": (added["flags"] ^ dropped["flags"]) & NEGATING != 0,
        "opposed": opposed != 0,
        "pole added": theirs != 0,
        "swapped": swapped,
        "swaps a word": swapped > SWAPPED,
        "swaps a site": (swapped > SWAPPED) & (dropped["of_site"] > SWAPPED),
        "look-alike": pairs["has_look_alike"],
        "typo": pairs["has_typo"],
        "phrase of one word": phrases.sizes == 1,
        "phrase's words": np.minimum(phrases.sizes, 6) / 3,
        "name of one word": names.sizes == 1,
        "name's words": np.minimum(names.sizes, 6) / 3,
    }


def label_features(labels: Array, roles: Array, concepts: Concepts) -> list[Array]:
    """For each pair: whether the phrase has a label, and if the concept's differs, which two they are."""
    unsaid = (labels == ANY_LABEL) | (concepts.labels == ANY_LABEL)
    differs = ~unsaid & (labels != concepts.labels)
    has_role = roles == np.arange(len(ROLES))[:, None]
    return [
        unsaid,
        differs,
        *has_role[1:],
        *has_role & differs,
        *(concepts.kinds == np.arange(len(KINDS))[:, None]) & differs,
    ]
