from hypothesis import given
from hypothesis import strategies as st

from conch_tools.evaluation.matching import match_overlap
from conch_tools.evaluation.rules import same_class
from conch_tools.formats.mentions import Mention

MENTIONS = st.lists(
    st.builds(
        lambda start, length, label: Mention(start, start + length, label),
        st.integers(0, 8),
        st.integers(1, 5),
        st.sampled_from(["a", "b", ""]),
    ),
    max_size=6,
)


def fits(gold, found):
    return gold.start < found.end and found.start < gold.end and same_class(gold, found)


def brute_force(gold, found):
    if not gold:
        return 0
    choices = [found[:index] + found[index + 1 :] for index in range(len(found)) if fits(gold[0], found[index])]
    return max([brute_force(gold[1:], found), *(1 + brute_force(gold[1:], rest) for rest in choices)])


@given(MENTIONS, MENTIONS)
def test_overlap_is_a_maximum_matching(gold, found):
    pairs = match_overlap(gold, found, same_class)
    assert all(fits(gold[index], found[partner]) for index, partner in pairs.items())
    assert len(set(pairs.values())) == len(pairs) == brute_force(gold, found)


def test_a_long_chain_of_overlaps_is_quick():
    gold = [Mention(2 * index, 2 * index + 2, "a") for index in range(20_000)]
    found = [Mention(2 * index + 1, 2 * index + 3, "a") for index in range(10_000)]
    assert len(match_overlap(gold, found, same_class)) == 10_000
