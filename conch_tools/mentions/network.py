"""The finder: a small convolutional network that tags each token, run in numpy. docs/finder.md describes it."""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from conch_tools import data
from conch_tools.mentions.decoding import SINGLE, TAGS, decode
from conch_tools.mentions.features import GAPS, NEW_CELL, NEW_SENTENCE, Features, TokenFeatures, WordFeatures
from conch_tools.schema import ENGLISH, PROBLEM, ROLES
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array, Floats, group_means
from conch_tools.text.batch import Batch, Spans
from conch_tools.text.phrases import WORDS

KIND = model_file.Kind("finder", 1, "conch-train finder")
_STEP_TOKENS = 512  # about so many go through the layers together, and stay in the processor's cache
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
        names, gaps, self._sections, self._lead_ins = (_in_steps(arrays[name]) for name in TokenFeatures._fields)
        self._names_and_gaps = (names[:, None] + gaps).reshape(-1, gaps.shape[1])
        self._output = _on_grid(arrays["output.weight"]) / _STATE_STEPS

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        stored = model_file.load(path or data.FINDER, KIND)
        return cls(stored.settings, stored.arrays)

    def save(self, path: Path) -> None:
        model_file.save(path, KIND, self.settings, self.arrays)

    def find(self, batch: Batch) -> Spans:
        words, placed = self.features.of_tokens(batch)
        tokens = np.flatnonzero(np.repeat(~batch.is_heading, np.diff(batch.bounds)))
        placed = TokenFeatures._make(own[tokens] for own in placed)
        scores = self.scores(batch, words[tokens], placed)
        scores[SINGLE + ROLES.index(PROBLEM), batch.per_token(_is_denial)[tokens]] += _CERTAIN
        found = decode(scores, batch.cell_of[tokens] >= 0, placed.gaps >= NEW_CELL)
        found = found._replace(first=tokens[found.first], stop=tokens[found.stop - 1] + 1)
        naming = np.concatenate([[0], np.cumsum(batch.per_token(_may_name))])
        found = found.where(naming[found.stop] > naming[found.first])
        return Spans.of_tokens(batch, found.first, found.stop)._replace(
            labels=np.array(ROLES, object)[found.role].tolist(),
            confidence=found.confidence.astype(np.float64).round(3).tolist(),
        )

    def scores(self, batch: Batch, words: Array, placed: TokenFeatures) -> Floats:
        """A row for each tag, and a column for each token of some whole sentences. No token sees beyond its own."""
        embedded = batch.lexicon.table(self._embed)
        starts = np.flatnonzero(placed.gaps == NEW_SENTENCE)
        bounds = np.append(starts, len(words))
        by_sentence = self._sections[placed.sections[starts]] + self._lead_ins[placed.lead_ins[starts]]
        by_place = (  # each table, with its row for each token
            (self._names_and_gaps, placed.names * len(GAPS) + placed.gaps),
            (by_sentence, np.repeat(np.arange(len(starts)), np.diff(bounds))),
        )
        cuts = sorted({*bounds[np.searchsorted(bounds, range(0, len(words), _STEP_TOKENS))].tolist(), len(words)})
        reads = {dilation: _half_rows(bounds, cuts, dilation) for dilation in set(self.settings["dilations"])}
        scores = np.empty((TAGS, len(words)), np.float32)
        for first, stop in pairwise(cuts):
            states = np.empty((stop - first + 1, embedded.shape[1]), np.float32)
            states[-1] = 0  # stands for what lies beyond a sentence
            inputs = embedded.take(words[first:stop], axis=0, out=states[:-1], mode="clip")  # "raise" would buffer
            for table, rows in by_place:
                inputs += table.take(rows[first:stop], axis=0)
            for dilation, weight, bias in self._layers:
                _convolve(states, reads[dilation][first:stop], weight, bias)
            scores[:, first:stop] = (states[:-1] @ self._output).T
        scores += self.arrays["output.bias"][:, None]
        return scores

    def _embed(self, tokens: list[str]) -> Floats:
        parts = zip(WordFeatures._fields, self.features.of_words(tokens), strict=True)
        means = [group_means(self.arrays[name], *bags) * self.settings["scales"][name] for name, bags in parts]
        return _in_steps(sum(means[1:], means[0]))


def _convolve(states: Floats, read: Array, weight: Floats, bias: Floats) -> None:
    """Add a convolution of width 3, after a ReLU, to the states. `read` has the `_half_rows` of all but the last."""
    halves, own = states.reshape(2 * len(states), -1), states[:-1]
    changed = halves.take(read, axis=0, mode="clip").reshape(len(read), -1) @ weight
    changed += bias
    np.rint(changed, out=changed)
    changed += own
    np.maximum(own, changed, out=own)  # several times as quick as a maximum with 0


def _in_steps(states: Floats) -> Floats:
    steps: Floats = np.rint(states * np.float32(_STATE_STEPS))
    return steps


def _on_grid(weights: Floats) -> Floats:
    rounded: Floats = np.rint(weights * np.float32(_WEIGHT_STEPS)) / np.float32(_WEIGHT_STEPS)
    return rounded


def _may_name(tokens: list[str]) -> Array:
    """A mention needs a token with letters that does not only point to something, as those of `Figure 2B` do."""
    pointers, search = WORDS["pointers"], _LETTERED.search
    return np.array([(own.isalpha() or bool(search(own))) and own.lower() not in pointers for own in tokens], np.bool_)


def _is_denial(tokens: list[str]) -> Array:
    return np.array([own.lower() in WORDS["denials"] for own in tokens], np.bool_)


def _half_rows(bounds: Array, cuts: list[int], dilation: int) -> Array:
    """What a convolution reads for each token: both halves of its channels, the first half of its left neighbour's,
    and the second half of its right one's. That saves a third of the arithmetic.

    Sentences begin at `bounds`, and rows count from the last of the `cuts`. Both have one more entry, for the end.
    """
    sizes = np.diff(cuts).tolist()
    from_cut = 2 * np.arange(max(sizes, default=0))[:, None] + [0, 1, -2 * dilation, 2 * dilation + 1]
    read = np.concatenate([from_cut[:size] for size in [0, *sizes]])
    near_edge = np.arange(dilation)[:, None]
    read[np.minimum(bounds[:-1] + near_edge, len(read) - 1), 2] = _BEYOND
    read[np.maximum(bounds[1:] - 1 - near_edge, 0), 3] = _BEYOND
    return read
