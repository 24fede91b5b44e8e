"""Batches of sentences of about one length, so that little time goes on padding."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from conch_tools.storage.matrices import Array
from conch_tools.training.tagger.hardware import device

Tokens = Sequence[str]
Result = TypeVar("Result")


def length_batches(
    lengths: Sequence[int], cells: int, most: int | None = None, rng: np.random.Generator | None = None
) -> list[list[int]]:
    """Every position once, in batches of at most `most` rows and, padded, `cells` cells. `rng` shuffles them."""
    order = rng.permutation(len(lengths)) if rng else np.arange(len(lengths))
    batches: list[list[int]] = []
    for position in order[np.argsort(np.asarray(lengths)[order], kind="stable")].tolist():
        if not batches or len(batches[-1]) == most or (len(batches[-1]) + 1) * lengths[position] > cells:
            batches.append([])
        batches[-1].append(position)
    return [batches[n] for n in rng.permutation(len(batches))] if rng else batches


def by_length(compute: Callable[[list[int]], Sequence[Result]], lengths: Sequence[int], cells: int) -> list[Result]:
    """A result for every position, in order. `compute` is given the positions of one batch at a time."""
    results: dict[int, Result] = {}
    for batch in length_batches(lengths, cells):
        results.update(zip(batch, compute(batch), strict=True))
    return [results[position] for position in range(len(lengths))]


def padded(rows: Sequence[Array | Sequence[int]], fill: int = 0, multiple: int = 1) -> Tensor:
    """Rows of numbers as a [time, batch] tensor. oneDNN compiles a kernel a shape, so `multiple` makes them fewer."""
    table = np.full((-(-max(map(len, rows)) // multiple) * multiple, len(rows)), fill, np.int64)
    for column, row in enumerate(rows):
        table[: len(row), column] = row
    return torch.from_numpy(table).to(device())


def gathered(states: Tensor, times: Sequence[Array]) -> Tensor:
    """From [time, batch, width], the rows at each sentence's `times`, sentence after sentence."""
    columns = np.repeat(np.arange(len(times)), list(map(len, times)))
    rows = torch.from_numpy(np.concatenate(times) * states.shape[1] + columns).to(states.device)
    return states.flatten(0, 1).index_select(0, rows)
