"""ELMo (Peters et al. 2018): a two-layer word language model for each direction, over character convolutions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from conch_tools.training.tagger.batching import Tokens, gathered, padded
from conch_tools.training.tagger.hardware import device

_WORD_START, _WORD_END = b"\xfe", b"\xff"  # no UTF-8 text has these
_EDGE = ""  # the word before and after every sentence
_UNKNOWN = 0
_SOFTMAX_CUTOFFS = (1000, 5000, 25_000, 125_000)


def vocabulary_of(sentences: Sequence[Tokens], most: int) -> dict[str, int]:
    """The lower-case words to predict, numbered from 1 and commonest first."""
    counts = Counter(token.lower() for tokens in sentences for token in (*tokens, _EDGE))
    common = (word for word, count in counts.most_common(most) if count > 1)
    return {word: number for number, word in enumerate(common, 1)}


class Spelling(nn.Module):
    """A word's vector from its bytes: convolutions, two highway layers and a projection."""

    def __init__(self, characters: int, letters: int, filters: Sequence[int], width: int) -> None:
        super().__init__()
        self.letters, total = letters, sum(filters)
        self.table = nn.Embedding(256, characters)
        self.filters = nn.ModuleList(nn.Linear(characters * size, count) for size, count in enumerate(filters, 1))
        self.highways = nn.ModuleList(nn.Linear(total, 2 * total) for _ in range(2))
        self.projection = nn.Linear(total, width)

    def forward(self, words: Sequence[str]) -> Tensor:
        spelt = bytearray().join(
            (_WORD_START + word.encode()[: self.letters - 2] + _WORD_END).ljust(self.letters, b"\0") for word in words
        )
        letters = self.table(torch.frombuffer(spelt, dtype=torch.uint8).view(len(words), -1).long().to(device()))
        step = letters.shape[2]
        pooled = [
            linear(letters.flatten(1).unfold(1, size * step, step).contiguous()).max(dim=1).values
            for size, linear in enumerate(self.filters, 1)
        ]
        vectors = torch.cat(pooled, dim=1).relu()
        for highway in self.highways:
            changed, gate = highway(vectors).chunk(2, dim=1)
            vectors = torch.lerp(vectors, changed.relu(), (gate - 1).sigmoid())
        projected: Tensor = self.projection(vectors)
        return projected


class Elmo(nn.Module):
    layers = 3

    def __init__(
        self, characters: int, letters: int, filters: Sequence[int], hidden: int, projection: int, dropout: float = 0
    ) -> None:
        super().__init__()
        self.width = 2 * projection
        self.spelling, self.dropout = Spelling(characters, letters, filters, projection), nn.Dropout(dropout)
        self.norm = nn.LayerNorm(projection)
        narrowed = projection if projection < hidden else 0
        self.readers = nn.ModuleList(nn.LSTM(projection, hidden, proj_size=narrowed) for _ in range(4))

    @staticmethod
    def length(tokens: Tokens) -> int:
        return len(tokens) + 1

    def read(self, sentences: Sequence[Tokens]) -> list[list[Tensor]]:
        """For each direction, the three layers as [time, batch, width]. Time 0 is the sentence's edge."""
        numbers = {_EDGE: 0}
        forwards = [[numbers.setdefault(token, len(numbers)) for token in tokens] for tokens in sentences]
        vectors = self.norm(self.spelling([*numbers, *[_EDGE] * (-len(numbers) % 64)]).float())  # fewer shapes
        directions = []
        for way, lines in enumerate([forwards, [line[::-1] for line in forwards]]):
            words = embedding(padded([[0, *line] for line in lines]), vectors)
            first = self.readers[2 * way](words)[0]
            directions.append([words, first, first + self.readers[2 * way + 1](self.dropout(first))[0]])
        return directions

    def forward(self, sentences: Sequence[Tokens]) -> Tensor:
        """A row for each token: the three layers side by side, each with both directions."""
        times = [np.arange(1, len(tokens) + 1) for tokens in sentences]
        both = times, [time[::-1] for time in times]
        layers = zip(*self.read(sentences), strict=True)
        return torch.cat([gathered(layer[way], both[way]).float() for layer in layers for way in range(2)], dim=1)


class NextWord(nn.Module):
    """ELMo with the output layer that only its training needs: an adaptive softmax, shared by both directions."""

    def __init__(self, model: Elmo, vocabulary: dict[str, int]) -> None:
        super().__init__()
        self.model, self.vocabulary = model, vocabulary
        classes = len(vocabulary) + 2
        cutoffs = [cutoff for cutoff in _SOFTMAX_CUTOFFS if cutoff < classes] or [classes - 1]
        self.output = nn.AdaptiveLogSoftmaxWithLoss(model.width // 2, classes, cutoffs, div_value=2, head_bias=True)

    def forward(self, sentences: Sequence[Tokens]) -> tuple[Tensor, int]:
        """The summed loss of both directions, and how many predictions each made."""
        times = [np.arange(len(tokens) + 1) for tokens in sentences]
        states = torch.cat([gathered(layers[-1], times) for layers in self.model.read(sentences)])
        wanted = [
            self.vocabulary.get(word.lower(), _UNKNOWN)
            for step in (1, -1)
            for tokens in sentences
            for word in (*tokens[::step], _EDGE)
        ]
        likelihoods = self.output(self.model.dropout(states), torch.tensor(wanted, device=device())).output
        return -likelihoods.float().sum(), len(wanted) // 2
