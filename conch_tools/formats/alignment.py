"""Lines up spans and gold notes, whatever their spacing or tokenisation.

Both sides are measured in non-space characters. The gold notes, joined and without their space, are one string, and
each note of the other side has a *base*: the place in that string where it begins.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice

from conch_tools.errors import InputError, doc_name
from conch_tools.formats.mentions import Extent, GoldNote, Mention, attributes_of
from conch_tools.schema import PAUSE, Span
from conch_tools.text.spacing import nonspace_length, without_space

_WORD = re.compile(r"[^\s\ufeff]+")
_SAME_NOTES = "use the notes that the gold was made from, in its order"
_NEARBY = 50  # beginnings of each kind, which are tried before the rest


class _OffsetMap:
    """Converts between a text's offsets and counts of its non-space characters."""

    def __init__(self, text: str) -> None:
        words = [match.span() for match in _WORD.finditer(text)]
        self._starts = [start for start, _ in words]
        self.words = list(accumulate((end - start for start, end in words), initial=0))  # counts before each; the total

    def count(self, offset: int) -> int:
        """The number of non-space characters before an offset."""
        word = bisect_right(self._starts, offset) - 1
        return min(self.words[word] + offset - self._starts[word], self.words[word + 1]) if word >= 0 else 0

    def span(self, first: int, last: int) -> tuple[int, int]:
        """Turn counts of non-space characters into offsets: in `no fever`, 2 to 7 gives 3 to 8."""
        return self._offset(first), self._offset(last - 1) + 1

    def _offset(self, count: int) -> int:
        word = min(bisect_right(self.words, count), len(self._starts)) - 1
        return self._starts[word] + count - self.words[word]


class _JoinedGold:
    """All the gold's non-space characters, and the places in them where a note can begin."""

    def __init__(self, notes: Sequence[GoldNote]) -> None:
        self.notes = notes
        self.maps = [_OffsetMap(note.text) for note in notes]
        self.text = "".join(without_space(note.text) for note in notes)
        self.bases = list(accumulate((offsets.words[-1] for offsets in self.maps), initial=0))  # and the total
        uses = Counter(note.id for note in notes)
        self.by_id = {note.id: number for number, note in enumerate(notes) if note.id and uses[note.id] == 1}
        self.has_our_sentences = True  # until one was sought in all the gold, in vain

    def note_at(self, position: int) -> int:
        return bisect_right(self.bases, position) - 1

    def is_boundary(self, position: int) -> bool:
        return self.bases[self.note_at(position)] == position

    def beginnings(self, cursor: int, several: bool, most: int | None = None) -> Iterator[int]:
        """Where a note may begin, likeliest first. A BIO file without ids may run several notes together."""
        yield from islice(_onwards(self.bases, cursor), most)
        if several and not self.by_id:
            yield from islice(_onwards(self._sentence_starts, cursor), most)
            yield from islice(_onwards(self._word_starts, cursor), most)

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return list(accumulate(nonspace_length(line) for note in self.notes for line in note.text.split("\n")))

    @cached_property
    def _word_starts(self) -> list[int]:
        return [base + count for base, offsets in zip(self.bases, self.maps, strict=False) for count in offsets.words]


def _onwards(positions: Sequence[int], cursor: int) -> Iterator[int]:
    return (positions[index] for index in range(bisect_left(positions, cursor), len(positions)))


class GoldPlacer:
    """Finds whole notes in the gold: by id, or else in order, by their text."""

    def __init__(self, gold: Sequence[GoldNote]) -> None:
        self._gold = _JoinedGold(gold)
        self._cursor = 0

    def mentions(self, doc: str, text: str) -> list[Mention]:
        """The gold mentions of a note, with offsets in `text`. It may cover several gold notes, or part of one."""
        gold, offsets = self._gold, _OffsetMap(text)
        base = self._base(doc, text)
        length = offsets.words[-1]
        placed = []
        for number in range(gold.note_at(base), gold.note_at(base + length - 1) + 1):
            shift, count = gold.bases[number] - base, gold.maps[number].count
            mentions = gold.notes[number].mentions
            first = bisect_left(mentions, -shift, key=lambda mention: count(mention.start))
            last = bisect_left(mentions, length - shift, key=lambda mention: count(mention.start))
            for mention in mentions[first:last]:
                start, end = offsets.span(shift + count(mention.start), min(shift + count(mention.end), length))
                counted = [(shift + count(own.start), shift + count(own.end), own.kind) for own in mention.attributes]
                attributes = (Extent(*offsets.span(a, b), kind) for a, b, kind in counted if 0 <= a < b <= length)
                placed.append(mention._replace(start=start, end=end, attributes=tuple(attributes)))
        return placed

    def spans(self, notes: Iterable[GoldNote]) -> list[list[Span]]:
        """Place the mentions of other annotated notes in the gold, as `align` does with span records."""
        placed: list[list[Span]] = [[] for _ in self._gold.notes]
        for number, note in enumerate(notes, 1):
            doc, offsets = note.id or f"#{number}", _OffsetMap(note.text)
            base = self._base(doc, note.text)
            for mention in note.mentions:
                start, end, label, cuis, assertion, _ = mention
                span = Span(doc=doc, start=start, end=end, text=note.text[start:end], label=label, codes=list(cuis))
                span["attributes"] = attributes_of(mention, note.text)
                if assertion:
                    span["assertion"] = assertion
                _add(placed, self._gold, span, base + offsets.count(start), base + offsets.count(end))
        return placed

    def _base(self, doc: str, text: str) -> int:
        gold, squeezed = self._gold, without_space(text)
        if (number := gold.by_id.get(doc)) is not None:
            base = gold.bases[number]
            expected = gold.text[base : gold.bases[number + 1]]
            if squeezed != expected:
                raise _difference(doc, text, expected)
        else:
            base = self._search(squeezed)
            if base < 0:
                raise _difference(doc, text, gold.text[self._cursor :])
        self._cursor = base + len(squeezed)
        return base

    def _search(self, squeezed: str) -> int:
        gold = self._gold
        for base in chain([self._cursor], _onwards(gold.bases, self._cursor), gold.bases):
            if gold.text.startswith(squeezed, base) and gold.is_boundary(base + len(squeezed)):
                return base
        return -1 if gold.by_id else gold.text.find(squeezed, self._cursor)


def _difference(doc: str, text: str, expected: str) -> InputError:
    squeezed = without_space(text)
    pairs = enumerate(zip(squeezed, expected, strict=False))
    same = next((index for index, (ours, theirs) in pairs if ours != theirs), min(len(squeezed), len(expected)))
    offset = _OffsetMap(text).span(same, same + 1)[0] if squeezed else 0
    return InputError(f"{doc_name(doc)}, offset {offset}: the text differs from the gold's; {_SAME_NOTES}")


def align(gold: Sequence[GoldNote], spans: Iterable[Span]) -> list[list[Span]]:
    """For each gold note, copies of the spans that start in it, with `start` and `end` in that note's text."""
    joined = _JoinedGold(gold)
    docs: defaultdict[str, list[Span]] = defaultdict(list)
    for span in spans:
        if span is not PAUSE:
            docs[span["doc"]].append(span)
    by_id = any(doc in joined.by_id for doc in docs)
    placed: list[list[Span]] = [[] for _ in gold]
    cursor = 0
    for doc, doc_spans in docs.items():
        if by_id:
            if doc not in joined.by_id:
                raise _unknown(doc)
            extents = [_extent_in_note(joined, joined.by_id[doc], span) for span in doc_spans]
        elif all("nonspace_start" in span and "text" in span for span in doc_spans):
            base = _base_by_text(joined, doc_spans, cursor, several=len(docs) > 1)
            extents = [_checked(joined, span, base + span["nonspace_start"], len(joined.text)) for span in doc_spans]
            cursor = max(last for _, last in extents)
        elif len(docs) == len(gold) == 1 and (gold[0].id is None or doc == "stdin"):
            extents = [_extent_in_note(joined, 0, span) for span in doc_spans]
        else:
            raise _unknown(doc)
        for span, (first, last) in zip(doc_spans, extents, strict=True):
            _add(placed, joined, span, first, last)
    return placed


def _add(placed: list[list[Span]], gold: _JoinedGold, span: Span, first: int, last: int) -> None:
    if first == last:
        raise InputError(f"{_place(span)}: the span covers no text; leave it out")
    number = gold.note_at(first)
    start, end = gold.maps[number].span(first - gold.bases[number], last - gold.bases[number])
    moved: Span = {**span, "start": start, "end": end}
    if (shift := start - span["start"]) and (attributes := span.get("attributes")):
        moved["attributes"] = [{**own, "start": own["start"] + shift, "end": own["end"] + shift} for own in attributes]
    placed[number].append(moved)


def _extent_in_note(gold: _JoinedGold, number: int, span: Span) -> tuple[int, int]:
    note, base, count = gold.notes[number], gold.bases[number], gold.maps[number].count
    limit = gold.bases[number + 1]
    if "text" not in span:
        if not note.verbatim:
            raise InputError(f'{_place(span)}: BIO gold has no offsets; give records with "text" and "nonspace_start"')
        if span["end"] > len(note.text):
            raise InputError(f"{_place(span)}: the span ends past the gold note; {_SAME_NOTES}")
        return base + count(span["start"]), base + count(span["end"])
    at_offsets = note.text[span["start"] : span["end"]] == span["text"]
    if "nonspace_start" in span and not (note.verbatim and at_offsets):
        return _checked(gold, span, base + span["nonspace_start"], limit)
    if not note.verbatim and not at_offsets:
        raise InputError(f'{_place(span)}: BIO gold has no offsets; give records with "nonspace_start"')
    return _checked(gold, span, base + count(span["start"]), limit)


def _checked(gold: _JoinedGold, span: Span, first: int, limit: int) -> tuple[int, int]:
    squeezed = without_space(span["text"])
    if span.get("nonspace_start", 0) < 0 or not gold.text.startswith(squeezed, first, limit):
        raise InputError(f"{_place(span)}: the span's text differs from the gold's; {_SAME_NOTES}")
    return first, first + len(squeezed)


def _base_by_text(gold: _JoinedGold, spans: Sequence[Span], cursor: int, several: bool) -> int:
    """Find where a note begins in the gold, by its spans' text. If no place fits them all, take the closest fit."""
    quotes = [(span["nonspace_start"], without_space(span["text"])) for span in spans]
    sentences = {quote for span in spans if (quote := _sentence_quote(span))}
    # Sentences tell apart notes from one template, in which the same span can lie at the same place.
    for evidence, searches_all in ([*quotes, *sentences], gold.has_our_sentences), (quotes, True):
        further = gold.beginnings(cursor, several) if searches_all else ()
        for base in chain(gold.beginnings(cursor, several, _NEARBY), further):
            if all(gold.text.startswith(text, base + position) for position, text in evidence):
                return base
        gold.has_our_sentences = False  # a full search for each note would take quadratic time
    return max(
        _onwards(gold.bases, cursor),
        key=lambda base: sum(gold.text.startswith(text, base + position) for position, text in quotes),
    )


def _sentence_quote(span: Span) -> tuple[int, str] | None:
    if "sentence" not in span or "sentence_start" not in span:
        return None
    before = span["sentence"][: span["start"] - span["sentence_start"]]
    return span["nonspace_start"] - nonspace_length(before), without_space(span["sentence"])


def _place(span: Span) -> str:
    return f"{doc_name(span['doc'])}, offset {span['start']}"


def _unknown(doc: str) -> InputError:
    return InputError(f"{doc_name(doc)}: no gold note has this id; give the notes the gold's ids, or drop its records")
