"""Word vectors as Jiang et al. train them: CBOW with negative sampling, in 50 dimensions."""

import sys
from collections.abc import Iterable, Sequence

from conch_tools.errors import InputError
from conch_tools.index.vectors.words import WordVectors
from conch_tools.reporting import progress

DIMENSIONS = 50
MIN_EPOCHS, MAX_EPOCHS = 5, 50
ENOUGH_WORDS = 5_000_000  # a small corpus gets more passes, to see about this many


def train_cbow(sentences: Iterable[Sequence[str]], seed: int) -> WordVectors:
    """On one thread, so that a seed always gives the same vectors and a checkpoint still fits them."""
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    corpus = [tuple(map(sys.intern, words)) for words in sentences]
    model = Word2Vec(sg=0, vector_size=DIMENSIONS, window=5, negative=5, min_count=2, alpha=0.05, seed=seed, workers=1)
    model.build_vocab(corpus)
    if len(model.wv) < 2:
        raise InputError("hardly any word occurs twice, so CBOW has nothing to learn; add notes with --unlabelled")
    epochs = min(max(ENOUGH_WORDS // model.corpus_total_words, MIN_EPOCHS), MAX_EPOCHS)
    with progress("Training CBOW vectors", epochs) as advance:
        callback = CallbackAny2Vec()
        callback.on_epoch_end = lambda _: advance(1)
        model.train(corpus, total_examples=len(corpus), epochs=epochs, callbacks=[callback])
    return WordVectors.of(model.wv.index_to_key, model.wv.vectors).standardised()
