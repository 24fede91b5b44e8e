"""The chunk stage: sentences to spans that are mentions, or that may be."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np

from conch_tools.mentions.network import NetworkFinder
from conch_tools.mentions.settings import FinderSettings
from conch_tools.schema import ENGLISH, PAUSE, WINDOW, Sentence, Span
from conch_tools.text.abbreviations import Abbreviations, Definitions, english_shorthand, read_abbreviations
from conch_tools.text.batch import Batch, Spans, Tokenizer
from conch_tools.text.phrases import head_word
from conch_tools.text.records import Mentions, add_neighbours, span_records
from conch_tools.text.sections import load_headings
from conch_tools.text.sentences import note_starts


class Finder(Protocol):
    language: str
    is_network: bool  # the learned finder, whose spans conch-link may add to, or replace by candidates

    def find(self, batch: Batch) -> Spans: ...


class Chunker:
    """Everything that the stage loads."""

    def __init__(self, settings: FinderSettings, finder: Finder | None = None) -> None:
        self.finder = finder or _finder(settings)
        self.window, self.headings = settings.window, load_headings(settings.sections)
        site = read_abbreviations(settings.abbreviations) if settings.abbreviations else []
        self.abbreviations = Abbreviations(site, english_shorthand() if self.finder.language == ENGLISH else [])
        self._tokenizer = Tokenizer()

    def mentions(self, sentences: Iterable[Sentence]) -> Iterator[Mentions]:
        """The spans of each batch, with records that lack only what the pipe alone needs."""
        defined = Definitions()
        for batch in self._tokenizer.batches(sentences):
            if not self.finder.is_network:  # which has learnt from our own tokens
                batch.take_given_tokens()
            self.abbreviations.mark(batch, defined)
            spans = self.finder.find(batch)
            yield Mentions(batch, spans, span_records(batch, spans, finder=self.finder.is_network))


def _finder(settings: FinderSettings) -> Finder:
    if settings.uses_network:
        return NetworkFinder.load(settings.finder)
    from conch_tools.mentions.patterns import PatternFinder

    return PatternFinder(settings.chunker, settings.grammar)


def chunk(sentences: Iterable[Sentence], chunker: Chunker, every_sentence: bool = False) -> Iterator[Span]:
    """Span records, each with `chunker.window` tokens of context on either side, from its own note.

    With the network, or `every_sentence`, a sentence without a span gets a placeholder, so that conch-link sees it.
    """
    context = _Context(chunker.window)
    for mentions in chunker.mentions(sentences):
        batch, spans, records = mentions
        lowered = batch.lowered()
        heads = [lowered[head] for head in spans.heads]
        for n, record in enumerate(records):
            record["head"] = heads[n] if heads else head_word(record["text"])
        if chunker.finder.is_network:
            add_neighbours(mentions)
        else:
            from conch_tools.mentions.patterns import joints

            for record, joint in zip(records, joints(records, spans.sentence.tolist()), strict=True):
                if joint:
                    record["joint"] = joint
        if chunker.finder.is_network or every_sentence:
            mentions = _with_placeholders(mentions)
        if chunker.finder.is_network and chunker.window != WINDOW:
            for record in mentions.records:
                record["window"] = chunker.window
        yield from context.add(mentions, lowered)
        if batch.paused:
            yield PAUSE
    yield from context.waiting


def _with_placeholders(mentions: Mentions) -> Mentions:
    """Move the records to new Mentions, in which each sentence has one."""
    batch, spans, _ = mentions
    bare = np.flatnonzero(np.bincount(spans.sentence, minlength=len(batch.sentences)) == 0)
    empty = Spans(bare, batch.offsets[bare], batch.offsets[bare], batch.bounds[bare], batch.bounds[bare])
    placeholders = span_records(batch, empty, expand=False, finder=True)
    for record in placeholders:
        record["head"] = ""
    both = Spans._make([*map(np.concatenate, zip(spans[:5], empty[:5], strict=True)), (), (), ()])
    order, records = np.argsort(both.sentence, kind="stable"), [*mentions.take(), *placeholders]
    return Mentions(batch, both.where(order), [records[n] for n in order.tolist()])


class _Context:
    """Gives records `last`, `left` and `right`. A note can go on in the next batch, so its last ones may wait."""

    def __init__(self, window: int) -> None:
        self._window = window
        self._previous: Sentence | None = None
        self._before: list[str] = []  # the last tokens of the note that `_previous` is in
        self.waiting: list[Span] = []

    def add(self, mentions: Mentions, lowered: list[str]) -> Iterator[Span]:
        """Take the records out of `mentions`, and give those that are complete now."""
        batch, spans, _ = mentions
        if not batch.sentences:
            return
        window, tokens, shift = self._window, self._before + lowered, len(self._before)
        new = np.array(note_starts(batch.sentences, self._previous), np.intp)
        edges = np.concatenate([[0], batch.bounds[new] + shift, [len(tokens)]])  # of the notes, among `tokens`
        self._previous, self._before = batch.sentences[-1], tokens[max(len(tokens) - window, edges[-2]) :]
        unfinished = -1 if "last" in self._previous else len(new)  # the number of the note that may go on
        waiting, self.waiting = self.waiting, []
        for record in waiting:
            record["right"] += tokens[shift : min(edges[1], shift + window - len(record["right"]))]
            if unfinished or not self._holds(record):
                yield record
        notes = np.searchsorted(new, spans.sentence, "right")
        first, stop = spans.first + shift, spans.stop + shift
        around = np.maximum(first - window, edges[notes]), first, stop, np.minimum(stop + window, edges[notes + 1])
        columns = (own.tolist() for own in (notes, np.diff(spans.sentence, append=-1), *around))
        for record, note, is_last, low, begin, end, high in zip(mentions.take(), *columns, strict=True):
            if is_last:
                record["last"] = True
            record["left"], record["right"] = (tokens[low:begin], tokens[end:high]) if record["text"] else ([], [])
            if note != unfinished or not self._holds(record):
                yield record

    def _holds(self, record: Span) -> bool:
        """Keep a record of an unfinished note, if it or one before it lacks some of `right`."""
        if self.waiting or (record["text"] and len(record["right"]) < self._window):
            self.waiting.append(record)
        return bool(self.waiting)
