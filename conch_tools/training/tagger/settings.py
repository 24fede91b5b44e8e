"""The choices that training offers. Commands read this without loading torch."""

import os
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from conch_tools.errors import UsageError


class LmKind(StrEnum):
    FLAIR = "flair"
    ELMO = "elmo"


class LmPreset(StrEnum):
    SMALL = "small"
    PAPER = "paper"


class LmSettings(NamedTuple):
    sizes: dict[str, Any]  # the network's arguments
    optimiser: str  # Adam's rate falls linearly, SGD's when the held-out loss stalls, and Adagrad's never
    rate: float
    clip: float
    dropout: float
    cells: int  # characters or words in a batch
    epochs: int
    steps: int | None  # a limit, so that the time doesn't grow with the corpus
    round: int  # steps between held-out measurements and checkpoints
    vocabulary: int = 0

    def changed(self, hidden: int | None, steps: int | None) -> "LmSettings":
        sizes = self.sizes | ({"hidden": hidden} if hidden else {})
        if "projection" in sizes:
            sizes["projection"] = min(sizes["projection"], sizes["hidden"])
        return self._replace(sizes=sizes, epochs=steps or self.epochs, steps=steps or self.steps)


LM_PRESETS = {
    (LmKind.FLAIR, LmPreset.SMALL): LmSettings(
        {"characters": 32, "hidden": 384}, "adam", 5e-3, 1.0, 0.0, 2048, 10, 7000, 250
    ),
    (LmKind.FLAIR, LmPreset.PAPER): LmSettings(
        {"characters": 100, "hidden": 1024}, "sgd", 20.0, 0.25, 0.1, 32 * 250, 1000, None, 1000
    ),
    (LmKind.ELMO, LmPreset.SMALL): LmSettings(
        {"characters": 16, "letters": 20, "filters": [16, 32, 64, 128, 144], "hidden": 256, "projection": 256},
        *("adam", 3e-3, 1.0, 0.1, 768, 10, 6000, 250, 20_000),
    ),
    (LmKind.ELMO, LmPreset.PAPER): LmSettings(
        {
            "characters": 16,
            "letters": 50,
            "filters": [32, 32, 64, 128, 256, 512, 1024],
            "hidden": 4096,
            "projection": 512,
        },
        *("adagrad", 0.2, 10.0, 0.1, 128 * 20, 10, None, 1000, 800_000),
    ),
}


class Source(NamedTuple):
    """One item of --embeddings, such as `flair:notes.flair`."""

    kind: str
    argument: str = ""


CBOW = "cbow"
DEFAULT_STACK = "word,surface,lexicon"
HELD_OUT = 0.1


def parse_stack(items: Iterable[str]) -> list[Source]:
    stack = []
    for item in items:
        kind, _, argument = item.partition(":")
        kind = kind.lower()
        if kind not in ("word", "surface", "lexicon", "semantic", "flair", "elmo", "bert"):
            raise UsageError(
                f"no embedding is called {kind}; choose from word, word:cbow, word:FILE, surface, lexicon, semantic, "
                "flair:FILE, elmo:FILE and bert:NAME"
            )
        if kind in ("flair", "elmo") and not argument:
            raise UsageError(f"{kind} needs a model; give {kind}:FILE, with a file from conch-train lm --kind {kind}")
        if kind == "bert" and not argument:
            raise UsageError("bert needs a model; give bert:NAME, with a hub's name for it or a folder")
        if kind in ("surface", "lexicon", "semantic") and argument:
            raise UsageError(f"{kind} takes nothing after it; the lexicon is that of --index")
        stack.append(Source(kind, os.path.expanduser(argument)))  # noqa: PTH111, as a hub's name is no path
    if not stack:
        raise UsageError(f"the stack of embeddings is empty; give a list such as {DEFAULT_STACK}")
    return list(dict.fromkeys(stack))


class TaggerPreset(StrEnum):
    CPU = "cpu"
    PAPER = "paper"


class TaggerSettings(NamedTuple):
    hidden: int = 128
    layers: int = 1
    optimiser: str = "adam"
    rate: float = 4e-3
    decay: float = 0.05
    cells: int = 512  # the most pieces in a batch
    sentences: int | None = None  # and the most sentences
    dropout: float = 0.4
    blanked: float = 0.1
    averaged: float = 2  # epochs that the moving average of the weights remembers
    epochs: int = 40
    patience: int | None = 8  # epochs without a better held-out F that end training
    halve_after: int | None = None  # epochs without a lower training loss that halve the rate
    held_out: float = HELD_OUT


TAGGER_PRESETS = {
    TaggerPreset.CPU: TaggerSettings(),
    TaggerPreset.PAPER: TaggerSettings(
        hidden=256,
        layers=1,
        optimiser="sgd",
        rate=0.1,
        cells=32_000,
        sentences=32,
        dropout=0.5,
        blanked=0,
        averaged=0,
        epochs=500,
        patience=None,
        halve_after=12,
    ),
}
