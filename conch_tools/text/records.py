"""Between batches and span records: the adapter at the edge of every command."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice, product
from typing import Any, NamedTuple, cast

import numpy as np

from conch_tools.errors import InputError
from conch_tools.schema import PAUSE, Located, Sentence, Span, is_placeholder, role_of
from conch_tools.text.batch import BATCH_SENTENCES, Abbreviation, Batch, Spans, Tokenizer
from conch_tools.text.spacing import nonspace_length

MAX_SENSES = 8
_PLACE = frozenset(["doc", "start", "end", "text", "nonspace_start", "section"])
_NOT_FOR_SPANS = _PLACE | {"last"} | (Sentence.__annotations__.keys() - Located.__annotations__.keys())
_NOT_FOR_SENTENCES = _PLACE | {"last"} | (Span.__annotations__.keys() - Located.__annotations__.keys())


class Mentions(NamedTuple):
    """A batch's mentions, as the stages after the finder pass them on."""

    batch: Batch
    spans: Spans  # whole phrases, whatever --boundary says, with their roles as labels
    records: Sequence[Span | None]  # for each span; None if a filter took it out, so that it is only a neighbour

    def written(self) -> list[Span]:
        return list(filter(None, self.records))


def span_records(batch: Batch, spans: Spans, expand: bool = True) -> list[Span]:
    """A record for each span, with what its sentence hands down, its label if it has one, and its expansion."""
    text, shifts = batch.text, batch.shifts.data
    records: list[Span] = []
    current = counted = nonspace = -1
    for number, start, end in zip(spans.sentence.tolist(), spans.start.tolist(), spans.end.tolist(), strict=True):
        if number != current:
            sentence, shift, current = batch.sentences[number], shifts[number], number
            counted, nonspace = sentence["start"] - shift, sentence.get("nonspace_start", 0)
            handed = _only(sentence, _NOT_FOR_SPANS) if len(sentence) > len(_PLACE) else None
        counted, nonspace = start, nonspace + nonspace_length(text[counted:start])
        record: Span = {
            "doc": sentence["doc"],
            "start": start + shift,
            "end": end + shift,
            "text": text[start:end],
            "nonspace_start": nonspace,
            "sentence": sentence["text"],
            "sentence_start": sentence["start"],
            "section": sentence.get("section"),
        }
        if handed:
            record.update(handed)
        records.append(record)
    for record, label, confidence in zip(records, spans.labels, spans.confidence, strict=False):
        record["label"], record["confidence"] = label, confidence
    if expand:
        _add_expansions(batch, spans, records)
    return records


def _only(record: Mapping[str, Any], unwanted: frozenset[str]) -> Any:
    return {field: value for field, value in record.items() if field not in unwanted}


def _add_expansions(batch: Batch, spans: Spans, records: Sequence[Span]) -> None:
    tokens, entries = np.fromiter(batch.abbreviations, np.intp), list(batch.abbreviations.values())
    shifts = batch.shifts[batch.sentence_of[tokens]]
    placed = list(
        zip((batch.starts[tokens] + shifts).tolist(), (batch.ends[tokens] + shifts).tolist(), entries, strict=True)
    )
    lows, highs = np.searchsorted(tokens, spans.first), np.searchsorted(tokens, spans.stop)
    some = np.flatnonzero(lows < highs)
    for n, low, high in zip(some.tolist(), lows[some].tolist(), highs[some].tolist(), strict=True):
        add_expansion(records[n], placed[low:high])


def add_expansion(span: Span, abbreviations: Iterable[tuple[int, int, Abbreviation]]) -> None:
    """Spell out the abbreviations, each given with its start and end, that lie inside the span."""
    text, offset, position, bundled = span["text"], span["start"], 0, False
    pieces: list[Sequence[str]] = []
    for start, end, abbreviation in abbreviations:
        if abbreviation.senses and offset <= start and end <= span["end"]:
            pieces += [_apart(text[position : start - offset], bool(position))], abbreviation.senses
            position, bundled = end - offset, bundled or abbreviation.bundled
    if pieces:
        senses = list(map("".join, islice(product(*pieces, [_apart(text[position:], True)]), MAX_SENSES)))
        span["expansion"] = senses[0]
        if len(senses) > 1:
            span["senses"] = senses
        if bundled:
            span["shorthand"] = True


def _apart(text: str, after_expansion: bool) -> str:
    """Keep the `3` of `CKD3` from running into the words that replace `CKD`."""
    return f" {text}" if after_expansion and text[:1].isalnum() else text


def add_neighbours(mentions: Mentions) -> None:
    """Write into each record where its sentence's mentions lie, unless the record alone says so."""
    batch, spans, records = mentions
    offsets = batch.offsets[spans.sentence]
    places = list(zip((spans.start - offsets).tolist(), (spans.end - offsets).tolist(), spans.labels, strict=True))
    for _, group in groupby(range(len(records)), spans.sentence.tolist().__getitem__):
        numbers = list(group)
        neighbours: list[Any] = places[numbers[0] : numbers[-1] + 1]
        for n in numbers:
            record = records[n]
            if record and "sentence" in record:
                if len(numbers) > 1 or len(record["text"]) < places[n][1] - places[n][0]:
                    record["neighbours"] = neighbours
                else:
                    record.pop("neighbours", None)


def by_sentence(records: Iterable[Span], wait: bool) -> Iterator[list[Span]]:
    """The records of each sentence, and an empty list where the input pauses.

    With `wait`, a sentence that a pause interrupts is held until its last record has come.
    """
    group: list[Span] = []
    for record in records:
        if group and (not wait if record is PAUSE else not _follows(group[-1], record)):
            yield group
            group = []
        if record is PAUSE:
            yield []
        else:
            group.append(record)
            if "last" in record or "sentence_start" not in record:
                yield group
                group = []
    if group:
        yield group


def _follows(previous: Span, record: Span) -> bool:
    return (
        record.get("sentence_start") == previous["sentence_start"]
        and (record["start"], record["end"]) > (previous["start"], previous["end"])
        and record["doc"] == previous["doc"]
        and record.get("sentence") == previous.get("sentence")
    )


def sentence_of(records: Sequence[Span]) -> Sentence:
    """The sentence of some records. Those that lack one, or that do not fit theirs, have only their own words."""
    first = records[0]
    text, start = first.get("sentence", ""), first.get("sentence_start", -1)
    if not all(0 <= start <= own["start"] and text.startswith(own["text"], own["start"] - start) for own in records):
        text, start = "", first["start"]
        for own in records:
            text = text.ljust(own["start"] - start) + own["text"][max(start + len(text) - own["start"], 0) :]
    sentence: Sentence = {"doc": first["doc"], "start": start, "end": start + len(text), "text": text}
    if "nonspace_start" in first:
        sentence["nonspace_start"] = first["nonspace_start"] - nonspace_length(text[: first["start"] - start])
    sentence["section"] = first.get("section")
    if not first.keys() <= _NOT_FOR_SENTENCES:
        sentence.update(_only(first, _NOT_FOR_SENTENCES))
    return sentence


def rebuild(records: Iterable[Span], tokenizer: Tokenizer, wait: bool = False) -> Iterator[Mentions]:
    """Batches of mentions from records, just as one process would have passed them on. See `by_sentence` for `wait`."""
    groups: list[list[Span]] = []
    for group in by_sentence(records, wait):
        if group:
            groups.append(group)
        if not group or len(groups) == BATCH_SENTENCES:
            yield _mentions(groups, tokenizer.batch(list(map(sentence_of, groups)), paused=not group))
            groups = []
    if groups:
        yield _mentions(groups, tokenizer.batch(list(map(sentence_of, groups))))


def _mentions(groups: Sequence[list[Span]], batch: Batch) -> Mentions:
    rows: list[tuple[int, int, str | None, Span | None]] = []
    for group, sentence, offset in zip(groups, batch.sentences, batch.offsets.tolist(), strict=False):
        shift = offset - sentence["start"]
        own = [(r["start"] + shift, r["end"] + shift, role_of(r), r) for r in group if not is_placeholder(r)]
        rows += _with_neighbours(own, group[0]["neighbours"], offset, sentence) if "neighbours" in group[0] else own
    starts, ends, roles, records = zip(*rows, strict=True) if rows else ((), (), (), ())
    return Mentions(batch, Spans.of_offsets(batch, starts, ends)._replace(labels=roles), records)


def _with_neighbours(rows: Sequence[Any], neighbours: list[list[Any]], offset: int, sentence: Sentence) -> list[Any]:
    """Each record takes the place of the neighbour that holds it."""
    try:
        others = {(start + offset, end + offset): role for start, end, role in neighbours}
        fits = all(type(start) is type(end) is int and 0 <= start <= end for start, end, _ in neighbours)
    except (TypeError, ValueError):
        fits = False
    if not fits:
        raise InputError('a record\'s "neighbours" are not lists of start, end and role; see conch-spans(5)')
    placed = []
    for start, end, role, record in rows:
        if (start, end) not in others:
            start, end = next(((a, b) for a, b in others if a <= start and end <= b), (start, end))
        others.pop((start, end), None)
        placed.append((start, end, role, record))
    last = offset + len(sentence["text"])
    placed += [(start, end, cast("str | None", role), None) for (start, end), role in others.items() if end <= last]
    return sorted(placed, key=lambda row: row[0])


def taken_out(records: Sequence[Span], sentence: Sentence) -> list[tuple[int, int]]:
    """The start and end of each mention of the sentence whose record a filter has taken out."""
    rows = [(own["start"], own["end"], None, own) for own in records]
    placed = _with_neighbours(rows, records[0].get("neighbours", []), sentence["start"], sentence)
    return [(start, end) for start, end, _, record in placed if record is None]


def flatten(batches: Iterable[Mentions]) -> Iterator[Span]:
    """The records of each batch, and PAUSE where the input paused."""
    for mentions in batches:
        yield from mentions.written()
        if mentions.batch.paused:
            yield PAUSE
