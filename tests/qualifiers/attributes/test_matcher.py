"""The notation and its matcher, against Python's regular expressions over a letter for each symbol."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conch_tools.qualifiers.attributes.matcher import FIRST, LABEL, MARKS, PATTERN, STOP, search
from conch_tools.qualifiers.attributes.notation import Notation
from conch_tools.qualifiers.attributes.words import Symbols

LETTERS = ".abcx"
SYMBOLS = Symbols([["end"], ["a"], ["b"], ["c"], ["a", "b"]])

# Each strategy gives a pattern in the notation, and the same as a regular expression.
WORDS = st.sampled_from([("a", "[ax]"), ("b", "[bx]"), ("c", "c"), ("a|c", "[acx]"), ("!b", "[ac]"), ("ab", "[abx]")])


def joined(parts, form="{}", between=""):
    notation, regex = zip(*parts, strict=True)
    return form.format(f" {between} ".join(notation)), form.replace("({", "(?:{").format(between.join(regex))


def longer(inner):
    """Patterns that take at least one word, from smaller ones."""
    repeats = st.sampled_from(["?", "*", "+", "{2}", "{0,2}", "{1,3}", "{0,2}?", "{1,3}?"])
    beside = st.one_of(
        inner,
        st.builds(lambda own, how: tuple(part + how for part in joined([own], "({})")), inner, repeats),
        st.builds(joined, st.tuples(inner), st.sampled_from(["(?={})", "(?!{})"])),
        st.builds(joined, st.lists(WORDS, min_size=1, max_size=2), st.sampled_from(["(?<={})", "(?<!{})"])),
    )
    options = st.builds(joined, st.lists(inner, min_size=2, max_size=3), st.just("({})"), st.just("|"))
    return options | st.builds(joined, st.tuples(inner, beside) | st.tuples(beside, inner))


PARTS = st.recursive(WORDS, longer, max_leaves=5)


def found(patterns, text, needs=()):
    notation = Notation(SYMBOLS, {"ab": "a|b"})
    arrays = notation.arrays([notation.pattern(own, 7) for own in patterns], needs)
    return search(**arrays, symbols=np.array(list(map(LETTERS.index, text)), np.int16), end=0)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(PARTS, PARTS), min_size=1, max_size=2), st.text("aabbcx.", max_size=14))
def test_the_matches_are_those_of_a_regular_expression(pairs, text):
    rows = found([f"<{one[0]}> [{other[0]}]" for one, other in pairs], text)
    expected = [
        [number, 7, *match.span(), *match.span(1), *match.span(2)]
        for number, (one, other) in enumerate(pairs)
        for match in re.finditer(f"({one[1]})({other[1]})", text)
    ]
    expected.sort(key=lambda row: text.count(".", 0, row[2]))
    assert rows[:, [PATTERN, LABEL, FIRST, STOP, *range(MARKS, MARKS + 4)]].tolist() == expected


def test_a_pattern_is_tried_only_in_sentences_with_what_it_needs():
    assert found(["a"], ".ab.ca.a", [SYMBOLS.mask("c")[None]])[:, FIRST].tolist() == [5]


def test_a_very_long_run_is_matched_in_parts():
    rows = found(["a+"], "a" * 1_000_000)
    assert (rows[:, STOP] - rows[:, FIRST]).sum() == 1_000_000


@pytest.mark.parametrize("symbol", [-1, len(LETTERS)])
def test_an_unknown_symbol_is_refused(symbol):
    notation = Notation(SYMBOLS, {})
    with pytest.raises(ValueError, match="unknown"):
        search(**notation.arrays([notation.pattern("a")]), symbols=np.array([symbol], np.int16), end=0)


@pytest.mark.parametrize("pattern", ["a)", "(a?)*", "a+?"])
def test_a_pattern_outside_the_notation_is_refused(pattern):
    with pytest.raises(ValueError, match=r"bracket|greedy"):
        Notation(SYMBOLS, {}).pattern(pattern)
