"""Tiny taggers of every kind, which must learn the invented language."""

import pytest

from conch_tools.training.tagger.checkpoints import Checkpoint
from conch_tools.training.tagger.dataset import train_tagger
from conch_tools.training.tagger.model import TaggerModel
from conch_tools.training.tagger.settings import TAGGER_PRESETS, TaggerSettings, parse_stack

TINY = TaggerSettings(hidden=16, rate=0.02, dropout=0.1, blanked=0, epochs=4)


@pytest.fixture
def stack(request, site):
    kind = request.param
    if kind in ("flair", "elmo"):
        kind += f":{request.getfixturevalue('tiny_lms')[kind][0]}"
    elif kind == "bert":
        kind += f":{request.getfixturevalue('tiny_bert')}"
    return parse_stack([kind])


@pytest.mark.parametrize(
    "stack", ["word", "word:cbow", "surface", "lexicon", "semantic", "flair", "elmo", "bert"], indirect=True
)
def test_each_embedding_alone_is_enough_and_its_file_is_self_contained(dataset, stack, tmp_path):
    trained = train_tagger(dataset, stack, TINY, seed=0).model
    test = dataset.corpus(stack, test=True)
    assert test.grade(trained.network).f1 > 0.85
    trained.save(tmp_path / "site.tagger")
    again = TaggerModel.load(tmp_path / "site.tagger").segments([example.pieces for example in test.examples])
    assert list(map(list, again)) == list(map(list, trained.network.decode(test.embedded)))


def test_the_papers_optimiser_learns(dataset):
    stack, settings = parse_stack(["word"]), TAGGER_PRESETS["paper"]._replace(hidden=16, dropout=0.1, epochs=8)
    assert dataset.corpus(stack, test=True).grade(train_tagger(dataset, stack, settings, 0).model.network).f1 > 0.85


def test_notes_are_held_out_whole(dataset):
    training = dataset.training(parse_stack(["word"]), TINY._replace(held_out=0.25), seed=0)
    kept, held = ({example.note for example in own.examples} for own in (training.corpus, training.held_out))
    assert (len(kept), len(held), kept & held) == (15, 5, set())


def test_training_stops_when_the_held_out_f_does_not_rise(dataset):
    trained = train_tagger(dataset, parse_stack(["lexicon"]), TINY._replace(epochs=50, patience=2), seed=0)
    assert trained.epochs == trained.best_epoch + 2 < 10


def test_a_resumed_run_gives_the_same_tagger(dataset, tmp_path, monkeypatch):
    def save_and_stop(self, progress, save=Checkpoint.save):
        save(self, progress)
        raise KeyboardInterrupt

    stack, settings = parse_stack(["word", "surface"]), TINY._replace(epochs=2)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_and_stop)
        train_tagger(dataset, stack, settings, 0, tmp_path / "checkpoint")
    with pytest.warns(match="resuming"):
        train_tagger(dataset, stack, settings, 0, tmp_path / "checkpoint").model.save(tmp_path / "resumed")
    train_tagger(dataset, stack, settings, 0).model.save(tmp_path / "whole")
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
