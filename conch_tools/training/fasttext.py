"""FastText word vectors, trained by gensim."""

from collections.abc import Iterable
from typing import NamedTuple

from conch_tools.errors import InputError
from conch_tools.index.vectors.models import VectorsPreset
from conch_tools.index.vectors.words import WordVectors
from conch_tools.reporting import progress
from conch_tools.schema import Note, Sentence
from conch_tools.training.corpus import corpus_file


class FastTextSettings(NamedTuple):
    dimensions: int = 128
    epochs: int = 5
    min_count: int = 3
    max_words: int = 500_000
    buckets: int = 50_000
    ngrams: tuple[int, int] = (3, 5)
    drop_markers: bool = False
    raw: bool = False  # the words' rows as trained: not standardised, and no subwords for other words


PRESETS = {
    VectorsPreset.DEFAULT: FastTextSettings(),
    # What Tulkens et al. leave unsaid is fastText's own default.
    VectorsPreset.PAPER: FastTextSettings(320, 5, 5, 2_000_000, 2_000_000, (3, 6), drop_markers=True, raw=True),
}


def train_fasttext(notes: Iterable[Note | Sentence], settings: FastTextSettings, seed: int, jobs: int) -> WordVectors:
    """Skip-gram vectors with subwords. With one job, a seed always gives the same vectors."""
    from gensim.models import FastText
    from gensim.models.callbacks import CallbackAny2Vec

    model = FastText(
        sg=1,
        vector_size=settings.dimensions,
        window=5,
        negative=5,
        sample=1e-4,
        alpha=0.05,
        min_count=settings.min_count,
        min_n=settings.ngrams[0],
        max_n=settings.ngrams[1],
        bucket=settings.buckets,
        seed=seed,
        workers=jobs,
    )
    with (
        corpus_file(notes, settings.drop_markers) as corpus,
        progress("Training word vectors", settings.epochs) as advance,
    ):
        model.build_vocab(corpus_file=str(corpus))
        if len(model.wv) < 2:
            raise InputError(
                f"hardly any word occurs {settings.min_count} times; give more notes, or lower --min-count"
            )
        callback = CallbackAny2Vec()
        callback.on_epoch_end = lambda _: advance(1)
        total = model.corpus_total_words
        model.train(corpus_file=str(corpus), total_words=total, epochs=settings.epochs, callbacks=[callback])
    words, table = model.wv.index_to_key[: settings.max_words], model.wv.vectors[: settings.max_words]
    if settings.raw:
        return WordVectors.of(words, table, ngrams=settings.ngrams)
    return WordVectors.of(words, table, model.wv.vectors_ngrams, settings.ngrams).standardised()
