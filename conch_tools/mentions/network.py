"""The finder: a small convolutional network that tags each token, run in numpy. docs/finder.md describes it."""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from conch_tools import data
from conch_tools.mentions.decoding import SINGLE, TAGS, Decoded, decode
from conch_tools.mentions.features import NEW_CELL, Features, TokenFeatures, WordFeatures
from conch_tools.schema import ENGLISH, PROBLEM, ROLES
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array, Floats, group_means
from conch_tools.text.batch import Batch, Spans
from conch_tools.text.phrases import WORDS

KIND = model_file.Kind("finder", 1, "conch-train finder")
_STEP_TOKENS = 768  # about so many go through the layers together, and stay in the processor's cache
_LETTERED = re.compile(r"^[^\W\d_]|[^\W\d_].")
_CERTAIN = 40.0  # log odds
_BEYOND = 1 << 40  # a row number that is clipped to the last row

# BLAS adds in an order that depends on a token's place in the batch. So states are whole numbers of small steps, and
# weights multiples of another, and float32 holds their sums exactly.
_STATE_STEPS, _WEIGHT_STEPS = 256, 512


class NetworkFinder:
    language, is_network = ENGLISH, True

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        """The tables of WordFeatures are 8-bit, each with a scale in `settings`."""
        self.settings, self.arrays = settings, arrays
        self.features = Features(settings["listed"], arrays)
        self._layers = [
            (dilation, _on_grid(arrays[f"layers.{n}.weight"]), _in_steps(arrays[f"layers.{n}.bias"]))
            for n, dilation in enumerate(settings["dilations"])
        ]
        self._by_place = [_in_steps(arrays[name]) for name in TokenFeatures._fields]
        self._output = _on_grid(arrays["output.weight"]) / _STATE_STEPS

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        stored = model_file.load(path or data.FINDER, KIND)
        return cls(stored.settings, stored.arrays)

    def save(self, path: Path) -> None:
        model_file.save(path, KIND, self.settings, self.arrays)

    def find(self, batch: Batch) -> Spans:
        words, placed = self.features.of_tokens(batch)
        headings = np.array(["heading" in sentence for sentence in batch.sentences], np.bool_)
        allowed = ~headings[batch.sentence_of] & (batch.cell_of >= 0)
        scores = self.scores(batch, words, placed)
        scores[SINGLE + ROLES.index(PROBLEM), batch.per_token(_is_denial)] += _CERTAIN
        found = decode(scores, allowed, placed.gaps >= NEW_CELL)
        naming = np.concatenate([[0], np.cumsum(batch.per_token(_may_name))])
        found = Decoded._make(own[naming[found.stop] > naming[found.first]] for own in found)
        return Spans.of_tokens(batch, found.first, found.stop)._replace(
            labels=[ROLES[role] for role in found.role.tolist()],
            confidence=found.confidence.astype(np.float64).round(3).tolist(),
        )

    def scores(self, batch: Batch, words: Array, placed: TokenFeatures) -> Floats:
        """A row for each tag, and a column for each token. No token sees beyond its sentence."""
        embedded = batch.lexicon.table(self._embed)
        reads = {dilation: _half_rows(batch, dilation) for dilation in set(self.settings["dilations"])}
        cuts = batch.bounds[np.searchsorted(batch.bounds, range(0, len(batch), _STEP_TOKENS))]
        scores = np.empty((TAGS, len(batch)), np.float32)
        for first, stop in pairwise(sorted({*cuts.tolist(), len(batch)})):
            inputs = embedded.take(words[first:stop], axis=0)
            for table, rows in zip(self._by_place, placed, strict=True):
                inputs += table.take(rows[first:stop], axis=0)
            own = {dilation: read[first:stop] - 2 * first for dilation, read in reads.items()}
            scores[:, first:stop] = self._convolve(inputs, own).T
        scores += self.arrays["output.bias"][:, None]
        return scores

    def _embed(self, tokens: list[str]) -> Floats:
        parts = zip(WordFeatures._fields, self.features.of_words(tokens), strict=True)
        means = [group_means(self.arrays[name], *bags) * self.settings["scales"][name] for name, bags in parts]
        return _in_steps(sum(means[1:], means[0]))

    def _convolve(self, inputs: Floats, reads: Mapping[int, Array]) -> Floats:
        """Residual convolutions of width 3 over whole sentences. `reads` has each dilation's `_half_rows`."""
        count, width = inputs.shape
        states = np.zeros((count + 1, width), np.float32)  # the last row stands for what lies beyond a sentence
        states[:count] = inputs
        halves = states.reshape(-1, width // 2)
        for dilation, weight, bias in self._layers:
            change = halves.take(reads[dilation], axis=0, mode="clip").reshape(count, -1) @ weight
            change += bias
            states[:count] += np.rint(np.maximum(change, 0, out=change), out=change)
        return np.asarray(states[:count] @ self._output, np.float32)


def _in_steps(states: Floats) -> Floats:
    steps: Floats = np.rint(states * np.float32(_STATE_STEPS))
    return steps


def _on_grid(weights: Floats) -> Floats:
    rounded: Floats = np.rint(weights * np.float32(_WEIGHT_STEPS)) / np.float32(_WEIGHT_STEPS)
    return rounded


def _may_name(tokens: list[str]) -> Array:
    """A mention needs a token with letters that does not only point to something, as those of `Figure 2B` do."""
    return np.array([bool(_LETTERED.search(own)) and own.lower() not in WORDS["pointers"] for own in tokens], np.bool_)


def _is_denial(tokens: list[str]) -> Array:
    return np.array([own.lower() in WORDS["denials"] for own in tokens], np.bool_)


def _half_rows(batch: Batch, dilation: int) -> Array:
    """What a convolution reads for each token: both halves of its channels, the first half of its left neighbour's,
    and the second half of its right one's. That saves a third of the arithmetic."""
    read = np.full((len(batch), 4), _BEYOND)
    own = 2 * np.arange(len(batch))
    read[:, 0], read[:, 1] = own, own + 1
    lefts = np.flatnonzero(batch.sentence_of[:-dilation] == batch.sentence_of[dilation:])
    read[lefts + dilation, 2], read[lefts, 3] = own[lefts], own[lefts + dilation] + 1
    return read
