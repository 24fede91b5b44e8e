"""Where the networks run, and in what precision."""

from contextlib import AbstractContextManager
from functools import cache

import torch

_cpu_only = False


@cache
def device() -> torch.device:
    return torch.device("cuda" if not _cpu_only and torch.cuda.is_available() else "cpu")


def keep_to_one_core() -> None:
    """For a process that may fork, which neither a GPU's context nor torch's threads survive."""
    global _cpu_only
    _cpu_only = True
    use_cores(1)


@cache
def fast_dtype() -> torch.dtype:
    """bfloat16 on a CPU that multiplies it natively, several times faster. Emulated, it would be slower."""
    has_onednn = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    native = device().type == "cpu" and has_onednn and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def fast_precision() -> AbstractContextManager[object]:
    return torch.autocast("cpu", torch.bfloat16, enabled=fast_dtype() is torch.bfloat16)


def use_cores(jobs: int) -> None:
    """Set the whole process up for running networks."""
    torch.set_num_threads(jobs)
    torch.set_flush_denormal(True)
