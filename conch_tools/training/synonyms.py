"""Tuning of word vectors, so that the names of one concept compose to nearby vectors.

A word's new vector is a linear map of its old one, plus the mean of new subword vectors, plus an offset of its own.
All three fold back into a table of words and a table of subwords, so composition stays a plain mean.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice
from string import ascii_lowercase

import numpy as np
import torch
from torch import nn

from conch_tools.index.vectors.subwords import subword_buckets
from conch_tools.index.vectors.words import WordVectors, rounded
from conch_tools.storage.matrices import Array, Floats, group_means, unit
from conch_tools.training.concepts import Synonyms, Words
from conch_tools.training.fitting import descend, seeded

PAIRS_PER_CONCEPT = 6  # in one round
NEIGHBOURS, NEIGHBOURHOODS = 24, 24  # a batch is so many groups of so many similar names
SCALE = 12.0
TYPO_CHANCE, DETERMINER_CHANCE = 0.06, 0.15
PARENT_CHANCE = 0.2  # so that a phrase that no concept names lands near a broader one
DEFAULT_BUCKETS = 50_000
MAX_CORRECTABLE = 20_000  # the commonest words of clinical names; each adds about 100 bytes


def tune(start: WordVectors, synonyms: Synonyms, max_words: int, steps: int, seed: int, jobs: int) -> WordVectors:
    random = seeded(seed, jobs)
    uses = Counter(word for names in synonyms.concepts for name in names for word in name)
    table_words = list(start.words.strings())
    new_words = [word for word, count in uses.most_common() if count > 1 and start.row(word) < 0]
    table_words += new_words[: max(max_words - len(table_words), 0)]
    model = _Model(start, table_words, [*uses, *synonyms.determiners], random)

    def loss(batch: tuple[list[Words], Array]) -> torch.Tensor:
        names, concepts = batch
        anchors, partners = nn.functional.normalize(model.compose(names)).chunk(2)
        answers = torch.arange(len(concepts))
        twins = torch.from_numpy(concepts[:, None] == concepts).fill_diagonal_(False)
        logits = (SCALE * anchors @ partners.T).masked_fill(twins, -1e4)
        return nn.functional.cross_entropy(logits, answers) + nn.functional.cross_entropy(logits.T, answers)

    modules = [model.linear, model.subwords, model.offsets]
    descend("Tuning on synonyms", modules, loss, _batches(synonyms, model, random), steps, 0.002)
    clinical = compress(synonyms.concepts, synonyms.clinical)
    clinical_words = {word for names in clinical for name in names for word in name}
    return model.folded(set(islice(filter(clinical_words.__contains__, table_words), MAX_CORRECTABLE)))


class _Model:
    def __init__(
        self, start: WordVectors, table_words: list[str], seen: list[str], random: np.random.Generator
    ) -> None:
        self.start, self.table_words, self.in_table = start, table_words, set(table_words)
        real = self.in_table.union(seen)
        self.typos = {word: typo for word in seen if (typo := _typo(word, random)) not in real}
        vocabulary = list(dict.fromkeys([*seen, *self.typos.values()]))
        self.numbers = {word: number for number, word in enumerate(vocabulary)}
        self.bucket_count = len(start.buckets) or DEFAULT_BUCKETS
        self.old = torch.from_numpy(np.concatenate([start.look_up(part) for part in _parts(vocabulary)]))
        self.members, self.sizes = self._subwords(vocabulary)
        self.firsts = np.cumsum(self.sizes) - self.sizes
        self.has_offset = torch.tensor([word in self.in_table for word in vocabulary])

        size = start.dimensions
        self.linear = nn.Linear(size, size, bias=False)
        self.subwords = nn.EmbeddingBag(self.bucket_count, size, mode="sum", sparse=True)
        self.offsets = nn.Embedding(len(vocabulary), size, sparse=True)
        nn.init.eye_(self.linear.weight)
        nn.init.zeros_(self.subwords.weight)
        nn.init.zeros_(self.offsets.weight)

    def _subwords(self, some: Sequence[str]) -> tuple[Array, Array]:
        shortest, longest = self.start.settings["ngrams"]
        return subword_buckets(some, shortest, longest, self.bucket_count)

    def compose(self, names: Sequence[Words]) -> torch.Tensor:
        seen, inverse = np.unique([self.numbers[word] for name in names for word in name], return_inverse=True)
        sizes, rows = self.sizes[seen], torch.from_numpy(seen)
        starts = np.cumsum(sizes) - sizes
        members = self.members[np.repeat(self.firsts[seen] - starts, sizes) + np.arange(sizes.sum())]
        weights = np.repeat(_SUBWORD_GAIN / np.maximum(sizes, 1), sizes).astype(np.float32)
        vectors = self.linear(self.old[rows]) + self.offsets(rows) * self.has_offset[rows, None]
        vectors = vectors + self.subwords(*map(torch.from_numpy, (members, starts, weights)))
        lengths = torch.tensor(list(map(len, names)))
        return nn.functional.embedding_bag(torch.from_numpy(inverse), vectors, lengths.cumsum(0) - lengths)

    def folded(self, correctable: set[str]) -> WordVectors:
        linear, offsets = self.linear.weight.detach().numpy().T, self.offsets.weight.detach().numpy()
        subwords = self.subwords.weight.detach().numpy() * _SUBWORD_GAIN
        table = np.concatenate(
            [
                self.start.look_up(part) @ linear + group_means(subwords, *self._subwords(part))
                for part in _parts(self.table_words)
            ]
        )
        for row, word in enumerate(self.table_words):
            if word in self.numbers:
                table[row] += offsets[self.numbers[word]]
        if len(self.start.buckets):
            subwords += self.start.buckets @ linear
        return WordVectors.of(
            self.table_words, rounded(table), rounded(subwords), self.start.settings["ngrams"], correctable
        )


_SUBWORD_GAIN = 4.0  # a word is the mean of some twenty subwords, so each must move faster than a word's offset


def _parts(items: Sequence[str]) -> Iterator[Sequence[str]]:
    return (items[start : start + 20_000] for start in range(0, len(items), 20_000))


def _typo(word: str, random: np.random.Generator) -> str:
    if len(word) < 6 or not word.isalpha():
        return word
    at, letter = int(random.integers(2, len(word) - 1)), ascii_lowercase[random.integers(26)]
    before, own, after = word[:at], word[at], word[at + 1 :]
    typos = [after, after[0] + own + after[1:], letter + after, own + own + after, own + after + "s"]
    return before + typos[random.integers(len(typos))]


def _batches(synonyms: Synonyms, model: _Model, random: np.random.Generator) -> Iterator[tuple[list[Words], Array]]:
    """Anchors followed by their partners, and each pair's concept. Similar names share a batch, to be told apart."""

    def as_typed(name: Words) -> Words:
        typed = tuple(model.typos.get(word, word) if random.random() < TYPO_CHANCE else word for word in name)
        if synonyms.determiners and random.random() < DETERMINER_CHANCE:
            return (synonyms.determiners[random.integers(len(synonyms.determiners))], *typed)
        return typed

    while True:
        pairs = list(_pairs(synonyms, model, random))
        if not pairs:
            continue
        with torch.no_grad():
            points = np.concatenate(
                [
                    model.compose([pair[0] for pair in pairs[n : n + 20_000]]).numpy()
                    for n in range(0, len(pairs), 20_000)
                ]
            )
        groups = _neighbourhoods(unit(points), random)
        random.shuffle(groups)
        for first in range(0, len(groups), NEIGHBOURHOODS):
            anchors, partners, concepts = zip(
                *(pairs[n] for n in chain(*groups[first : first + NEIGHBOURHOODS])), strict=True
            )
            yield [*map(as_typed, anchors), *partners], np.array(concepts)


def _pairs(synonyms: Synonyms, model: _Model, random: np.random.Generator) -> Iterator[tuple[Words, Words, int]]:
    for concept, (names, clinical) in enumerate(zip(synonyms.concepts, synonyms.clinical, strict=True)):
        if clinical or random.random() < 0.3:
            order = random.permutation(len(names)).tolist()
            for place in range(min(len(names), PAIRS_PER_CONCEPT)):
                anchor, partner = names[order[place]], names[order[place - 1]]
                # A rare brand name says nothing by its letters, so it only learns its own misspelling.
                if any(model.in_table.isdisjoint(name) for name in (anchor, partner)) or anchor is partner:
                    anchor = tuple(model.typos.get(word, word) if random.random() < 0.5 else word for word in partner)
                parents = synonyms.parents.get(concept) if clinical and not model.in_table.isdisjoint(anchor) else None
                if parents and random.random() < PARENT_CHANCE:
                    parent = parents[random.integers(len(parents))]
                    yield anchor, synonyms.concepts[parent][random.integers(len(synonyms.concepts[parent]))], parent
                else:
                    yield anchor, partner, concept


def _neighbourhoods(points: Floats, random: np.random.Generator) -> list[Array]:
    """Small groups of nearby points, by halving again and again across the line between two rough centres."""
    done, pending = [], [np.arange(len(points))]
    while pending:
        group = pending.pop()
        if len(group) < 1.5 * NEIGHBOURS:
            done.append(group)
            continue
        own = points[group]
        direction = own[random.integers(len(group))] - own.mean(axis=0)
        for _ in range(2):
            along = own @ direction
            direction = (along - along.mean()) @ own
        pending += np.array_split(group[np.argsort(own @ direction)], 2)
    return done
