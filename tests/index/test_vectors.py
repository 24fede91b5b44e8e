"""Vectors files of both formats."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from conch_tools.index.vectors.words import WordVectors, rounded
from conch_tools.storage.matrices import unit

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_rounded_table_is_saved_in_less_space_and_any_other_as_it_is(tmp_path):
    table, sizes = np.random.default_rng(0).normal(size=(200, 64)), []
    table[0] = 0
    for own in (table, rounded(table)):
        vectors = WordVectors.of([f"w{n}" for n in range(200)], own)
        vectors.save(tmp_path / "v")
        assert np.array_equal(WordVectors.load(tmp_path / "v").table, vectors.table)
        sizes.append((tmp_path / "v").stat().st_size)
    assert sizes[1] < 0.7 * sizes[0]


def test_both_formats_open_to_nearly_the_same_vectors(tmp_path):
    rows = []
    for version in "12":
        (tmp_path / version).write_bytes(gzip.decompress((FIXTURES / version / "site.vectors.gz").read_bytes()))
        rows.append(unit(WordVectors.load(tmp_path / version).look_up(["metformin", "pain", "zzzunknown"])))
    assert (rows[0] * rows[1]).sum(axis=1) == pytest.approx(1, abs=0.001)
