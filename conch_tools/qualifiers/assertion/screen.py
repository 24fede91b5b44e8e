"""A quick test, over a batch's tokens, of which mentions a cue may reach. Most have none, and need no more work."""

from collections.abc import Collection, Container, Iterable
from functools import cache, lru_cache

import numpy as np

from conch_tools.qualifiers.assertion.cues import ANY_NUMBER, is_number, pieces_of
from conch_tools.storage.matrices import Array
from conch_tools.text.batch import Batch, Spans
from conch_tools.text.tokens import tokens_of

EVERY_LABEL = -1  # as a set of bits


class Screen:
    """Knows one keyword of each trigger: one that is a trigger by itself, or else its least common piece."""

    def __init__(
        self, cues: Iterable[tuple[str, bool, int]], common: Collection[str], triggers: Container[str]
    ) -> None:
        """Each cue comes with whether it follows its mention, and with the bits of its labels."""
        rank = cache(lambda key: (key[0].isalnum(), key in triggers, key not in common, len(key)))
        self._labels: dict[str, list[int]] = {}  # by keyword: of the cues before a mention, and of those after it
        for cue, is_behind, labels in sorted(cues, key=lambda own: " " in own[0]):
            key, *others = keys = cue.split()
            if others:
                if any(
                    own in self._labels and not labels & ~self._labels[own][is_behind] for own in keys if own != "-"
                ):
                    continue  # `not` serves for `not aware of`
                key = max(keys, key=rank)
            if not key.isalpha() and key != ANY_NUMBER:
                key = _keys(tokens_of(key)[0][0])[0]  # the piece `ckd3` is two tokens
            self._labels.setdefault(key, [0, 0])[is_behind] |= labels
        self.may_lead = lru_cache(4096)(self._may_lead)

    def _may_lead(self, lead_in: str) -> bool:
        return any(key in self._labels for run in lead_in.split() for own in tokens_of(run) for key in _keys(own[0]))

    def near_cues(self, batch: Batch, spans: Spans, labels: Array) -> Array:
        """For each span, with the bits of its label, whether its sentence may have a cue or a form for it."""
        near = np.zeros(len(labels), np.bool_)
        table = batch.lexicon.table(self._describe)
        tokens = np.flatnonzero((table[:, 0] | table[:, 1])[batch.words])
        reaches = (batch.bounds[spans.sentence], spans.stop), (spans.first, batch.bounds[spans.sentence + 1])
        for bits, (first, stop) in zip(table[batch.words[tokens]].T, reaches, strict=True):
            for label in set(labels.tolist()):
                own = tokens[bits & label != 0]
                near |= (labels == label) & (np.searchsorted(own, first) < np.searchsorted(own, stop))
        cells = batch.cell_of
        later_cells = np.flatnonzero((cells[1:] != cells[:-1]) & (np.diff(batch.sentence_of) == 0))
        later_cells = later_cells[(cells[later_cells] >= 0) | (cells[later_cells + 1] > 0)]  # not just after a bullet
        return near | np.isin(spans.sentence, batch.sentence_of[later_cells], kind="table")

    def _describe(self, tokens: list[str]) -> Array:
        labels = np.zeros((len(tokens), 2), np.int32)
        for n, token in enumerate(tokens):
            for key in _keys(token):
                if key in self._labels:
                    labels[n] |= self._labels[key]
        return labels


def _keys(token: str) -> list[str]:
    """The token's pieces, without the hyphen of `x-ray`."""
    keys = [key for key, _, _ in pieces_of(token)]
    if len(keys) == 1 and not is_number(keys[0]):
        return keys
    return [key for key in keys if key != "-"] + [ANY_NUMBER] * any(map(is_number, keys))
