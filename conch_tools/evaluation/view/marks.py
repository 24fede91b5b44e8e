"""What is shown: each note's text, cut wherever a mark begins or ends."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from conch_tools.evaluation.matching import match_exact
from conch_tools.evaluation.rules import Rules, same_class
from conch_tools.formats.annotated import Annotated, label_of
from conch_tools.formats.gold import relabel
from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.schema import Attribute, Span
from conch_tools.text.spacing import without_space

HIT, MISS, FALSE_FIND = "hit", "miss", "false find"
MAX_NESTED = 8  # marks shown at one place
GAP = "\n"  # between the sentences of a note whose own text is not at hand


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    span: Span
    verdict: str | None = None

    @property
    def assertion(self) -> str | None:
        return self.span.get("assertion")

    @property
    def attributes(self) -> list[str]:
        """Each attribute as written, and then its value if that reads otherwise: `route p.o. = oral`."""
        return list(map(_described, self.span.get("attributes") or ()))


def _described(attribute: Attribute) -> str:
    text, value = " ".join(attribute["text"].split()), attribute.get("name") or attribute.get("value")
    if value is not None and not isinstance(value, str):
        more = "".join(
            f"{sign}{attribute.get(key)}" for key, sign in [("high", "-"), ("second", "/")] if key in attribute
        )
        value = f"{attribute.get('comparator', '')}{value}{more} {attribute.get('unit', '')}".strip()
    says_more = value and without_space(value.lower()) not in without_space(text.lower())
    return f"{attribute['kind']} {text}" + (f" = {value}" if says_more else "")


class MarkedNote(NamedTuple):
    id: str
    text: str
    marks: Sequence[Mark]

    def runs(self) -> Iterator[tuple[int, str, list[Mark]]]:
        """Each stretch's start and text, with the marks that cover it, the outermost first."""
        starting = defaultdict(list)
        for mark in sorted(self.marks, key=lambda mark: -mark.end):
            starting[mark.start].append(mark)
        covering: list[Mark] = []
        for start, end in pairwise(sorted({0, len(self.text), *starting, *(mark.end for mark in self.marks)})):
            covering = [mark for mark in (*covering, *starting.get(start, ())) if mark.end > start][-MAX_NESTED:]
            yield start, self.text[start:end], covering


def marked(note: Annotated) -> MarkedNote:
    return MarkedNote(note.id, note.text, [Mark(s["start"], s["end"], label_of(s), s) for s in note.spans])


def selected(marks: Iterable[Mark], rules: Rules) -> list[Mark]:
    renamed = (mark._replace(label=rules.mapping.get(mark.label, mark.label)) for mark in marks)
    return [mark for mark in renamed if not rules.labels or mark.label in rules.labels]


def from_sentences(spans: Iterable[Span]) -> Iterator[MarkedNote]:
    """Without the notes, only the sentences that the records quote can be shown."""
    for doc, own in groupby(spans, lambda span: span["doc"]):
        pieces, marks, size = list[str](), list[Mark](), 0
        for (origin, sentence), inside in groupby(own, _sentence):
            shift = size - origin
            marks += [Mark(s["start"] + shift, s["end"] + shift, label_of(s), s) for s in inside]
            pieces.append(sentence)
            size += len(sentence) + len(GAP)
        yield MarkedNote(doc, GAP.join(pieces), marks)


def _sentence(span: Span) -> tuple[int, str]:
    origin, sentence = span.get("sentence_start", 0), span.get("sentence", "")
    fits = origin <= span["start"] and sentence.startswith(span["text"], span["start"] - origin)
    return (origin, sentence) if fits else (span["start"], span["text"])


def judged(gold: Sequence[GoldNote], placed: Sequence[Sequence[Span]], rules: Rules) -> Iterator[MarkedNote]:
    """By conch-score's exact rule, so a span with the wrong boundary or label is a false find beside a miss."""
    for note, spans in zip(relabel(gold, rules.mapping, rules.labels), placed, strict=True):
        marks = selected(marked(Annotated("", note.text, spans)).marks, rules)
        pairs = match_exact(note.mentions, [Mention(*mark[:3]) for mark in marks], same_class)
        hits = set(pairs.values())
        marks = [mark._replace(verdict=HIT if n in hits else FALSE_FIND) for n, mark in enumerate(marks)]
        for n, (start, end, label, cuis, assertion, _) in enumerate(note.mentions):
            if n not in pairs:
                span = Span(doc=note.id or "", start=start, end=end, text=note.text[start:end], codes=list(cuis))
                if assertion:
                    span["assertion"] = assertion
                marks.append(Mark(start, end, label, span, MISS))
        yield MarkedNote(note.id or "", note.text, marks)
