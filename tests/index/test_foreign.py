"""Other tools' vector files, written by gensim, which also says what they hold."""

import gzip
import struct

import numpy as np
import pytest
from gensim.models.fasttext import FastText, save_facebook_model

from conch_tools.errors import InputError
from conch_tools.index.vectors.foreign import read_vectors

WORDS = ["fever", "cough", "sjögren"]


@pytest.fixture(scope="module")
def model():
    return FastText([WORDS] * 20, vector_size=8, min_count=1, bucket=100, workers=1, seed=0)


@pytest.mark.parametrize("name", ["words.txt", "words.bin", "words.txt.gz", "words.bin.gz"])
def test_word2vec(model, tmp_path, name):
    model.wv.save_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    assert read_vectors(tmp_path / name).look_up(WORDS) == pytest.approx(model.wv[WORDS], abs=1e-4)


def test_fasttext_gives_a_misspelt_word_its_subwords(model, tmp_path):
    save_facebook_model(model, str(tmp_path / "model.bin"))
    words = [*WORDS, "feverr", "sjögrenn"]
    found = read_vectors(tmp_path / "model.bin").look_up(words)
    assert found == pytest.approx(model.wv[words], abs=1e-4)
    assert np.abs(found).max(axis=1).min() > 1e-3


@pytest.mark.parametrize("binary", [False, True])
def test_a_cut_off_file_is_refused(model, tmp_path, binary):
    path = tmp_path / "words"
    model.wv.save_word2vec_format(str(path), binary=binary)
    path.write_bytes(path.read_bytes()[:-25])
    with pytest.raises(InputError, match=r"cut off|line 4"):
        read_vectors(path)


def test_a_word_of_glove_may_hold_spaces(tmp_path):
    (tmp_path / "glove.txt").write_text("fever 1.0 0.5\n. . . 0.5 0.25\ncough 2.0 1.0\n")
    assert read_vectors(tmp_path / "glove.txt").look_up([". . .", "cough"]).tolist() == [[0.5, 0.25], [2, 1]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.vec.gz", gzip.compress(b"a 1.0\n")[:10] + b"\xff" * 20, "cut off or damaged"),
        ("a.vec", "3² 2\nfever 1.0 2.0\n".encode(), "line 1: neither a header"),
        ("a.vec", b"fever 1.0 2.0\ncough 1.0 2.0 3.0\n", "line 2: not a word and 2 numbers"),
        ("a.bin", struct.pack("<12id", *[100, 5, 5, 1] * 3, 1e-4), "a fastText model from before 2017"),
    ],
    ids=range(4),
)
def test_the_cause_of_a_refusal(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / name)
