import pytest
import torch

from conch_tools.errors import InputError
from conch_tools.text.sentences import tokenize
from conch_tools.training.tagger.checkpoints import Checkpoint
from conch_tools.training.tagger.language_models import LanguageModel
from conch_tools.training.tagger.pieces import PieceReader

KINDS = ["flair", "elmo"]
# A sentence is one of 4 * 18 * 18, in about 60 characters or 12 words. A model below the first figure
# has seen what it predicts, and one above the second knows little more than frequencies.
PERPLEXITIES = {"flair": (1.12, 2.5), "elmo": (1.8, 4)}


def pieces(text):
    return list(PieceReader("ENG").read(tokenize([{"id": "n", "text": text}])))


@pytest.mark.parametrize("kind", KINDS)
def test_it_learns_the_language(tiny_lms, kind):
    least, most = PERPLEXITIES[kind]
    assert least < tiny_lms[kind][1] < most


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("kind", KINDS)
def test_the_published_optimiser_learns_too(train_tiny_lm, kind):
    projected = {"characters": 4, "letters": 12, "filters": [8, 8, 16], "hidden": 24, "projection": 16}
    sizes = {"sizes": projected} if kind == "elmo" else {}
    trained, untrained = (train_tiny_lm(kind, "paper", steps=steps, **sizes)[1] for steps in (150, 1))
    assert trained < untrained / 2


@pytest.mark.parametrize("kind", KINDS)
def test_each_direction_has_read_its_side_and_the_token(tiny_lms, kind):
    model = LanguageModel.load(tiny_lms[kind][0])
    plain, changed = (model.embed(pieces(f"She asked about {word} today")) for word in ("gout", "goat"))
    differs = (plain != changed).unflatten(1, (model.shape.layers, 2, -1))[:, -1].any(dim=2)
    assert differs[:, 0].tolist() == [False, False, False, True, True]
    assert differs[2:, 1].tolist() == [True, True, False]


@pytest.mark.parametrize("kind", KINDS)
def test_padding_and_neighbours_change_no_vector(tiny_lms, kind):
    model = LanguageModel.load(tiny_lms[kind][0])
    alone = model.embed(pieces("Has x-linked 痛風."))
    among = model.embed(pieces(f"Has x-linked 痛風.\n\nNobody recalled {'a' * 80} after hives either.\n\nNo."))
    assert len(alone) == 6
    torch.testing.assert_close(alone, among[:6], atol=0.05, rtol=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_a_resumed_run_gives_the_same_model(train_tiny_lm, tmp_path, monkeypatch, kind):
    def save_and_stop(self, progress, save=Checkpoint.save):
        save(self, progress)
        raise KeyboardInterrupt

    short = {"steps": 12, "round": 5, "checkpoint": tmp_path / "checkpoint"}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_and_stop)
        train_tiny_lm(kind, **short)
    with pytest.raises(InputError, match="left by a run with other data or options"):
        train_tiny_lm(kind, **short, rate=0.1)
    with pytest.warns(match="resuming"):
        resumed, perplexity = train_tiny_lm(kind, **short)
    whole, wanted = train_tiny_lm(kind, steps=12, round=5)
    assert perplexity == wanted
    assert all((resumed.arrays[name] == array).all() for name, array in whole.arrays.items())
