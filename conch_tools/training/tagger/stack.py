"""Makes the embeddings that --embeddings names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from conch_tools.errors import InputError, require_extra
from conch_tools.index.file import Index
from conch_tools.index.vectors.foreign import read_vectors
from conch_tools.schema import Sentence
from conch_tools.storage.matrices import Array
from conch_tools.text.words import words_and_marks
from conch_tools.training.cbow import train_cbow
from conch_tools.training.tagger.embeddings import Embedding, Names, Semantic, Surface, Word
from conch_tools.training.tagger.language_models import LanguageModel
from conch_tools.training.tagger.lexicon import Lexicon
from conch_tools.training.tagger.pieces import PieceReader, Pieces
from conch_tools.training.tagger.settings import CBOW, Source

_CONSTRUCTORS: dict[str, Callable[[Mapping[str, Any], Mapping[str, Array]], Embedding]] = {
    "word": Word,
    "surface": Surface,
    "lexicon": Names,
    "semantic": Semantic,
    "flair": LanguageModel,
    "elmo": LanguageModel,
}


def restore(kind: str, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Embedding:
    if kind == "bert":
        require_extra("bert", "transformers")
        from conch_tools.training.tagger.bert import Bert

        return Bert(settings, arrays)
    return _CONSTRUCTORS[kind](settings, arrays)


class Materials:
    """What embeddings are made from. CBOW reads the gold's sentences and the unlabelled ones."""

    def __init__(self, index: Index, gold: Sequence[Pieces], unlabelled: Iterable[Sentence], seed: int) -> None:
        self._index, self._gold, self._unlabelled, self._seed = index, gold, unlabelled, seed

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.of(self._index)

    @cached_property
    def _texts(self) -> list[str]:
        """Each sentence's pieces, joined: a list of them would take ten times the memory."""
        sentences = chain(self._gold, PieceReader(self._index.language).read(self._unlabelled))
        return ["\0".join(sentence.texts) for sentence in sentences]

    def make(self, source: Source) -> Embedding:
        match source:
            case ("word", argument):
                if argument == CBOW:
                    vectors = train_cbow((words_and_marks(text.replace("\0", " ")) for text in self._texts), self._seed)
                else:
                    vectors = read_vectors(Path(argument)) if argument else self._index.vectors
                return Word(vectors.settings, vectors.arrays)
            case ("surface", _):
                return Surface({}, {})
            case ("lexicon", _):
                return Names(self._lexicon.settings, self._lexicon.arrays)
            case ("semantic", _):
                replaced = (self._lexicon.categorised(text.split("\0")) for text in self._texts)
                return Semantic.of(self._lexicon, train_cbow(replaced, self._seed))
            case ("bert", name):
                from conch_tools.training.tagger.bert import Bert

                return Bert.fetch(name)
            case _:
                model = LanguageModel.load(Path(source.argument))
                if model.kind != source.kind:
                    raise InputError(f"{source.argument}: its kind is {model.kind}; give it as {model.kind}:FILE")
                return model
