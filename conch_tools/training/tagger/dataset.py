"""Everything that training on one gold standard shares, whatever the stack, the seed or the share of the notes."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgpack
import torch
import xxhash
from torch import Tensor

from conch_tools.evaluation.scores import Counts
from conch_tools.formats.mentions import GoldNote
from conch_tools.index.file import Index
from conch_tools.reporting import progress
from conch_tools.schema import Sentence
from conch_tools.training.tagger.embeddings import Embedding
from conch_tools.training.tagger.examples import Example, examples_of, labels_of, shuffled_notes, split, tags_to_learn
from conch_tools.training.tagger.model import TaggerModel
from conch_tools.training.tagger.network import Embedded
from conch_tools.training.tagger.settings import Source, TaggerSettings
from conch_tools.training.tagger.stack import Materials
from conch_tools.training.tagger.training import Corpus, Training

EMBEDDED_AT_ONCE = 2048  # sentences


class Dataset:
    """Each embedding is made once, and computed once for the gold and for the `test` notes."""

    def __init__(
        self,
        gold: Sequence[GoldNote],
        index: Index,
        unlabelled: Iterable[Sentence] = (),
        seed: int = 0,
        test: Sequence[GoldNote] = (),
    ) -> None:
        self.labels, self.language, self._gold = labels_of(gold), index.language, gold
        self._examples, self._test = examples_of(gold, self.language), examples_of(test, self.language)
        self._tags = tags_to_learn(self._examples, self.labels)
        self._materials = Materials(index, [example.pieces for example in self._examples], unlabelled, seed)
        self._embeddings: dict[Source, Embedding] = {}
        self._columns: dict[tuple[Source, bool], Tensor] = {}

    def embeddings(self, stack: Iterable[Source]) -> list[Embedding]:
        for source in (stack := list(stack)):
            if source not in self._embeddings:
                self._embeddings[source] = self._materials.make(source)
        return [self._embeddings[source] for source in stack]

    def corpus(self, stack: Sequence[Source], test: bool = False) -> Corpus:
        examples = self._test if test else self._examples
        for source, embedding in zip(stack, self.embeddings(stack), strict=True):
            if (source, test) not in self._columns:
                self._columns[source, test] = _column(source, embedding, examples)
        lengths = [len(example.pieces.texts) for example in examples]
        return Corpus(examples, Embedded.of([self._columns[source, test] for source in stack], lengths), self.labels)

    def training(self, stack: Sequence[Source], settings: TaggerSettings, seed: int, share: float = 1) -> Training:
        """A run on a share of the notes, part of which it holds out."""
        notes = shuffled_notes(self._examples, seed)
        kept, held_out = split(notes[: max(round(share * len(notes)), 2)], settings.held_out)
        corpus, numbers = self.corpus(stack), list(chain.from_iterable(kept))
        shapes, tags = [embedding.shape for embedding in self.embeddings(stack)], [self._tags[n] for n in numbers]
        return Training(shapes, corpus.select(numbers), tags, corpus.select(held_out), settings, seed)

    def fingerprint(self, stack: Sequence[Source]) -> str:
        checksum = xxhash.xxh3_64(msgpack.packb([self._gold, [source.kind for source in stack]]))
        for embedding in self.embeddings(stack):
            for array in embedding.arrays.values():
                checksum.update(array.tobytes())
        return checksum.hexdigest()


def _column(source: Source, embedding: Embedding, examples: Sequence[Example]) -> Tensor:
    parts = []
    with progress(f"Computing {source.kind} embeddings", len(examples)) as advance:
        for start in range(0, len(examples), EMBEDDED_AT_ONCE):
            sentences = [example.pieces for example in examples[start : start + EMBEDDED_AT_ONCE]]
            parts.append(embedding.embed(sentences))
            advance(len(sentences))
    return torch.cat(parts)


class Trained(NamedTuple):
    model: TaggerModel
    epochs: int
    best_epoch: int
    held_out: Counts | None


def train_tagger(
    dataset: Dataset,
    stack: Sequence[Source],
    settings: TaggerSettings,
    seed: int,
    checkpoint_file: Path | None = None,
) -> Trained:
    training = dataset.training(stack, settings, seed)
    with progress("Training the tagger", settings.epochs) as advance:
        shown = 0
        for epoch in training.epochs(checkpoint_file, dataset.fingerprint(stack)):
            advance(epoch - shown)
            shown = epoch
    embeddings = list(zip((source.kind for source in stack), dataset.embeddings(stack), strict=True))
    model = TaggerModel(embeddings, training.best, dataset.labels, dataset.language)
    counts = training.held_out.grade(training.best) if training.held_out.examples else None
    return Trained(model, training.state["epoch"], training.state["best_epoch"], counts)
