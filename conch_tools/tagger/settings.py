"""The choices that training offers. Commands read this without loading torch."""

from enum import StrEnum
from typing import Any, NamedTuple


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
