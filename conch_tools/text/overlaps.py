"""The choice among spans that overlap."""

from bisect import bisect_right
from collections.abc import Sequence


def best_apart(spans: Sequence[tuple[int, int]]) -> list[int]:
    """The positions, in order, of the spans that do not overlap and have the greatest sum of squared lengths."""
    order = sorted(range(len(spans)), key=lambda n: spans[n][::-1])
    ends = [spans[n][1] for n in order]
    totals, earlier = [0], []
    for place, n in enumerate(order):
        start, end = spans[n]
        earlier.append(bisect_right(ends, start, 0, place))
        totals.append(max(totals[-1], totals[earlier[-1]] + (end - start) ** 2))
    chosen, place = [], len(order)
    while place:
        if totals[place] > totals[place - 1]:
            chosen.append(order[place - 1])
            place = earlier[place - 1]
        else:
            place -= 1
    return chosen[::-1]
