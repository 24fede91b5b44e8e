"""Flair (Akbik et al. 2018): a character language model for each reading direction."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from conch_tools.storage.matrices import Array
from conch_tools.training.tagger.batching import Tokens, gathered, padded

MAX_CHARACTERS = 255
_UNKNOWN, _PADDING = 0, -100


def alphabet_of(sentences: Sequence[Tokens]) -> str:
    counts = Counter[str]()
    for tokens in sentences:
        counts.update(_line(tokens))
    return "".join(character for character, count in counts.most_common(MAX_CHARACTERS) if count > 1)


def _line(tokens: Tokens) -> str:
    return f"\n{' '.join(tokens)}\n"


class Flair(nn.Module):
    layers = 1

    def __init__(self, alphabet: str, characters: int, hidden: int) -> None:
        super().__init__()
        self.width = 2 * hidden
        self._numbers = {character: number for number, character in enumerate(alphabet, 1)}
        self.tables = nn.ModuleList(nn.Embedding(len(alphabet) + 1, characters) for _ in range(2))
        self.readers = nn.ModuleList(nn.LSTM(characters, hidden) for _ in range(2))

    @staticmethod
    def length(tokens: Tokens) -> int:
        return sum(map(len, tokens)) + len(tokens) + 1

    def read(self, sentences: Sequence[Tokens]) -> list[tuple[list[Array], Tensor]]:
        """For each direction, the sentences' characters in that order, and the state after each."""
        number = self._numbers.get
        forwards = [np.array([number(character, _UNKNOWN) for character in _line(tokens)]) for tokens in sentences]
        directions = forwards, [line[::-1] for line in forwards]
        return [
            (lines, reader(table(padded(lines, multiple=4)))[0])
            for lines, table, reader in zip(directions, self.tables, self.readers, strict=True)
        ]

    def forward(self, sentences: Sequence[Tokens]) -> Tensor:
        """A row for each token: the states just past it, in each reading direction."""
        (_, forwards), (_, backwards) = self.read(sentences)
        sizes = [np.array([len(token) + 1 for token in tokens]) for tokens in sentences]
        after = [np.cumsum(size) for size in sizes]
        before = [np.cumsum(size[::-1])[::-1] for size in sizes]
        return torch.cat([gathered(forwards, after), gathered(backwards, before)], dim=1)


class NextCharacter(nn.Module):
    """Flair with the output layers that only its training needs."""

    def __init__(self, model: Flair, alphabet: str, dropout: float) -> None:
        super().__init__()
        self.model, self.dropout = model, nn.Dropout(dropout)
        self.outputs = nn.ModuleList(nn.Linear(model.width // 2, len(alphabet) + 1) for _ in range(2))

    def forward(self, sentences: Sequence[Tokens]) -> tuple[Tensor, int]:
        """The summed loss of both directions, and how many predictions each made."""
        losses = []
        for (lines, states), output in zip(self.model.read(sentences), self.outputs, strict=True):
            wanted = padded([line[1:] for line in lines], _PADDING)
            scores = output(self.dropout(states[: len(wanted)])).float()
            losses.append(cross_entropy(scores.flatten(0, 1), wanted.flatten(), ignore_index=_PADDING, reduction="sum"))
        return losses[0] + losses[1], sum(map(Flair.length, sentences)) - len(sentences)
