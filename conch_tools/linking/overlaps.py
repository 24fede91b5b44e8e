"""Sentences of candidates, and the best mentions of each that do not overlap."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from conch_tools.records import PAUSE, Span

BATCH_SPANS = 4096


def whole_sentences(spans: Iterable[Span]) -> Iterator[tuple[list[Span], list[int], bool]]:
    """Batches of spans, each span's sentence by number, and whether the input paused. No sentence is split."""
    batch: list[Span] = []
    sentences: list[int] = []
    current, number, complete = None, 0, 0  # the first `complete` spans are of sentences that have ended
    for span in spans:
        if span is not PAUSE:
            sentence = (span["doc"], span["sentence_start"]) if "sentence_start" in span else None
            if sentence is None or sentence != current:
                number, complete = number + 1, len(batch)
            batch.append(span)
            sentences.append(number)
            current = None if "last" in span else sentence
            if current is None:
                complete = len(batch)
        if span is PAUSE or complete >= BATCH_SPANS:
            yield batch[:complete], sentences[:complete], span is PAUSE
            batch, sentences, complete = batch[complete:], sentences[complete:], 0
    if batch:
        yield batch, sentences, False


def best_apart(stretches: Sequence[tuple[int, int]]) -> list[int]:
    """The positions, in order, of the stretches that do not overlap and have the greatest sum of squared lengths."""
    order = sorted(range(len(stretches)), key=lambda n: stretches[n][::-1])
    ends = [stretches[n][1] for n in order]
    totals, earlier = [0], []
    for place, n in enumerate(order):
        start, end = stretches[n]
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
