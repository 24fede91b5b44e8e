"""Trains the network on embedded sentences, epoch by epoch."""

import copy
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from conch_tools.evaluation.scores import Counts
from conch_tools.storage.matrices import Array
from conch_tools.training.tagger.batching import length_batches
from conch_tools.training.tagger.checkpoints import Checkpoint
from conch_tools.training.tagger.embeddings import Shape
from conch_tools.training.tagger.examples import Example, grade
from conch_tools.training.tagger.hardware import device
from conch_tools.training.tagger.network import Embedded, Network
from conch_tools.training.tagger.settings import TaggerSettings

MIN_BATCHES = 40  # in an epoch: a small corpus gets smaller batches, or it would take too few steps to learn
CLIP = 5.0
MIN_RATE = 1e-4  # where halving ends training


class Corpus(NamedTuple):
    examples: Sequence[Example]
    embedded: Embedded
    labels: Sequence[str]

    @property
    def mentions(self) -> int:
        return sum(len(example.mentions) for example in self.examples)

    def select(self, numbers: Sequence[int]) -> "Corpus":
        return Corpus([self.examples[n] for n in numbers], self.embedded.select(numbers), self.labels)

    def grade(self, network: Network) -> Counts:
        return grade(self.examples, network.decode(self.embedded), self.labels)


class Training:
    """`current` is the network after the latest epoch, and `best` that of the epoch best on the held-out notes."""

    def __init__(
        self,
        shapes: Sequence[Shape],
        corpus: Corpus,
        tags: Sequence[Array],
        held_out: Corpus,
        settings: TaggerSettings,
        seed: int,
    ) -> None:
        self.corpus, self._tags, self.held_out, self._settings, self._seed = corpus, tags, held_out, settings, seed
        torch.manual_seed(seed)
        self._network = Network(shapes, len(corpus.labels), settings.hidden, settings.layers).to(device())
        self._network.calibrate(corpus.embedded)
        self.current, self.best = copy.deepcopy(self._network), copy.deepcopy(self._network)
        self._parameters = list(self._network.parameters())
        self._optimiser = (
            torch.optim.SGD(self._parameters, settings.rate)
            if settings.optimiser == "sgd"
            else torch.optim.AdamW(
                self._parameters, settings.rate, (0.9, 0.99), weight_decay=settings.decay, fused=True
            )
        )
        self.state: dict[str, Any] = {
            "epoch": 0,
            "steps": 0,
            "rate": settings.rate,
            "best_epoch": 0,
            "best_f": 0.0,
            "lowest_loss": math.inf,
            "stalled": 0,
        }

    def epochs(self, checkpoint_file: Path | None = None, data: str = "") -> Iterator[int]:
        """Train, giving each epoch's number as it ends. `data` is a fingerprint that a checkpoint must share."""
        networks = nn.ModuleList([self._network, self.current, self.best])
        checkpoint = Checkpoint(checkpoint_file, [data, self._settings, self._seed], networks, self._optimiser)
        self.state |= checkpoint.resume()
        while not self._is_finished():
            self._anneal(self._train_epoch())
            self.state["epoch"] += 1
            f = self.held_out.grade(self.current).f1
            if f > self.state["best_f"] or not f + self.state["best_f"]:  # without held-out notes, the last is the best
                self.best.load_state_dict(self.current.state_dict())
                self.state |= {"best_f": f, "best_epoch": self.state["epoch"]}
            checkpoint.save(self.state)
            yield self.state["epoch"]

    def _is_finished(self) -> bool:
        epoch, patience = self.state["epoch"], self._settings.patience
        stale = patience is not None and epoch - self.state["best_epoch"] >= patience
        return bool(epoch >= self._settings.epochs or stale or self.state["rate"] < MIN_RATE)

    def _anneal(self, loss: float) -> None:
        state = self.state
        state["stalled"] = 0 if loss < state["lowest_loss"] else state["stalled"] + 1
        state["lowest_loss"] = min(loss, state["lowest_loss"])
        if state["stalled"] == self._settings.halve_after:
            state["rate"], state["stalled"] = state["rate"] / 2, 0

    def _train_epoch(self) -> float:
        settings, sentences, total = self._settings, self.corpus.embedded, 0.0
        cells = min(settings.cells, int(sentences.lengths.sum()) // MIN_BATCHES)
        rng = np.random.default_rng([self._seed, self.state["epoch"]])
        batches = length_batches(sentences.lengths.tolist(), cells, settings.sentences, rng)
        self._optimiser.param_groups[0]["lr"] = self.state["rate"]
        for batch in batches:
            scores = self._network(sentences.select(batch), settings.dropout, settings.blanked)
            loss = self._network.crf.loss(scores, [self._tags[n] for n in batch])
            torch.autograd.backward(loss * len(batches) / len(self._tags))
            nn.utils.clip_grad_norm_(self._parameters, CLIP, foreach=True)
            self._optimiser.step()
            self._optimiser.zero_grad()
            self._average(len(batches))
            total += loss.item()
        return total

    def _average(self, epoch_steps: int) -> None:
        """`current` is a moving average of the weights, which is steadier and better than the latest."""
        self.state["steps"] += 1
        remembered = min(self._settings.averaged * epoch_steps, self.state["steps"] / 5)
        with torch.no_grad():
            for mean, latest in zip(self.current.parameters(), self._parameters, strict=True):
                mean.lerp_(latest, 1 / (1 + remembered))
