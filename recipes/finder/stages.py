"""The steps from the corpus and the unlabelled notes to a finder. docs/finder.md describes them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import nn

from conch_tools import Extractor
from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.index.default import open_index
from conch_tools.mentions.network import NetworkFinder
from conch_tools.storage.matrices import Array
from conch_tools.training.finder.dataset import Dataset, Example, examples_of
from conch_tools.training.finder.fitting import Schedule, fit, predict
from conch_tools.training.finder.network import Convolutions, Inputs, Tagging
from conch_tools.training.finder.tuning import pack_rehearsal
from recipes.finder.augmentation import Augmenter
from recipes.finder.corpus import Texts, invented_lines, invented_notes, read_passages, read_texts
from recipes.finder.tables import Tables, build_tables, plain_names, read_names
from recipes.finder.teacher import Teacher

WIDTH, DILATIONS = 64, (1, 3, 1)
MIN_USES = 20  # of a word that gets a vector of its own
PRETRAINING = Schedule(rate=4e-3, dropout=0.1, forgetting=0.15, tokens=1536)
TEACHING = Schedule(rate=4e-3, dropout=0.3, forgetting=0.25, tokens=1536, decay=0.2)
DISTILLING = Schedule(rate=8e-3, dropout=0.03, forgetting=0.08, tokens=2048)


class Materials(NamedTuple):
    by_patterns: list[Example]  # the unlabelled notes, as the patterns and the vocabulary label them
    documents: list[list[Example]]  # the corpus's passages and invented notes
    lines: list[Example]
    tables: Tables
    names: dict[str, list[str]]  # to swap in

    def dataset(self, examples: Sequence[Example]) -> Dataset:
        return Dataset(examples, self.tables.features)

    def inputs(self, width: int, hidden: int, frequent: Array) -> Inputs:
        features, given = self.tables
        transform = nn.Sequential(nn.Linear(given.shape[1], hidden), nn.ReLU(), nn.Linear(hidden, width))
        return Inputs(features, given, frequent, width, transform)

    def frequent_words(self, unlabelled: Dataset, corpus: Dataset) -> Array:
        rows = len(self.tables.given)
        frequent: Array = unlabelled.word_counts(rows) + 3 * corpus.word_counts(rows) >= MIN_USES
        return frequent


def gather(data: Path) -> Materials:
    texts, index = read_texts(data), open_index()
    by_patterns, names = _label_by_patterns(texts), read_names(index)
    invented = [list(examples_of(note)) for note in invented_notes()]
    lines = [example for note in invented_lines() for example in examples_of(note)]
    tables = build_tables(index, names, (own.sentence for part in (by_patterns, *invented, lines) for own in part))
    documents = [passage.examples() for passage in read_passages(texts)] + invented
    return Materials(by_patterns, documents, lines, tables, plain_names(index, names, tables.features))


def _label_by_patterns(texts: Texts) -> list[Example]:
    notes = [GoldNote(str(n), text, []) for n, text in enumerate(texts.values())]
    for span in Extractor(chunker="bundled").extract_notes({"id": note.id, "text": note.text} for note in notes):
        notes[int(span["doc"])].mentions.append(Mention(span["start"], span["end"], span["label"] or ""))
    return [example for note in notes for example in examples_of(note)]


def train_teachers(materials: Materials, bfloat16: bool, random: np.random.Generator) -> list[Tagging]:
    """A wide convolutional network and a recurrent one, whose mistakes differ."""
    examples = [example for document in materials.documents for example in document] + 2 * materials.lines
    augmenter = Augmenter(examples, materials.names, int(random.integers(2**32)))
    by_patterns, corpus = materials.dataset(materials.by_patterns), materials.dataset(examples)
    varied = materials.dataset([*augmenter.varied(5 * examples), *augmenter.lists(4000)])
    frequent = materials.frequent_words(by_patterns, corpus)
    teachers = [
        Convolutions(materials.inputs(128, 256, frequent), (1, 1, 2, 4, 1, 1)),
        Teacher(materials.inputs(192, 256, frequent)),
    ]
    for teacher in teachers:
        fit("pretraining", teacher, [(by_patterns, 1), (corpus, 1)], PRETRAINING._replace(bfloat16=bfloat16), random)
        fit("teaching", teacher, [(corpus, 5), (varied, 1)], TEACHING._replace(bfloat16=bfloat16), random)
    return teachers


def label_by_teachers(materials: Materials, teachers: Sequence[Tagging], bfloat16: bool) -> Dataset:
    """The distinct unlabelled sentences, with the teachers' mean probabilities as targets."""
    distinct = {example.sentence["text"]: example for example in reversed(materials.by_patterns)}
    dataset = materials.dataset(list(reversed(distinct.values())))
    dataset.targets = np.mean([predict(teacher, dataset, bfloat16) for teacher in teachers], axis=0)
    return dataset


def distil(materials: Materials, taught: Dataset, bfloat16: bool, random: np.random.Generator) -> NetworkFinder:
    examples = [example for document in materials.documents for example in document] + 3 * materials.lines
    augmenter, corpus = Augmenter(examples, materials.names, int(random.integers(2**32))), materials.dataset(examples)
    varied = materials.dataset([*augmenter.varied(10 * examples), *augmenter.lists(12_000)])
    network = Convolutions(materials.inputs(WIDTH, 128, materials.frequent_words(taught, corpus)), DILATIONS)
    fit("distilling", network, [(taught, 7), (corpus, 10), (varied, 1)], DISTILLING._replace(bfloat16=bfloat16), random)
    return network.as_finder(pack_rehearsal(note.text for note in invented_notes() + invented_lines()))
