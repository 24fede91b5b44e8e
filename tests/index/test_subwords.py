import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.index.vectors.subwords import subword_buckets
from conch_tools.storage.matrices import group_means


def fnv1a(text):
    value = 2166136261
    for octet in text.encode():
        value = (value ^ (octet - 256 if octet > 127 else octet)) * 16777619 % 2**32
    return value


@given(st.lists(st.text("ab-é中😀", max_size=8), max_size=5), st.integers(1, 4), st.integers(0, 3))
def test_a_word_has_the_buckets_of_its_n_grams_from_the_shortest(words, shortest, more):
    def n_grams(word):
        sizes = range(shortest, shortest + more + 1)
        every = [f"<{word}>"[at : at + size] for size in sizes for at in range(len(word) + 3 - size)]
        return [gram for gram in every if gram not in ("<", ">")]

    members, sizes = subword_buckets(words, shortest, shortest + more, 1000)
    assert members.tolist() == [fnv1a(gram) % 1000 for word in words for gram in n_grams(word)]
    assert sizes.tolist() == [len(n_grams(word)) for word in words]


def test_every_finite_float16_keeps_its_value_in_a_mean():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    table = halves[np.isfinite(halves), None]
    assert (group_means(table, np.arange(len(table)), np.ones(len(table), np.intp)) == table).all()
