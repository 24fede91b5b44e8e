"""A trained tagger, and its file, which holds every embedding whole."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from conch_tools.storage import model_file
from conch_tools.storage.model_file import nest, unnest
from conch_tools.training.tagger.crf import Segment
from conch_tools.training.tagger.embeddings import Embedding
from conch_tools.training.tagger.hardware import device
from conch_tools.training.tagger.network import Embedded, Network
from conch_tools.training.tagger.pieces import Pieces
from conch_tools.training.tagger.stack import restore
from conch_tools.training.tagger.weights import set_weights, to_arrays

KIND = model_file.Kind("tagger", 1, "conch-train tagger")


class TaggerModel(NamedTuple):
    embeddings: Sequence[tuple[str, Embedding]]  # each with its kind
    network: Network
    labels: Sequence[str]
    language: str

    @classmethod
    def load(cls, path: Path) -> "TaggerModel":
        settings, arrays, *_ = model_file.load(path, KIND)
        embeddings = [
            (kind, restore(kind, own, unnest(str(number), arrays)))
            for number, (kind, own) in enumerate(settings["embeddings"])
        ]
        network = Network(
            [embedding.shape for _, embedding in embeddings], len(settings["labels"]), **settings["sizes"]
        )
        set_weights(network, unnest("network", arrays))
        return cls(embeddings, network.to(device()), settings["labels"], settings["language"])

    def save(self, path: Path) -> None:
        arrays = nest("network", to_arrays(self.network.state_dict()))
        for number, (_, embedding) in enumerate(self.embeddings):
            arrays |= nest(str(number), embedding.arrays)
        settings = {
            "embeddings": [[kind, embedding.settings] for kind, embedding in self.embeddings],
            "sizes": self.network.sizes,
            "labels": self.labels,
            "language": self.language,
        }
        model_file.save(path, KIND, settings, arrays)

    def segments(self, sentences: Sequence[Pieces]) -> list[dict[Segment, float]]:
        if not sentences:
            return []
        columns = [embedding.embed(sentences) for _, embedding in self.embeddings]
        return self.network.decode(Embedded.of(columns, [len(sentence.texts) for sentence in sentences]))
