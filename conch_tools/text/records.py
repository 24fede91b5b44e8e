"""Between batches and span records: the adapter at the edge of every command."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise, product, repeat
from typing import Any, NamedTuple

import numpy as np

from conch_tools.errors import InputError
from conch_tools.schema import BATCH_CHARACTERS, PAUSE, Located, Sentence, Span, is_placeholder, role_of
from conch_tools.storage.matrices import Array
from conch_tools.text.batch import BATCH_SENTENCES, Abbreviation, Batch, Spans, Tokenizer
from conch_tools.text.spacing import nonspace_length

MAX_SENSES = 8
_PLACE = frozenset(["doc", "start", "end", "text", "nonspace_start", "section"])
_REPEATED = "neighbours", "sentence", "doc"
_FROM_CHUNK = frozenset(["sentence", "sentence_start", "label", "confidence", "finder"])
_NOT_FOR_SPANS = _PLACE | {"last"} | (Sentence.__annotations__.keys() - Located.__annotations__.keys())
_NOT_FOR_SENTENCES = _PLACE | {"last"} | (Span.__annotations__.keys() - Located.__annotations__.keys())

_Place = list[Any]  # a mention's start, end and role in its sentence, as `neighbours` has them


class Mentions(NamedTuple):
    """A batch's mentions, as the stages after the finder pass them on."""

    batch: Batch
    spans: Spans  # whole phrases, whatever --boundary says, with their roles as labels
    records: list[Any]  # for each span; None if a filter took it out, so that it is only a neighbour

    def written(self) -> list[Span]:
        return list(filter(None, self.records))

    def take(self) -> Iterator[Any]:
        """Empty `records`, in order. So each is freed once it is written, while it is in the processor's cache."""
        self.records.reverse()
        return map(self.records.pop, repeat(-1, len(self.records)))


def span_records(batch: Batch, spans: Spans, expand: bool = True, finder: bool = False) -> list[Span]:
    """A record for each span, with what its sentence hands down, its label if it has one, and its expansion."""
    if not len(spans.start):
        return []
    offsets, is_labelled = batch.offsets[spans.sentence], len(spans.confidence) > 0
    columns = spans.sentence, spans.start - offsets, spans.end - offsets, _nonspace_before(batch, spans, offsets)
    labels = (spans.labels, spans.confidence) if is_labelled else (repeat(None), repeat(0.0))
    unset = ("label", "confidence") * (not is_labelled) + ("finder",) * (not finder)
    unwanted = _NOT_FOR_SPANS | _FROM_CHUNK.difference(unset)
    records, previous = [], -1
    rows = zip(*(own.tolist() for own in columns), *labels, strict=False)
    for number, start, end, nonspace, label, confidence in rows:
        if number != previous:
            sentence, previous = batch.sentences[number], number
            doc, text, offset, section = sentence["doc"], sentence["text"], sentence["start"], sentence.get("section")
            before = sentence.get("nonspace_start", 0)
            handed_down = None if unwanted.issuperset(sentence) else _only(sentence, unwanted)
        record: Any = {  # in one display, since a dictionary that grows is copied
            "doc": doc,
            "start": offset + start,
            "end": offset + end,
            "text": text[start:end],
            "nonspace_start": before + nonspace,
            "sentence": text,
            "sentence_start": offset,
            "section": section,
            "label": label,
            "confidence": confidence,
            "finder": True,
        }
        for field in unset:
            del record[field]
        if handed_down:
            record |= handed_down
        records.append(record)
    if expand:
        _add_expansions(batch, spans, records)
    return records


def _nonspace_before(batch: Batch, spans: Spans, offsets: Array) -> Array:
    """How many non-space characters lie between each span and the start of its sentence, which is in `offsets`."""
    low = offsets.min()
    spaces = _space_offsets(batch.text[low : spans.start.max()]) + low
    counts: Array = spans.start - offsets - (np.searchsorted(spaces, spans.start) - np.searchsorted(spaces, offsets))
    return counts


def _space_offsets(text: str) -> Array:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    is_space = codes == ord(" ")
    for code in set(codes[(codes < ord(" ")) | (codes > ord("~"))].tolist()):
        if not nonspace_length(chr(code)):
            is_space |= codes == code
    return np.flatnonzero(is_space)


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
    bounds = np.searchsorted(spans.sentence, np.arange(len(batch.offsets))).tolist()
    of_sentence: list[Any] = [places[low:high] for low, high in pairwise(bounds)]
    for record, number, (start, end, _) in zip(records, spans.sentence.tolist(), places, strict=True):
        if record and "sentence" in record:
            if len(of_sentence[number]) > 1 or len(record["text"]) < end - start:
                record["neighbours"] = of_sentence[number]
            elif "neighbours" in record:
                del record["neighbours"]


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
    for own in records:
        if not (0 <= start <= own["start"] and text.startswith(own["text"], own["start"] - start)):
            text, start = _own_words(records), first["start"]
            break
    end = start + len(text)
    sentence: Sentence = {
        "doc": first["doc"],
        "start": start,
        "end": end,
        "text": text,
        "section": first.get("section"),
    }
    if "nonspace_start" in first:
        sentence["nonspace_start"] = first["nonspace_start"] - nonspace_length(text[: first["start"] - start])
    if not _NOT_FOR_SENTENCES.issuperset(first):
        sentence.update(_only(first, _NOT_FOR_SENTENCES))
    return sentence


def _own_words(records: Sequence[Span]) -> str:
    """The records' texts in their places, with spaces between."""
    text, start = "", records[0]["start"]
    for own in records:
        text = text.ljust(own["start"] - start) + own["text"][max(start + len(text) - own["start"], 0) :]
    return text


def rebuild(records: Iterable[Span], tokenizer: Tokenizer, wait: bool = False) -> Iterator[Mentions]:
    """Batches of mentions from records, just as one process would have passed them on. See `by_sentence` for `wait`."""
    read = _Read()
    for group in by_sentence(records, wait):
        if group:
            read.add(group)  # now, while the records are in the processor's cache
        if not group or len(read.sentences) == BATCH_SENTENCES or read.characters >= BATCH_CHARACTERS:
            yield read.mentions(tokenizer, paused=not group)
            read = _Read()
    if read.sentences:
        yield read.mentions(tokenizer)


class _Read:
    """Some sentences, and the mentions that their records give."""

    def __init__(self) -> None:
        self.sentences: list[Sentence] = []
        self.characters = 0
        self._counts: list[int] = []  # of each sentence's mentions
        self._places: list[Any] = []  # joined, so that no list is kept for each
        self._records: list[Span | None] = []

    def add(self, group: list[Any]) -> None:
        sentence, first = sentence_of(group), group[0]
        offset, places = sentence["start"], []
        records: list[Span | None] = []
        for record in group:
            if record["text"] or not is_placeholder(record):
                places.append([record["start"] - offset, record["end"] - offset, role_of(record)])
                records.append(record)
        if "neighbours" in first and first["neighbours"] != places:
            places, records = _with_neighbours(places, records, first, sentence)
        for record in group[1:]:  # equal values are kept once, so that fewer leave the processor's cache
            for field in _REPEATED:
                if field in record and record[field] == first.get(field):
                    record[field] = first[field]
        self.sentences.append(sentence)
        self.characters += len(sentence["text"])
        self._counts.append(len(places))
        self._records += records
        for start, end, role in places:
            self._places += start, end, role

    def mentions(self, tokenizer: Tokenizer, paused: bool = False) -> Mentions:
        batch = tokenizer.batch(self.sentences, paused)
        offsets = np.repeat(batch.offsets[:-1], np.array(self._counts, np.intp))
        starts, ends = (offsets + np.array(self._places[n::3], np.intp) for n in (0, 1))
        return Mentions(batch, Spans.of_offsets(batch, starts, ends)._replace(labels=self._places[2::3]), self._records)


def _with_neighbours(
    places: Sequence[_Place], records: Sequence[Span | None], first: Span, sentence: Sentence
) -> tuple[list[_Place], list[Span | None]]:
    """Add the `first` record's neighbours, without records. Each record takes the place of the one that holds it."""
    neighbours = first.get("neighbours", [])
    try:
        others = {(start, end): role for start, end, role in neighbours}
        fits = all(type(start) is type(end) is int and 0 <= start <= end for start, end, _ in neighbours)
    except (TypeError, ValueError):
        fits = False
    if not fits:
        raise InputError('a record\'s "neighbours" are not lists of start, end and role; see conch-spans(5)')
    rows: list[tuple[_Place, Span | None]] = []
    for (start, end, role), record in zip(places, records, strict=True):
        if (start, end) not in others:
            start, end = next(((a, b) for a, b in others if a <= start and end <= b), (start, end))
        others.pop((start, end), None)
        rows.append(([start, end, role], record))
    rows += [([start, end, role], None) for (start, end), role in others.items() if end <= len(sentence["text"])]
    rows.sort(key=lambda row: row[0][0])
    return [place for place, _ in rows], [record for _, record in rows]


def taken_out(records: Sequence[Span], sentence: Sentence) -> list[tuple[int, int]]:
    """The start and end of each mention of the sentence whose record a filter has taken out."""
    offset = sentence["start"]
    own = [[record["start"] - offset, record["end"] - offset, None] for record in records]
    rows = zip(*_with_neighbours(own, records, records[0], sentence), strict=True)
    return [(start + offset, end + offset) for (start, end, _), record in rows if record is None]


def flatten(batches: Iterable[Mentions]) -> Iterator[Span]:
    """The records of each batch, and PAUSE where the input paused."""
    for mentions in batches:
        yield from filter(None, mentions.take())
        if mentions.batch.paused:
            yield PAUSE
