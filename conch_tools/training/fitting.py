"""The optimiser loop that the small models share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from conch_tools.reporting import progress

MIN_STEPS = 300  # a few passes over a small corpus would be too few to learn anything

Batch = TypeVar("Batch")


def seeded(seed: int, jobs: int) -> np.random.Generator:
    torch.manual_seed(seed)
    torch.set_num_threads(jobs)
    return np.random.default_rng(seed)


def fit(
    description: str,
    modules: Sequence[nn.Module],
    loss: Callable[[torch.Tensor], torch.Tensor],
    examples: int,
    batch_size: int,
    epochs: int,
    rate: float,
) -> None:
    """Minimise `loss`, which takes the numbers of some examples, over shuffled passes."""

    def passes() -> Iterator[torch.Tensor]:
        while True:
            yield from torch.split(torch.randperm(examples), batch_size)

    descend(description, modules, loss, passes(), max(epochs * -(-examples // batch_size), MIN_STEPS), rate)


def descend(
    description: str,
    modules: Sequence[nn.Module],
    loss: Callable[[Batch], torch.Tensor],
    batches: Iterable[Batch],
    steps: int,
    rate: float,
) -> None:
    """Adam, with a rate that falls linearly to zero. Embedding tables must be sparse."""
    tables = [module for module in modules if isinstance(module, nn.Embedding | nn.EmbeddingBag)]
    dense = [parameter for module in modules if module not in tables for parameter in module.parameters()]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.Adam(dense, rate)]
    if tables:
        optimisers.append(torch.optim.SparseAdam([table.weight for table in tables], rate))
    with progress(description, steps) as advance:
        for step, batch in zip(range(steps), batches, strict=False):
            torch.autograd.backward(loss(batch))
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate * (1 - step / steps)
                optimiser.step()
                optimiser.zero_grad()
            advance(1)
