"""A small network that says whether a phrase is a mention, and of what, from its words and their context."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.index.file import Index
from conch_tools.index.vectors.words import WordVectors
from conch_tools.linking.roles import Roles
from conch_tools.schema import Span
from conch_tools.storage import model_file
from conch_tools.storage.caches import RowCache
from conch_tools.storage.matrices import Array, Floats, group_means, multiply, unit

KIND = model_file.Kind("labeller", 1, "conch-train labeller")
BEFORE, AFTER = 3, 2  # tokens of context
SLOTS = 2 + BEFORE + AFTER  # the head, the mean of the other words, and the context
FLAGS = 3
NOTHING = ""
_NO_CONTEXT = [NOTHING] * BEFORE


class Example(NamedTuple):
    head: str  # NOTHING asks what the rest alone suggests
    modifiers: Sequence[str]
    context: Sequence[str] = [NOTHING] * (BEFORE + AFTER)
    section: str | None = None


def context_of(span: Span) -> list[str]:
    return (_NO_CONTEXT + span.get("left", [])[-BEFORE:])[-BEFORE:] + (span.get("right", []) + _NO_CONTEXT)[:AFTER]


def word_features(words: list[str], vectors: WordVectors) -> Floats:
    """A word's direction, and whether it is a word, a number or a mark. A number has no direction; NOTHING is zeros."""
    kinds = np.array([[word[:1].isalpha(), word[:1].isdigit(), not word[:1].isalnum()] for word in words], np.float32)
    directions = np.zeros((len(words), vectors.dimensions), np.float32)
    directions[kinds[:, 1] == 0] = unit(vectors.look_up([word for word in words if not word[:1].isdigit()]))
    features: Floats = np.hstack([directions, kinds / 2])
    features[[word == NOTHING for word in words]] = 0
    return features


class Labeller:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array], vectors: WordVectors) -> None:
        self.settings, self.arrays = settings, arrays
        self.labels: list[str | None] = settings["labels"]  # None, for no mention, comes first
        self._sections = {section: row for row, section in enumerate(settings["sections"])}
        self._width = len(arrays["output"])
        # The first layer is linear, so each word's share in each slot is worked out once.
        self._shares = RowCache(lambda words: [multiply(word_features(words, vectors), arrays["hidden"])], 50_000)

    def save(self, path: Path) -> None:
        model_file.save(path, KIND, self.settings, self.arrays)

    def probabilities(self, examples: Sequence[Example]) -> Floats:
        """A row for each example, with a column for each of `labels`."""
        if not examples:
            return np.zeros((0, len(self.labels)), np.float32)
        heads, modifiers, contexts, sections = zip(*examples, strict=True)
        singles = [*heads, *(word for context in contexts for word in context)]
        rows = self._shares.rows(singles + [word for group in modifiers for word in group]) * SLOTS
        shares, count = self._shares.tables[0].reshape(-1, self._width), len(examples)
        context_rows = rows[count : len(singles)].reshape(count, -1) + np.arange(2, SLOTS)
        hidden = shares[rows[:count]] + shares[context_rows.T].sum(axis=0)
        hidden += group_means(shares, rows[len(singles) :] + 1, np.fromiter(map(len, modifiers), np.intp, count))
        hidden += self.arrays["sections"][[self._sections.get(section, 0) for section in sections]]
        scores = multiply(np.maximum(hidden, 0), self.arrays["output"]) + self.arrays["output_bias"]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities


def open_labeller(path: Path | None, index: Index) -> Labeller | None:
    """The labeller named, or else a bundled one if the index has its vectors and the default labels."""
    if path is None:
        roles = Roles(index)
        for bundled in (data.LABELLER, data.RELEASE_1_LABELLER) if roles.are_default else ():
            stored = model_file.load(bundled, KIND)
            if stored.settings["vectors"] == index.vectors.fingerprint:
                labels = [None, *map(roles.label, stored.settings["labels"][1:])]
                return Labeller(stored.settings | {"labels": labels}, stored.arrays, index.vectors)
        return None
    stored = model_file.load(path, KIND)
    if stored.settings["vectors"] != index.vectors.fingerprint:
        raise InputError(f"{path}: trained with other word vectors than the index has; run conch-train labeller again")
    if strange := set(stored.settings["labels"][1:]) - set(index.settings["labels"]):
        raise InputError(f"{path}: the index has no label {min(strange)}; run conch-train labeller with this index")
    return Labeller(stored.settings, stored.arrays, index.vectors)
