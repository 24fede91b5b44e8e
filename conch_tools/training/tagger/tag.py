"""The tagger as a finder, which conch-tag runs in the chunk stage's place."""

from pathlib import Path

from conch_tools.text.batch import Batch, Spans
from conch_tools.training.tagger.model import TaggerModel
from conch_tools.training.tagger.pieces import pieces_of


class Tagger:
    is_network = False

    def __init__(self, model: Path) -> None:
        self._model = TaggerModel.load(model)
        self.language = self._model.language

    def find(self, batch: Batch) -> Spans:
        read, starts, ends, labels, confidence = pieces_of(batch), [], [], [], []
        for (n, pieces), found in zip(read.items(), self._model.segments(list(read.values())), strict=True):
            for (first, stop, label), chance in found.items():
                starts.append(pieces.offsets[first][0] - batch.shifts[n])
                ends.append(pieces.offsets[stop - 1][1] - batch.shifts[n])
                labels.append(self._model.labels[label])
                confidence.append(round(chance, 3))
        return Spans.of_offsets(batch, starts, ends)._replace(labels=labels, confidence=confidence)
