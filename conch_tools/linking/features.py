"""The ranker's features of a phrase and a name: how their words pair off, and whether their labels agree."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Indel, Prefix
from rapidfuzz.process import cpdist

from conch_tools.linking.tables import (
    ABNORMAL,
    ANY_LABEL,
    KINDS,
    KNOWN,
    MARK,
    NEGATING,
    QUALIFIER,
    SITE,
    STEPS,
    Concepts,
    Texts,
    Words,
)
from conch_tools.schema import ROLES
from conch_tools.storage.matrices import Array, Floats

PAIRED = 0.6  # the least likeness of two words that stand for each other
RELATED = 0.4  # the least at which their letters are compared
PAIRS_ADDED, DROPS_NOTHING, SHARE_UNMATCHED, SWAPS_A_WORD = 6, 11, 15, 31  # places among the features
_FIRST_POLES = 0x5555555555555555


class _Side(NamedTuple):
    """Phrases or names as padded arrays: a row for each position of a word, and a column for each text."""

    rows: Array
    real: Array
    weights: Array
    flags: Array
    directions: Floats  # of the distinct words
    places: Array  # among those

    def has(self, flag: np.uint8) -> Array:
        found: Array = self.flags & flag != 0
        return found


def _side(words: Words, texts: Texts) -> _Side:
    rows = np.ascontiguousarray(texts.words[:, : texts.sizes.max()].T, np.intp)
    seen = np.zeros(rows.max() + 1, np.bool_)
    seen[rows] = True
    distinct, places = np.flatnonzero(seen), np.empty(len(seen), np.intp)
    places[distinct] = np.arange(len(distinct))
    directions = words.directions[distinct].astype(np.float32)
    return _Side(rows, rows > 0, words.weights[rows], words.flags[rows], directions, places[rows])


def _total(values: Array) -> Floats:
    """Sums over the positions, strictly in order, so that padding never changes how they round."""
    total: Floats = values[0].astype(np.float32)
    for row in values[1:]:
        total += row
    return total


def word_features(words: Words, phrases: Texts, names: Texts, heads: Array) -> tuple[list[Array], Array]:
    """Features of each pair of a phrase and a name; and a column for each, of the phrase's words that the name has.

    The first two are the cosine, and the share of the phrase that the name accounts for.
    """
    phrase, name = _side(words, phrases), _side(words, names)
    table = name.directions @ phrase.directions.T
    # By word of the name, word of the phrase, and pair.
    cosines = table.reshape(-1).take((name.places * table.shape[1])[:, None] + phrase.places) / np.float32(STEPS**2)
    same = (words.keys[name.rows][:, None] == words.keys[phrase.rows]) & phrase.real
    new, lost = name.real & ~same.any(axis=1), phrase.real & ~same.any(axis=0)
    # A word that has its twin on the other side stands for no other word.
    likeness = np.maximum(cosines.clip(0, 1) * (new[:, None] & lost), same)
    alike, typo = _weigh_letters(likeness, same, words, phrase, name)
    kept = likeness.max(axis=0)
    added, dropped = (1 - likeness.max(axis=1)) * name.real, (1 - kept) * phrase.real
    meant, used = dropped * ~phrase.has(QUALIFIER), kept >= PAIRED
    pairs, weight = np.arange(len(heads)), np.maximum(_total(phrase.weights), 1e-6)
    ours, theirs = (np.bitwise_or.reduce(words.poles[side.rows] * odd) for side, odd in ((phrase, lost), (name, new)))
    opposed = ((ours & _FIRST_POLES) << 1 | ours >> 1 & _FIRST_POLES) & theirs & ~ours
    adds_nothing, drops_nothing = ~new.any(axis=0), ~lost.any(axis=0)
    swapped = np.minimum(added.max(axis=0), meant.max(axis=0))  # it lacks a word, and has another in its place
    features = [
        _total(_total(cosines * name.weights[:, None]) * phrase.weights) / phrases.lengths / names.lengths,
        1 - _total(meant * phrase.weights) / weight,
        cpdist(phrases.spellings.tolist(), names.spellings.tolist(), scorer=Indel.normalized_similarity),
        # What the name adds
        adds_nothing,
        added.max(axis=0),
        _total(added) / 2,
        _total(new) / 2,  # PAIRS_ADDED
        _total(added * name.weights) / np.maximum(_total(name.weights), 1e-6),
        np.minimum((added * name.weights).max(axis=0) / weight, 2),
        *((added * name.has(flag)).max(axis=0) for flag in (SITE, QUALIFIER)),
        # What it drops
        drops_nothing,  # DROPS_NOTHING
        adds_nothing & drops_nothing,
        meant.max(axis=0),
        _total(meant) / 2,
        _total(lost) / phrases.sizes,  # SHARE_UNMATCHED
        _total(dropped * phrase.weights) / weight,
        _total(meant * (np.arange(len(meant))[:, None] > heads)) / 2,
        dropped[heads, pairs],
        lost[heads, pairs],
        *((dropped * phrase.has(flag)).max(axis=0) for flag in (SITE, ABNORMAL)),
        len(used) - used[::-1].argmax(axis=0) - used.argmax(axis=0) > used.sum(axis=0),  # a word between two it keeps
        # How they clash
        (new & ~name.has(KNOWN)).any(axis=0),
        (lost & ~phrase.has(KNOWN)).any(axis=0),
        (new & name.has(MARK)).any(axis=0),
        (lost & phrase.has(MARK)).any(axis=0),
        (new & name.has(NEGATING)).any(axis=0) != (lost & phrase.has(NEGATING)).any(axis=0),
        opposed != 0,
        theirs != 0,
        swapped,
        swapped > 1 - PAIRED,  # SWAPS_A_WORD
        (swapped > 1 - PAIRED) & (dropped * phrase.has(SITE) > 1 - PAIRED).any(axis=0),
        alike,
        typo,
        *(size for own in (phrases.sizes, names.sizes) for size in (own == 1, np.minimum(own, 6) / 3)),
    ]
    return features, used


def _weigh_letters(likeness: Floats, same: Array, words: Words, phrase: _Side, name: _Side) -> tuple[Array, Array]:
    """Correct the likeness of unknown words, and say for each pair whether it rests on a look-alike, or on a typo.

    Subwords put `ileum` beside `ilium`, and a word without a row of its own has only subwords. So letters decide there.
    """
    places = np.flatnonzero((likeness > RELATED) & ~same)
    at, position, pair = np.unravel_index(places, likeness.shape)
    ours, theirs = words.texts[phrase.rows[position, pair]].tolist(), words.texts[name.rows[at, pair]].tolist()
    longest = np.maximum(*(np.fromiter(map(len, own), np.intp, len(own)) for own in (ours, theirs)))
    edits, shared = (cpdist(ours, theirs, scorer=how, dtype=np.int32) for how in (OSA.distance, Prefix.similarity))
    known = phrase.flags[position, pair] & name.flags[at, pair] & KNOWN != 0
    misspelt = (shared > 0) & (edits <= (longest >= np.where(known, 8, 5)).astype(int) + (~known & (longest >= 10)))
    inflected = (shared >= 4) & (longest - shared <= np.where(known, 5, 3)) & (shared * 2 >= longest)
    by_letters = ~misspelt & ~inflected & (~known | (shared >= 4) | (edits * 2 < longest))
    values = likeness.flat[places]
    likeness.flat[places] = np.where(known, values, np.where(misspelt, 0.95, np.where(by_letters, values / 2, values)))
    alike, typo = np.zeros((2, likeness.shape[2]), np.bool_)
    alike[pair[by_letters & (values >= PAIRED)]] = True
    typo[pair[misspelt]] = True
    return alike, typo


def label_features(labels: Array, roles: Array, concepts: Concepts) -> list[Array]:
    """For each pair: whether the phrase has a label, and if the concept's differs, which two they are."""
    unsaid = (labels == ANY_LABEL) | (concepts.labels == ANY_LABEL)
    differs = ~unsaid & (labels != concepts.labels)
    return [
        unsaid,
        differs,
        *(roles == n for n in range(1, len(ROLES))),
        *(differs & (roles == n) for n in range(len(ROLES))),
        *(differs & (concepts.kinds == n) for n in range(len(KINDS))),
    ]
