"""The state of a training run, kept beside its output so that the same command resumes after a kill."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import msgpack
import torch
import xxhash
from torch import nn

from conch_tools.errors import InputError
from conch_tools.reporting import warn
from conch_tools.storage import model_file
from conch_tools.storage.model_file import nest, unnest
from conch_tools.training.tagger.weights import set_weights, to_arrays, to_tensors

KIND = model_file.Kind("checkpoint", 1, "conch-train")


def checkpoint_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.checkpoint")


class Checkpoint:
    """`run` is all that decides the result, as plain data. With no path, nothing is kept."""

    def __init__(self, path: Path | None, run: object, modules: nn.Module, optimiser: torch.optim.Optimizer) -> None:
        self.path, self.modules, self.optimiser = path, modules, optimiser
        self.run = xxhash.xxh3_64_hexdigest(msgpack.packb(run))

    def save(self, progress: dict[str, Any]) -> None:
        if self.path is None:
            return
        moments = self.optimiser.state_dict()["state"]
        tensors = {f"{number}.{name}": value for number, own in moments.items() for name, value in own.items()}
        arrays = {
            **nest("weights", to_arrays(self.modules.state_dict())),
            **nest("optimiser", to_arrays(tensors)),
            "random": torch.get_rng_state().numpy(),
        }
        model_file.save(self.path, KIND, {"run": self.run, "progress": progress}, arrays)

    def resume(self) -> dict[str, Any]:
        """Put the weights, the optimiser and the random state back, and give the progress saved, if any."""
        if self.path is None or not self.path.exists():
            return {}
        try:
            stored = model_file.load(self.path, KIND)
        except InputError:
            raise InputError(f"{self.path}: not a checkpoint that can be resumed; delete it") from None
        if stored.settings["run"] != self.run:
            raise InputError(f"{self.path}: left by a run with other data or options; repeat that run, or delete it")
        set_weights(self.modules, unnest("weights", stored.arrays))
        moments: defaultdict[int, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, value in to_tensors(unnest("optimiser", stored.arrays)).items():
            number, name = key.split(".")
            moments[int(number)][name] = value
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": dict(moments)})
        torch.set_rng_state(torch.tensor(stored.arrays["random"]))
        warn(f"{self.path}: resuming from this checkpoint")
        progress: dict[str, Any] = stored.settings["progress"]
        return progress
