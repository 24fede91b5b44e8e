"""Labelled sentences as the arrays that the network reads."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from conch_tools.formats.mentions import GoldNote
from conch_tools.mentions.decoding import TAGS, encode
from conch_tools.mentions.features import Bags, Features, WordFeatures
from conch_tools.schema import ROLES, Sentence
from conch_tools.storage.matrices import Array, ranges
from conch_tools.text.abbreviations import Abbreviations, Definitions
from conch_tools.text.batch import Batch, Spans, as_written
from conch_tools.text.sentences import split_sentences
from conch_tools.text.tokens import Lexicon


class Example(NamedTuple):
    sentence: Sentence
    mentions: list[tuple[int, int, str]]  # start and end in the sentence, and label; in order and apart


def examples_of(note: GoldNote) -> Iterator[Example]:
    """A note's sentences, without headings. A mention that crosses a sentence's end is cut there."""
    mentions, passed = note.mentions, 0
    for sentence in split_sentences([{"id": note.id or "", "text": note.text}]):
        start, end, own = sentence["start"], sentence["end"], []
        while passed < len(mentions) and mentions[passed].end <= start:
            passed += 1
        for n in range(passed, len(mentions)):
            if mentions[n].start >= end:
                break
            own.append((max(mentions[n].start, start) - start, min(mentions[n].end, end) - start, mentions[n].label))
        if "heading" not in sentence:
            yield Example(sentence, own)


class Minibatch(NamedTuple):
    """Sentences of about one length, padded. Each tensor has a row for each sentence, and a column for each token."""

    distinct: WordFeatures  # of the distinct words
    words: torch.Tensor  # positions among those
    placed: list[torch.Tensor]  # see TokenFeatures
    real: torch.Tensor  # False for padding
    tokens: Array  # the dataset's numbers of the real tokens


class Dataset:
    def __init__(self, examples: Sequence[Example], features: Features) -> None:
        self.batch = batch = Batch([example.sentence for example in examples], Lexicon())
        Abbreviations([], []).mark(batch, Definitions())
        self.words, self.placed = features.of_tokens(batch)
        self._distinct = features.of_words(batch.lexicon.table(as_written).tolist())
        self._bag_starts = [np.cumsum(bags.sizes) - bags.sizes for bags in self._distinct]
        self.lengths = np.diff(batch.bounds)
        mentions = [
            (start + offset, end + offset, ROLES.index(label))
            for example, offset in zip(examples, batch.offsets.tolist(), strict=False)
            for start, end, label in example.mentions
        ]
        starts, ends, roles = np.array(mentions, np.intp).reshape(-1, 3).T
        spans = Spans.of_offsets(batch, starts.tolist(), ends.tolist())
        # Of two mentions that share a token, the first is kept.
        kept = (spans.first < spans.stop) & (spans.first >= np.concatenate([[0], spans.stop[:-1]]))
        self.tags = encode(len(batch), spans.first[kept], spans.stop[kept], roles[kept])
        self.targets = np.eye(TAGS, dtype=np.float16)[self.tags]  # each tag's probability, for each token

    def word_counts(self, rows: int) -> Array:
        """How often each row of the word table is used."""
        bags, uses = self._distinct.words, np.bincount(self.words, minlength=len(self._distinct.words.sizes))
        return np.bincount(bags.members, np.repeat(uses, bags.sizes), rows)

    def groups(self, size: int, random: np.random.Generator) -> list[Array]:
        """The sentences, in groups of like length that have about `size` tokens."""
        order = np.argsort(self.lengths * random.uniform(0.9, 1.1, len(self.lengths)))
        order = order[self.lengths[order] > 0]
        return np.split(order, np.flatnonzero(np.diff(np.cumsum(self.lengths[order]) // size)) + 1)

    def minibatch(self, sentences: Array) -> Minibatch:
        lengths = self.lengths[sentences]
        real = np.arange(lengths.max()) < lengths[:, None]
        tokens = np.where(real, self.batch.bounds[sentences, None] + np.arange(real.shape[1]), 0)
        distinct, words = np.unique(np.where(real, self.words[tokens], 0), return_inverse=True)
        bags: Iterable[Bags] = (
            Bags(own.members[ranges(starts[distinct], own.sizes[distinct])], own.sizes[distinct])
            for own, starts in zip(self._distinct, self._bag_starts, strict=True)
        )
        placed = [torch.from_numpy(rows[tokens] * real) for rows in self.placed]
        return Minibatch(WordFeatures(*bags), torch.from_numpy(words), placed, torch.from_numpy(real), tokens[real])
