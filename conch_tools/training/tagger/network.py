"""The BiLSTM-CRF (Huang et al. 2015), over a stack of embeddings that are computed beforehand."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from conch_tools.storage.matrices import Array
from conch_tools.training.tagger.batching import by_length
from conch_tools.training.tagger.crf import Crf, Segment
from conch_tools.training.tagger.embeddings import Shape
from conch_tools.training.tagger.hardware import device, fast_dtype, fast_precision

DECODING_CELLS = 2048
EVEN_WIDTH = 128  # a wider embedding is scaled down to weigh as much as one of this width
_SAMPLE_ROWS = 20_000


class Embedded(NamedTuple):
    """Sentences, ready for a network."""

    columns: Sequence[Tensor]  # for each embedding, a row a piece
    starts: Array  # each sentence's first row
    lengths: Array

    @classmethod
    def of(cls, columns: Sequence[Tensor], lengths: Sequence[int]) -> "Embedded":
        return cls(columns, np.cumsum(lengths) - lengths, np.array(lengths))

    def select(self, sentences: Sequence[int] | Array) -> "Embedded":
        return Embedded(self.columns, self.starts[sentences], self.lengths[sentences])


def dropped(values: Tensor, share: float) -> Tensor:
    """Dropout from random bytes. torch's own draws a float for each value, which costs more than the LSTM here."""
    if not share:
        return values
    bits = torch.empty(-(-values.numel() // 8), dtype=torch.int64, device=values.device).random_(-(2**63), None)
    cut = round(256 * share)
    kept = bits.view(torch.uint8)[: values.numel()].view(values.shape) >= cut
    return values * kept.to(values.dtype).mul_(256 / (256 - cut))


class Frozen(nn.Module):
    """Standardises frozen vectors, and mixes their layers by learnt softmax weights (Peters et al., eq. 1)."""

    centre: Tensor
    scale: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.zeros(shape.layers), requires_grad=shape.layers > 1)
        self.register_buffer("centre", torch.zeros(shape.layers, shape.width))
        self.register_buffer("scale", torch.ones(shape.layers, shape.width))

    def calibrate(self, rows: Tensor) -> None:
        sample = rows[:: 1 + len(rows) // _SAMPLE_ROWS].float().reshape(-1, *self.centre.shape)
        deviation = sample.std(dim=0, correction=0)
        evenly = math.sqrt(min(1, EVEN_WIDTH / self.centre.shape[1]))
        self.centre.copy_(sample.mean(dim=0))
        self.scale.copy_(evenly / deviation.clamp(min=float(deviation.mean()) / 2 + 1e-3))

    def forward(self, rows: Tensor) -> Tensor:
        weights = self.mix.softmax(dim=0)[:, None] * self.scale
        mixed = -(self.centre * weights).sum(dim=0).to(fast_dtype())
        for layer, weight in zip(rows.chunk(len(weights), dim=1), weights.to(fast_dtype()), strict=True):
            mixed = torch.addcmul(mixed, layer.to(fast_dtype()), weight)
        return mixed


class Learnt(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(shape.rows, shape.width))  # so a row never trained says nothing

    def forward(self, rows: Tensor) -> Tensor:
        return (4 * nn.functional.embedding(rows, self.table).sum(dim=1)).to(fast_dtype())


class Network(nn.Module):
    def __init__(self, shapes: Sequence[Shape], labels: int, hidden: int, layers: int) -> None:
        super().__init__()
        self.sizes = {"hidden": hidden, "layers": layers}
        self.inputs = nn.ModuleList(Learnt(shape) if shape.rows else Frozen(shape) for shape in shapes)
        self.projection = nn.Linear(sum(shape.width for shape in shapes), 2 * hidden)
        self.readers = nn.ModuleList(nn.LSTM(2 * hidden, hidden) for _ in range(2 * layers))
        self.crf = Crf(labels)
        self.output = nn.Linear(2 * hidden, self.crf.tags)

    def calibrate(self, sentences: Embedded) -> None:
        for module, rows in zip(self.inputs, sentences.columns, strict=True):
            if isinstance(module, Frozen):
                module.calibrate(rows)

    def forward(self, batch: Embedded, dropout: float = 0, blanked: float = 0) -> Tensor:
        """Each tag's score, as [time, batch, tag]. `blanked` is how often a piece loses a whole embedding."""
        times, last = np.arange(batch.lengths.max())[:, None], batch.lengths - 1
        rows = torch.from_numpy((batch.starts + np.minimum(times, last)).ravel())
        # Turning each sentence round by itself keeps the padding last in both directions, without slow packing.
        turned = np.where(times <= last, last - times, times) * len(last) + np.arange(len(last))
        turn = torch.from_numpy(turned.ravel()).to(device())
        with fast_precision():
            parts = [
                module(column.index_select(0, rows).to(device()))
                for module, column in zip(self.inputs, batch.columns, strict=True)
            ]
            if blanked:
                parts = [part * (torch.rand(len(part), 1, device=part.device) >= blanked) for part in parts]
            states = self.projection(dropped(torch.cat(parts, dim=1), dropout))
            for layer in range(0, len(self.readers), 2):
                forwards = self.readers[layer](states.unflatten(0, turned.shape))[0]
                backwards = self.readers[layer + 1](states.index_select(0, turn).unflatten(0, turned.shape))[0]
                read = torch.cat([forwards.flatten(0, 1), backwards.flatten(0, 1).index_select(0, turn)], dim=1)
                states = dropped(read, dropout) + (states if layer else 0)
        scores: Tensor = self.output(states.float()).unflatten(0, turned.shape)
        return scores

    def decode(self, sentences: Embedded) -> list[dict[Segment, float]]:
        """Each sentence's segments, with their probabilities."""

        def decode_batch(numbers: list[int]) -> list[dict[Segment, float]]:
            batch = sentences.select(numbers)
            return self.crf.decode(self(batch), batch.lengths)

        with torch.no_grad():
            return by_length(decode_batch, sentences.lengths.tolist(), DECODING_CELLS)
