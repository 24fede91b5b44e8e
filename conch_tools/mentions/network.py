"""The finder: a small convolutional network that tags each token, run in numpy. docs/finder.md describes it."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from conch_tools import data
from conch_tools.mentions.decoding import TAGS, decode
from conch_tools.mentions.features import NEW_CELL, Features, TokenFeatures, WordFeatures, words_meant
from conch_tools.schema import ENGLISH, ROLES
from conch_tools.storage import model_file
from conch_tools.storage.matrices import BLOCK_ROWS, Array, Floats, group_means, multiply
from conch_tools.text.batch import Batch, Spans

KIND = model_file.Kind("finder", 1, "conch-train finder")
_STEP_TOKENS = 768  # about so many go through the layers together, and stay in the processor's cache


class NetworkFinder:
    language, is_network = ENGLISH, True

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        """The tables of WordFeatures are 8-bit, each with a scale in `settings`."""
        self.settings, self.arrays = settings, arrays
        self.features = Features(settings["sections"], arrays)
        self._layers = [
            (dilation, arrays[f"layers.{n}.weight"], arrays[f"layers.{n}.bias"])
            for n, dilation in enumerate(settings["dilations"])
        ]

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        stored = model_file.load(path or data.FINDER, KIND)
        return cls(stored.settings, stored.arrays)

    def save(self, path: Path) -> None:
        model_file.save(path, KIND, self.settings, self.arrays)

    def find(self, batch: Batch) -> Spans:
        placed = self.features.of_tokens(batch)
        headings = np.array(["heading" in sentence for sentence in batch.sentences], np.bool_)
        allowed = ~headings[batch.sentence_of] & (batch.cell_of >= 0)
        new_cell = np.diff(batch.cell_of, prepend=0) != 0
        found = decode(self.scores(batch, placed), allowed, (placed.gaps >= NEW_CELL) | new_cell)
        return Spans.of_tokens(batch, found.first, found.stop)._replace(
            labels=[ROLES[role] for role in found.role.tolist()],
            confidence=found.confidence.astype(np.float64).round(3).tolist(),
        )

    def scores(self, batch: Batch, placed: TokenFeatures) -> Floats:
        """A row for each tag, and a column for each token. No token sees beyond its sentence."""
        words = words_meant(batch)
        embedded = batch.lexicon.table(self._embed)
        before = np.arange(len(batch)) - batch.bounds[batch.sentence_of]  # how many tokens of its sentence
        after = batch.bounds[batch.sentence_of + 1] - np.arange(len(batch)) - 1
        cuts = batch.bounds[np.searchsorted(batch.bounds, range(0, len(batch), _STEP_TOKENS))]
        scores = np.empty((TAGS, len(batch)), np.float32)
        for first, stop in pairwise(sorted({*cuts.tolist(), len(batch)})):
            inputs = embedded.take(words[first:stop], axis=0)
            for name, rows in zip(TokenFeatures._fields, placed, strict=True):
                inputs += self.arrays[name].take(rows[first:stop], axis=0)
            scores[:, first:stop] = self._convolve(inputs, before[first:stop], after[first:stop]).T
        scores += self.arrays["output.bias"][:, None]
        return scores

    def _embed(self, tokens: list[str]) -> Floats:
        parts = zip(WordFeatures._fields, self.features.of_words(tokens), strict=True)
        means = [group_means(self.arrays[name], *bags) * self.settings["scales"][name] for name, bags in parts]
        embedded: Floats = sum(means[1:], means[0])
        return embedded

    def _convolve(self, inputs: Floats, before: Array, after: Array) -> Floats:
        """Residual convolutions of width 3. Each reads a token, the first half of the channels of its left neighbour,
        and the second half of its right one's, which saves a third of the arithmetic."""
        count, width = inputs.shape
        padded = count + -count % BLOCK_ROWS
        states = np.zeros((padded + 1, width), np.float32)  # the last row stands for what lies beyond a sentence
        states[:count] = inputs
        halves, own = states.reshape(-1, width // 2), 2 * np.arange(count)
        read = np.full((padded, 4), 2 * padded)
        read[:count, 0], read[:count, 1] = own, own + 1
        for dilation, weight, bias in self._layers:
            read[:count, 2] = np.where(before >= dilation, own - 2 * dilation, 2 * padded)
            read[:count, 3] = np.where(after >= dilation, own + 2 * dilation + 1, 2 * padded)
            change = multiply(halves.take(read, axis=0).reshape(padded, -1), weight)
            change += bias
            states[:padded] += np.maximum(change, 0, out=change)
        return multiply(states[:padded], self.arrays["output.weight"])[:count]
