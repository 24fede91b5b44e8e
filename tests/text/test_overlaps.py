from itertools import combinations, pairwise

from hypothesis import given
from hypothesis import strategies as st

from conch_tools.text.overlaps import best_apart

STRETCHES = st.lists(
    st.tuples(st.integers(0, 20), st.integers(1, 8)).map(lambda pair: (pair[0], sum(pair))), max_size=7
)


def is_apart(stretches):
    return all(first[1] <= second[0] for first, second in pairwise(stretches))


def worth(stretches):
    return sum((end - start) ** 2 for start, end in stretches)


@given(STRETCHES)
def test_the_best_set_is_that_of_brute_force(stretches):
    chosen = [stretches[n] for n in best_apart(stretches)]
    every = (subset for size in range(len(stretches) + 1) for subset in combinations(sorted(stretches), size))
    assert is_apart(chosen)
    assert worth(chosen) == max(map(worth, filter(is_apart, every)))
