"""Candidates in batches of whole sentences, since overlaps are resolved a sentence at a time."""

from collections.abc import Iterable, Iterator

from conch_tools.schema import PAUSE, Span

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
