"""A network's weights as the plain arrays that our files hold."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from conch_tools.storage.matrices import Array


def to_arrays(tensors: Mapping[str, Tensor], dtype: torch.dtype | None = None) -> dict[str, Array]:
    return {name: tensor.detach().to("cpu", dtype, copy=True).numpy() for name, tensor in tensors.items()}


def to_tensors(arrays: Mapping[str, Array]) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def set_weights(module: nn.Module, arrays: Mapping[str, Array]) -> None:
    module.load_state_dict(to_tensors(arrays))
