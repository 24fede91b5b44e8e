"""Trains a language model on unlabelled sentences."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
import xxhash
from torch import nn

from conch_tools.errors import InputError
from conch_tools.reporting import progress
from conch_tools.schema import PAUSE, Sentence
from conch_tools.text.sentences import token_texts
from conch_tools.training.tagger.batching import Tokens, length_batches
from conch_tools.training.tagger.checkpoints import Checkpoint
from conch_tools.training.tagger.elmo import Elmo, NextWord, vocabulary_of
from conch_tools.training.tagger.flair import Flair, NextCharacter, alphabet_of
from conch_tools.training.tagger.hardware import device, fast_precision
from conch_tools.training.tagger.language_models import LanguageModel
from conch_tools.training.tagger.settings import LmKind, LmSettings
from conch_tools.training.tagger.weights import to_arrays

HELD_OUT_SENTENCES = 1500
MIN_SENTENCES = 10
WARM_UP = 0.02  # of the steps
ANNEAL, PATIENCE, MAX_ANNEALS = 0.25, 10, 6  # patience counts rounds

Objective = NextCharacter | NextWord


def train_language_model(
    sentences: Iterable[Sentence], kind: LmKind, settings: LmSettings, seed: int, checkpoint_file: Path | None = None
) -> tuple[LanguageModel, float]:
    """The model, and its held-out perplexity: per character for Flair, and per word for ELMo."""
    training, held_out, fingerprint = _split(sentences, seed)
    torch.manual_seed(seed)
    objective, sizes = _objective(kind, settings, training)
    optimiser = _optimiser(objective.to(device()), settings)
    lengths = list(map(objective.model.length, training))
    steps = min(settings.epochs * len(length_batches(lengths, settings.cells)), settings.steps or sys.maxsize)
    checkpoint = Checkpoint(checkpoint_file, [fingerprint, kind, settings, seed], objective, optimiser)
    state = {"step": 0, "perplexity": math.inf, "best": math.inf, "stalled": 0, "anneals": 0} | checkpoint.resume()
    batches = islice(_batches(lengths, settings.cells, seed), int(state["step"]), steps)
    with progress(f"Training {kind}", steps) as advance:
        advance(state["step"])
        while state["step"] < steps and state["anneals"] < MAX_ANNEALS:
            for batch in islice(batches, settings.round):
                optimiser.param_groups[0]["lr"] = _rate(settings, state["step"] / steps, state["anneals"])
                _step(objective, [training[n] for n in batch], optimiser, settings.clip)
                state["step"] += 1
                advance(1)
            state["perplexity"] = _perplexity(objective, held_out, settings.cells)
            state["stalled"] = 0 if state["perplexity"] < state["best"] else state["stalled"] + 1
            state["best"] = min(state["best"], state["perplexity"])
            if settings.optimiser == "sgd" and state["stalled"] > PATIENCE:
                state["anneals"], state["stalled"] = state["anneals"] + 1, 0
            checkpoint.save(state)
    weights = to_arrays(objective.model.state_dict(), torch.float16)
    return LanguageModel({"kind": kind.value, "sizes": sizes}, weights), state["perplexity"]


def _split(sentences: Iterable[Sentence], seed: int) -> tuple[list[Tokens], list[Tokens], str]:
    """Each distinct sentence counts once: notes repeat templates, which would flatter the perplexity."""
    distinct = list(
        dict.fromkeys(tuple(map(sys.intern, token_texts(sentence))) for sentence in sentences if sentence is not PAUSE)
    )
    if len(distinct) < MIN_SENTENCES:
        raise InputError(f"the notes have fewer than {MIN_SENTENCES} different sentences; give more notes")
    checksum = xxhash.xxh3_64()
    for tokens in distinct:
        checksum.update(" ".join(tokens).encode())
    shuffled: list[Tokens] = [distinct[n] for n in np.random.default_rng(seed).permutation(len(distinct))]
    held = min(HELD_OUT_SENTENCES, len(distinct) // MIN_SENTENCES)
    return shuffled[held:], shuffled[:held], checksum.hexdigest()


def _objective(kind: LmKind, settings: LmSettings, training: Sequence[Tokens]) -> tuple[Objective, dict[str, Any]]:
    if kind is LmKind.ELMO:
        model = Elmo(**settings.sizes, dropout=settings.dropout)
        return NextWord(model, vocabulary_of(training, settings.vocabulary)), settings.sizes
    sizes: dict[str, Any] = settings.sizes | {"alphabet": alphabet_of(training)}
    return NextCharacter(Flair(**sizes), sizes["alphabet"], settings.dropout), sizes


def _optimiser(objective: Objective, settings: LmSettings) -> torch.optim.Optimizer:
    if settings.optimiser == "sgd":
        return torch.optim.SGD(objective.parameters(), settings.rate)
    if settings.optimiser == "adagrad":
        return torch.optim.Adagrad(objective.parameters(), settings.rate, initial_accumulator_value=1.0)
    return torch.optim.AdamW(objective.parameters(), settings.rate, betas=(0.9, 0.99), weight_decay=0.05, fused=True)


def _rate(settings: LmSettings, done: float, anneals: float) -> float:
    if settings.optimiser == "adam":
        return settings.rate * min(0.1 + done / WARM_UP, 1 - done)
    return settings.rate * math.pow(ANNEAL, anneals)


def _batches(lengths: Sequence[int], cells: int, seed: int) -> Iterator[list[int]]:
    for epoch in count():
        yield from length_batches(lengths, cells, rng=np.random.default_rng([seed, epoch]))


def _step(objective: Objective, sentences: Sequence[Tokens], optimiser: torch.optim.Optimizer, clip: float) -> None:
    objective.train()
    with fast_precision():
        loss, predictions = objective(sentences)
    (loss / predictions).backward()
    nn.utils.clip_grad_norm_(objective.parameters(), clip)
    optimiser.step()
    optimiser.zero_grad()


def _perplexity(objective: Objective, sentences: Sequence[Tokens], cells: int) -> float:
    objective.eval()
    batches = length_batches(list(map(objective.model.length, sentences)), cells)
    with torch.no_grad(), fast_precision():
        losses, predictions = zip(*(objective([sentences[n] for n in batch]) for batch in batches), strict=True)
    return math.exp(sum(map(float, losses)) / (2 * sum(predictions)))
