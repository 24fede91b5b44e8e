"""What the network is told about each piece of a sentence. The numbers here are part of the tagger's file format."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from conch_tools.index.vectors.words import WordVectors
from conch_tools.storage.matrices import Array, unit
from conch_tools.storage.model_file import nest, unnest
from conch_tools.storage.packed import key_hash
from conch_tools.text.phrases import head_word
from conch_tools.text.words import words, words_and_marks
from conch_tools.training.tagger.lexicon import Lexicon, Match
from conch_tools.training.tagger.pieces import Pieces

SURFACE_ROWS, LEXICON_ROWS = 16_384, 4096

_words = lru_cache(maxsize=100_000)(words_and_marks)


class Shape(NamedTuple):
    width: int
    layers: int = 1  # frozen vectors side by side, which the network mixes
    rows: int = 0  # if not 0, a piece has no vector but a few row numbers, in a table that the network learns


class Embedding(Protocol):
    """Its settings and arrays are all that its constructor needs."""

    settings: dict[str, Any]
    arrays: dict[str, Array]
    shape: Shape

    def embed(self, sentences: Sequence[Pieces]) -> Tensor:
        """A row for each piece, sentence after sentence."""
        ...


class Word:
    """Word vectors. An abbreviation's is the mean of its own and its expansion's words'."""

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = dict(settings), dict(arrays)
        self._vectors = WordVectors(settings, arrays)
        self.shape = Shape(self._vectors.dimensions)

    def embed(self, sentences: Sequence[Pieces]) -> Tensor:
        groups = [
            _words(f"{text} {sentence.expansions[n]}" if n in sentence.expansions else text)
            for sentence in sentences
            for n, text in enumerate(sentence.texts)
        ]
        return torch.from_numpy(unit(self._vectors.means(groups)))


class Semantic:
    """The paper's semantic embedding: CBOW vectors of text in which categories stand for the lexicon's names."""

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = dict(settings), dict(arrays)
        self._lexicon = Lexicon(settings["lexicon"], unnest("lexicon", arrays))
        self._vectors = WordVectors(settings["vectors"], unnest("vectors", arrays))
        self.shape = Shape(self._vectors.dimensions)

    @classmethod
    def of(cls, lexicon: Lexicon, vectors: WordVectors) -> "Semantic":
        settings = {"lexicon": lexicon.settings, "vectors": vectors.settings}
        return cls(settings, nest("lexicon", lexicon.arrays) | nest("vectors", vectors.arrays))

    def embed(self, sentences: Sequence[Pieces]) -> Tensor:
        replaced = [word for sentence in sentences for word in self._lexicon.categorised(sentence.texts)]
        return torch.from_numpy(self._vectors.cached(replaced))


class Surface:
    """Learnt vectors for a piece's spelling and section. They are hashed, so the file lists no word of the notes."""

    shape = Shape(32, rows=SURFACE_ROWS)

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = dict(settings), dict(arrays)

    def embed(self, sentences: Sequence[Pieces]) -> Tensor:
        rows = []
        for sentence in sentences:
            record = sentence.sentence
            section = _row(f"section {record['section']} {bool(record.get('heading'))}", SURFACE_ROWS)
            rows += [(*_spelling(text, sentence.expansions.get(n)), section) for n, text in enumerate(sentence.texts)]
        return torch.from_numpy(np.array(rows))


@lru_cache(maxsize=100_000)
def _spelling(text: str, expansion: str | None) -> tuple[int, ...]:
    word = re.sub(r"\d", "0", head_word(expansion) if expansion else text.lower())
    classes = "".join("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in text[:30])
    shape = re.sub(r"(.)\1\1+", r"\1\1\1", classes)
    features = f"word {word}", f"first {word[:3]}", f"last {word[-3:]}", f"shape {shape}"
    return tuple(_row(feature, SURFACE_ROWS) for feature in features)


@lru_cache(maxsize=10_000)
def _row(feature: str, rows: int) -> int:
    return key_hash(feature) % rows


class Names:
    """Learnt vectors for the lexicon's names that a piece is in, begins or ends, or that its expansion ends with."""

    shape = Shape(32, rows=LEXICON_ROWS)

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.settings, self.arrays = dict(settings), dict(arrays)
        self._lexicon = Lexicon(settings, arrays)
        self._expanded = lru_cache(maxsize=10_000)(self._expansion_row)

    def embed(self, sentences: Sequence[Pieces]) -> Tensor:
        return torch.from_numpy(np.concatenate(list(map(self._rows, sentences))))

    def _rows(self, sentence: Pieces) -> Array:
        rows = np.tile(np.arange(5), (len(sentence.texts), 1))  # the rows for no name
        covered = 0
        for start in range(len(rows)):
            names = self._lexicon.names_from(sentence.texts, start)
            for name in names:
                single = name.end - start == 1
                rows[name.end - 1, 2 if single else 3] = _row(f"ends {single} {name.category}", LEXICON_ROWS)
            if names and start >= covered:
                covered = names[-1].end
                rows[start:covered, :2] = _place_rows(names[-1]._replace(start=0, end=covered - start))
        for position, expansion in sentence.expansions.items():
            rows[position, 4] = self._expanded(expansion)
        return rows

    def _expansion_row(self, expansion: str) -> int:
        texts = words(expansion)
        last = self._lexicon.matches(texts)[-1:]
        found = [(name.category, name.start == 0, name.end == len(texts)) for name in last]
        return _row(f"expansion {found}", LEXICON_ROWS)


@lru_cache(maxsize=10_000)
def _place_rows(name: Match) -> list[tuple[int, int]]:
    places = "S" if name.end == 1 else "B" + "I" * (name.end - 2) + "E"
    return [(_row(f"{at} {name.category}", LEXICON_ROWS), _row(f"type {name.type}", LEXICON_ROWS)) for at in places]
