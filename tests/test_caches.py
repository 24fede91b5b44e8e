"""The caches start afresh when they are full, and the filter before the packed keys hides none."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.storage.caches import NumberedRowCache, RowCache, look_up_all, memoized
from conch_tools.storage.packed import PackedKeys, key_hashes, pack_keys

WORDS = st.lists(st.text("abc", max_size=3), max_size=12)


@given(st.lists(WORDS, max_size=8))
def test_rows_are_right_and_bounded(batches):
    cache = RowCache(lambda words: [np.array(words, object), np.array([[len(word)] for word in words])], 3)
    for batch in batches:
        rows = cache.rows(batch)
        words, lengths = cache.tables
        assert (words[rows].tolist(), lengths[rows, 0].tolist()) == (batch, list(map(len, batch)))
        assert all(rows < 3 + len(batch))


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=12), max_size=8))
def test_rows_by_number_are_right_and_bounded(batches):
    cache = NumberedRowCache(lambda numbers: [numbers * 7], 3, 10)
    for batch in batches:
        assert cache.look_up(np.array(batch))[0].tolist() == [number * 7 for number in batch]
        assert cache._end <= 4 + len(batch)


@given(WORDS)
def test_a_memo_is_right_and_bounded(words):
    upper = memoized(str.upper, 3)
    assert all(upper(word) == word.upper() and len(upper.__self__) <= 3 for word in words)


@given(st.lists(WORDS, max_size=4))
def test_each_new_key_is_computed_once_in_small_groups(batches):
    known, groups = {}, []
    for batch in batches:
        assert look_up_all(known, batch, lambda new: groups.append(new) or map(len, new), 2) == list(map(len, batch))
    assert sorted(word for group in groups for word in group) == sorted({word for own in batches for word in own})
    assert all(len(group) <= 2 for group in groups)


@given(WORDS, WORDS)
def test_the_filter_hides_no_key(keys, others):
    packed = PackedKeys(pack_keys(key_hashes(keys)))
    for key in keys + others:
        assert sorted(packed.get(key)) == [n for n, own in enumerate(keys) if own == key]
    found = zip(*(own.tolist() for own in packed.find(key_hashes(others))), strict=True)
    assert list(found) == [(at, n) for at, key in enumerate(others) for n, own in enumerate(keys) if own == key]
