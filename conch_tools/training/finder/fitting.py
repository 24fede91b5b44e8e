"""The training loop of the finder and of its teachers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from conch_tools.reporting import progress
from conch_tools.storage.matrices import Array
from conch_tools.training.finder.dataset import Dataset
from conch_tools.training.finder.network import Tagging


class Schedule(NamedTuple):
    rate: float  # at its peak
    dropout: float
    forgetting: float  # see Inputs
    tokens: int = 1024  # in a minibatch
    decay: float = 0.05
    bfloat16: bool = False  # several times quicker on a processor that has it, and far slower on others


def fit(
    name: str, network: Tagging, passes: Sequence[tuple[Dataset, float]], how: Schedule, random: np.random.Generator
) -> None:
    """Minimise cross-entropy with the datasets' `targets`, by AdamW, with a rate that rises and then falls to zero.

    Each dataset comes with its number of passes, and all their minibatches are shuffled together.
    """
    steps: list[tuple[float, Dataset, Array]] = []
    for dataset, count in passes:
        for done in range(int(np.ceil(count))):
            groups = dataset.groups(how.tokens, random)
            times = (done + random.random(len(groups))) / count
            steps += [(time, dataset, group) for time, group in zip(times, groups, strict=True) if time < 1]
    steps.sort(key=lambda step: step[0])
    network.train()
    network.dropout, network.inputs.forgetting = how.dropout, how.forgetting
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99), weight_decay=how.decay, fused=True)
    with progress(name, len(steps)) as advance:
        for done, (_, dataset, group) in enumerate(steps):
            optimiser.param_groups[0]["lr"] = how.rate * min(20 * (done + 1) / len(steps), 1 - done / len(steps))
            batch = dataset.minibatch(group)
            with torch.autocast("cpu", enabled=how.bfloat16):
                scores = network(batch)
            targets = torch.from_numpy(dataset.targets[batch.tokens]).float()
            torch.autograd.backward(functional.cross_entropy(scores.float(), targets, reduction="sum") / how.tokens)
            optimiser.step()
            optimiser.zero_grad()
            advance(1)
    network.eval()


def predict(network: Tagging, dataset: Dataset, bfloat16: bool = False) -> Array:
    """Each tag's probability, for each token."""
    network.eval()
    chances = np.zeros_like(dataset.targets)
    with torch.no_grad(), torch.autocast("cpu", enabled=bfloat16):
        for group in dataset.groups(4096, np.random.default_rng(0)):
            batch = dataset.minibatch(group)
            chances[batch.tokens] = network(batch).float().softmax(dim=-1).numpy()
    return chances
