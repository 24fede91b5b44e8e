"""A trained language model: its file, and the frozen vectors that it gives to tokens."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array
from conch_tools.training.tagger.batching import by_length
from conch_tools.training.tagger.elmo import Elmo
from conch_tools.training.tagger.embeddings import Shape
from conch_tools.training.tagger.flair import Flair
from conch_tools.training.tagger.hardware import device, fast_precision
from conch_tools.training.tagger.pieces import Pieces
from conch_tools.training.tagger.settings import LmKind
from conch_tools.training.tagger.weights import set_weights

KIND = model_file.Kind("lm", 1, "conch-train lm")
_BATCH_CELLS = {LmKind.FLAIR: 8192, LmKind.ELMO: 2048}


class LanguageModel:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = dict(settings), dict(arrays)
        self.kind = LmKind(settings["kind"])
        self._network = Flair(**settings["sizes"]) if self.kind is LmKind.FLAIR else Elmo(**settings["sizes"])
        set_weights(self._network, arrays)
        self._network.eval().to(device())
        self.shape = Shape(self._network.width, self._network.layers)

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = model_file.load(path, KIND)
        return cls(stored.settings, stored.arrays)

    def save(self, path: Path) -> None:
        model_file.save(path, KIND, self.settings, self.arrays)

    def embed(self, sentences: Sequence[Pieces]) -> Tensor:
        """The model reads whole tokens, as it did in training, so the pieces of one token share its vector."""
        tokens = [sentence.tokens for sentence in sentences]

        def read(batch: list[int]) -> list[Tensor]:
            chosen = [tokens[n] for n in batch]
            rows = torch.split(self._network(chosen).to("cpu", torch.bfloat16), list(map(len, chosen)))
            return [own[list(sentences[n].owners)] for n, own in zip(batch, rows, strict=True)]

        with torch.no_grad(), fast_precision():
            return torch.cat(by_length(read, list(map(self._network.length, tokens)), _BATCH_CELLS[self.kind]))
