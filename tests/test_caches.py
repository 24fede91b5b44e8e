"""The cache of rows starts afresh when it is full, and the filter before the packed keys hides none."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from conch_tools.storage.caches import RowCache
from conch_tools.storage.packed import PackedKeys, key_hash, pack_keys

WORDS = st.lists(st.text("abc", max_size=3), max_size=12)


@given(st.lists(WORDS, max_size=8))
def test_rows_are_right_and_bounded(batches):
    cache = RowCache(lambda words: [np.array(words, object), np.array([[len(word)] for word in words])], 3)
    for batch in batches:
        rows = cache.rows(batch)
        words, lengths = cache.tables
        assert (words[rows].tolist(), lengths[rows, 0].tolist()) == (batch, list(map(len, batch)))
        assert all(rows < 3 + len(batch))


@given(WORDS, WORDS)
def test_the_filter_hides_no_key(keys, others):
    packed = PackedKeys(pack_keys(np.array(list(map(key_hash, keys)), np.uint64)))
    for key in keys + others:
        assert sorted(packed.get(key)) == [n for n, own in enumerate(keys) if own == key]
