"""The finder's network in torch, and the way between it and a finder's file."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from conch_tools.mentions.decoding import TAGS
from conch_tools.mentions.features import (
    GAPS,
    NAME_PLACES,
    SHAPES,
    SUBWORD_BUCKETS,
    UNKNOWN,
    Bags,
    Features,
    TokenFeatures,
)
from conch_tools.mentions.network import NetworkFinder
from conch_tools.storage.matrices import Array
from conch_tools.training.finder.dataset import Minibatch

_HIDDEN = {"names": 1, "gaps": 0, "sections": 2, "lead_ins": 2}  # times Inputs.forgetting


class Inputs(nn.Module):
    """Sums a token's embeddings. A word's is a function of what was `given` about it, plus a vector of its own if
    it is `frequent`. So what the network learns about common words carries over to those that it never saw."""

    def __init__(self, features: Features, given: Array, frequent: Array, width: int, transform: nn.Module) -> None:
        super().__init__()
        self.features, self.transform = features, transform
        self.given = torch.from_numpy(given.astype(np.float32))
        self.own_rows = torch.from_numpy(np.cumsum(frequent) * frequent)
        self.own = nn.Embedding(int(frequent.sum()) + 1, width, padding_idx=0)
        nn.init.zeros_(self.own.weight)
        rows = {
            "subwords": SUBWORD_BUCKETS,
            "shapes": SHAPES,
            "names": (int(features.arrays["known.values"].max()) + 1) * NAME_PLACES + 1,
            "gaps": len(GAPS),
            **{name: len(keys) + 1 for name, keys in features.listed.items()},
        }
        self.tables = nn.ParameterDict({name: 0.05 * torch.randn(count, width) for name, count in rows.items()})
        self.forgetting = 0.0  # how often, in training, a word, a name or a section is hidden

    def word_table(self, rows: Tensor) -> Tensor:
        table: Tensor = self.transform(self.given[rows]) + self.own(self.own_rows[rows] * self._kept(rows.shape, 1))
        return table

    def forward(self, batch: Minibatch) -> Tensor:
        words, subwords, shapes = batch.distinct
        rows = torch.from_numpy(words.members)
        known = self.word_table(torch.where(self._kept(rows.shape, 0.4), rows, UNKNOWN)).float()
        distinct = (
            _means(known, Bags(np.arange(len(rows)), words.sizes))
            + _means(self.tables["subwords"], subwords)
            + _means(self.tables["shapes"], shapes)
        )
        inputs = functional.embedding(batch.words, distinct)
        for name, own in zip(TokenFeatures._fields, batch.placed, strict=True):
            inputs = inputs + functional.embedding(own * self._kept((len(own), 1), _HIDDEN[name]), self.tables[name])
        return inputs

    def _kept(self, shape: Sequence[int], weight: float) -> Tensor:
        return torch.rand(shape) >= weight * self.forgetting * self.training


def _means(table: Tensor, bags: Bags) -> Tensor:
    starts = torch.from_numpy(np.cumsum(bags.sizes) - bags.sizes)
    return functional.embedding_bag(torch.from_numpy(bags.members), table, starts, mode="mean")


class Tagging(nn.Module):
    """A network that scores each tag of each real token."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self.inputs, self.dropout = inputs, 0.0

    def dropped(self, states: Tensor) -> Tensor:
        """Dropout, with masks drawn from a small stock: drawing one for each token would take most of the time."""
        if not (self.training and self.dropout):
            return states
        stock = (torch.rand(128, states.shape[-1]) >= self.dropout).to(states.dtype) / (1 - self.dropout)
        return states * functional.embedding(torch.randint(len(stock), states.shape[:-1]), stock)


class Convolutions(Tagging):
    """What NetworkFinder computes."""

    def __init__(self, inputs: Inputs, dilations: Sequence[int]) -> None:
        super().__init__(inputs)
        width, self.dilations = inputs.own.embedding_dim, list(dilations)
        self.layers = nn.ModuleList(nn.Linear(2 * width, width) for _ in dilations)
        self.output = nn.Linear(width, TAGS)

    def forward(self, batch: Minibatch) -> Tensor:
        states, length = self.dropped(self.inputs(batch)), batch.real.shape[1]
        for dilation, layer in zip(self.dilations, self.layers, strict=True):
            left, right = (states * batch.real[..., None]).chunk(2, dim=-1)
            left = functional.pad(left, (0, 0, dilation, 0))[:, :length]
            right = functional.pad(right, (0, 0, 0, dilation))[:, dilation:]
            states = states + self.dropped(layer(torch.cat([states, left, right], dim=-1)).relu())
        scores: Tensor = self.output(states)[batch.real]
        return scores

    @classmethod
    def of(cls, finder: NetworkFinder, frequent: Array) -> Self:
        """The finder's network, ready to learn more. Of its words, only the `frequent` ones can change."""
        arrays = {name: array * finder.settings["scales"].get(name, 1) for name, array in finder.arrays.items()}
        inputs = Inputs(finder.features, arrays["words"], frequent, arrays["words"].shape[1], nn.Identity())
        network = cls(inputs, finder.settings["dilations"])
        for name, parameter in network._stored().items():
            parameter.data = torch.tensor(arrays[name].T if "weight" in name else arrays[name]).float().contiguous()
        return network

    def as_finder(self, extra: dict[str, Array]) -> NetworkFinder:
        """`extra` arrays are stored with it."""
        self.eval()
        with torch.no_grad():
            tensors = {"words": self.inputs.word_table(torch.arange(len(self.inputs.given))), **self._stored()}
        arrays = {name: (own.T if "weight" in name else own).detach().numpy().copy() for name, own in tensors.items()}
        scales = {name: float(np.abs(arrays[name]).max()) / 127 for name in ("words", "subwords", "shapes")}
        arrays |= {name: (arrays[name] / scale).round().astype(np.int8) for name, scale in scales.items()}
        features = self.inputs.features
        settings: dict[str, Any] = {"listed": features.listed, "dilations": self.dilations, "scales": scales}
        return NetworkFinder(settings, arrays | features.arrays | extra)

    def _stored(self) -> dict[str, Tensor]:
        layers = {name: own for name, own in self.named_parameters() if not name.startswith("inputs.")}
        return dict(self.inputs.tables.items()) | layers
