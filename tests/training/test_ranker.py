"""Fitting the ranker, on a part of the judged links."""

import numpy as np

from conch_tools.index.default import open_index
from conch_tools.linking.rank import predict
from conch_tools.training import ranker
from recipes.ranker import read_judged


def test_a_short_fit_ranks_and_scores_links_that_it_has_not_seen(sh, monkeypatch):
    monkeypatch.setenv("CONCH_CACHE", sh.environment["CONCH_CACHE"])
    monkeypatch.delenv("CONCH_INDEX", raising=False)
    monkeypatch.setattr(ranker, "STEPS", 150)
    index = open_index()
    judged = list(read_judged(index))
    names = list(ranker.from_names(index, dict.fromkeys(ranker.Kind, 100), seed=0))
    seen, unseen = (ranker.lessons(index, part, of_names=False) for part in (judged[::3], judged[1::3]))
    weights = ranker.fit_ranker(ranker.lessons(index, names, of_names=True), seen, seed=0)
    ranks, chances = (own.reshape(unseen.real.shape) for own in predict(weights, np.vstack(unseen.features)))
    best = np.arange(len(ranks)), np.where(unseen.real, ranks, -np.inf).argmax(axis=1)
    assert unseen.best[best][unseen.best.any(axis=1)].mean() > 0.75
    assert unseen.right[best][chances[best] > 0.8].mean() > 0.8 > 0.3 > unseen.right[best][chances[best] < 0.3].mean()
