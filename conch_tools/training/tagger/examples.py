"""Gold notes as sentences with tags to learn, and the grading of tags against the notes."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from conch_tools.errors import InputError
from conch_tools.evaluation.matching import match_exact
from conch_tools.evaluation.rules import same_class
from conch_tools.evaluation.scores import Counts
from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.reporting import Repairs
from conch_tools.schema import UNTYPED_LABEL
from conch_tools.storage.matrices import Array
from conch_tools.text.sentences import tokenize
from conch_tools.training.tagger.crf import Segment, tags_of
from conch_tools.training.tagger.pieces import PieceReader, Pieces

MAX_LABELS = 100  # the CRF's time grows with the square
MIN_NOTES = 5  # fewer, as in a BIO file without -DOCSTART- lines, are split by runs of sentences
RUNS = 50


class Example(NamedTuple):
    pieces: Pieces
    note: int
    mentions: list[Mention]  # that begin in the sentence


def labels_of(notes: Sequence[GoldNote]) -> list[str]:
    labels = sorted({mention.label or UNTYPED_LABEL for note in notes for mention in note.mentions})
    if not labels:
        raise InputError("the gold has no mention to learn from; check it, and --labels")
    if len(labels) > MAX_LABELS:
        raise InputError(f"the gold has {len(labels):,} labels, over {MAX_LABELS}; use --map or --labels")
    return labels


def examples_of(notes: Sequence[GoldNote], language: str) -> list[Example]:
    examples, reader = [], PieceReader(language)
    for number, note in enumerate(notes):
        sentences = tokenize([{"id": note.id or str(number + 1), "text": note.text}])
        own = [Example(pieces, number, []) for pieces in reader.read(sentences)]
        for mention in note.mentions:
            position = bisect_right(own, mention.start, key=lambda example: example.pieces.offsets[-1][1])
            own[position].mentions.append(mention)
        examples += own
    return examples


def tags_to_learn(examples: Sequence[Example], labels: Sequence[str]) -> list[Array]:
    """Tags can only mark whole pieces of one sentence, once each, so the longer of two mentions wins."""
    repairs, tags = Repairs(), []
    for pieces, _, mentions in examples:
        starts, ends = zip(*pieces.offsets, strict=True)
        where, kept = f"doc {pieces.sentence['doc']}", list[Segment]()
        for mention in sorted(mentions, key=lambda mention: mention.start - mention.end):
            start, end = bisect_right(ends, mention.start), bisect_left(starts, mention.end)
            if any(start < other.end and other.start < end for other in kept):
                repairs.add("left out a mention that overlaps a longer one", where)
                continue
            if (starts[start], ends[end - 1]) != mention[:2]:
                repairs.add("fitted a mention to whole tokens of one sentence", where)
            kept.append(Segment(start, end, labels.index(mention.label or UNTYPED_LABEL)))
        tags.append(tags_of(kept, len(starts)))
    repairs.warn()
    return tags


def shuffled_notes(examples: Sequence[Example], seed: int) -> list[list[int]]:
    """The numbers of each note's examples, with the notes in a random order."""
    by_note = defaultdict(list)
    for number, example in enumerate(examples):
        by_note[example.note].append(number)
    notes = list(by_note.values())
    if len(notes) < MIN_NOTES:
        notes = [run.tolist() for run in np.array_split(np.arange(len(examples)), min(RUNS, len(examples)))]
    return [notes[n] for n in np.random.default_rng(seed).permutation(len(notes))]


def split(notes: Sequence[Sequence[int]], share: float) -> tuple[list[Sequence[int]], list[int]]:
    """The notes to train on, and the examples of the others: at least one note, unless the share is 0."""
    held = max(round(share * len(notes)), 1) if share else 0
    if held >= len(notes):
        raise InputError("the gold is too small to hold any of it out; give more, or use --held-out 0")
    return list(notes[held:]), [number for note in notes[:held] for number in note]


def grade(examples: Sequence[Example], found: Sequence[Mapping[Segment, float]], labels: Sequence[str]) -> Counts:
    """Exact matches, as conch-score counts them."""
    right = 0
    for (pieces, _, mentions), segments in zip(examples, found, strict=True):
        offsets = pieces.offsets
        given = [Mention(offsets[start][0], offsets[end - 1][1], labels[label]) for start, end, label in segments]
        right += len(match_exact(mentions, given, same_class))
    return Counts(sum(len(example.mentions) for example in examples), sum(map(len, found)), right)
