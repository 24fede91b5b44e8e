from conch_tools.linking.sentences import whole_sentences
from conch_tools.schema import PAUSE


def test_a_pause_never_splits_a_sentence():
    first, second = {"doc": "n", "sentence_start": 0}, {"doc": "n", "sentence_start": 0, "last": True}
    assert [batch for batch, _, _ in whole_sentences([first, PAUSE, second, PAUSE])] == [[], [first, second]]
