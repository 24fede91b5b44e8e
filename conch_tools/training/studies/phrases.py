"""A gold corpus's phrases, from the chunker or from the gold itself, as the composition studies use them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from conch_tools.errors import InputError
from conch_tools.evaluation.matching import overlaps
from conch_tools.evaluation.rules import By, Rules
from conch_tools.evaluation.scores import Scores, score
from conch_tools.formats.mentions import GoldNote, Mention
from conch_tools.linking.tulkens import simple_phrases
from conch_tools.mentions.gold import gold_spans
from conch_tools.mentions.stage import Chunker, chunk
from conch_tools.schema import UNTYPED_LABEL, Span
from conch_tools.text.records import by_sentence
from conch_tools.text.sentences import tokenize

NO_LABEL = "np"


class Labelled(NamedTuple):
    spans: list[Span]
    labels: list[str]
    false_positives: list[str]  # the labels of what no classifier can get right
    false_negatives: list[str]


class Corpus:
    """`chunks` are another chunker's, as mentions of the same notes."""

    def __init__(self, gold: Sequence[GoldNote], chunker: Chunker, chunks: Sequence[GoldNote] | None = None) -> None:
        if not any(note.mentions for note in gold):
            raise InputError("the gold has no mentions; check it, and --labels")
        self.gold, self._chunker, self._chunks = list(_numbered(gold)), chunker, chunks and list(_numbered(chunks))
        self.texts = [note.text for note in gold]

    @cached_property
    def candidates(self) -> list[Span]:
        notes = tokenize({"id": note.id or "", "text": note.text} for note in self.gold)
        return list(chunk(notes, self._chunker))

    @cached_property
    def parsed(self) -> list[Span]:
        if self._chunks:
            return list(gold_spans(self._chunks, self._chunker))
        return [span for own in by_sentence(self.candidates, wait=True) for span in simple_phrases(own, [0] * len(own))]

    @cached_property
    def perfect(self) -> list[Span]:
        return list(gold_spans(self.gold, self._chunker))

    def score(self, spans: Iterable[Span], by: By = By.LABEL) -> Scores:
        return score(self.gold, spans, Rules(by))

    def by_note(self, spans: Iterable[Span]) -> Iterator[tuple[GoldNote, list[Span]]]:
        own: list[list[Span]] = [[] for _ in self.gold]
        for span in spans:
            own[int(span["doc"])].append(span)
        return zip(self.gold, own, strict=True)

    def labelled(self, perfect: bool) -> Labelled:
        """A phrase takes a mention's label if each overlaps only the other (Tulkens et al., section 5.1.1)."""
        if perfect:
            return Labelled(self.perfect, [span["gold_label"] or UNTYPED_LABEL for span in self.perfect], [], [])
        found = Labelled([], [], [], [])
        for note, spans in self.by_note(self.parsed):
            touching = overlaps(note.mentions, as_mentions(spans))
            touched: list[list[int]] = [[] for _ in spans]
            for mention, phrases in enumerate(touching):
                for phrase in phrases:
                    touched[phrase].append(mention)
            labels = [mention.label or UNTYPED_LABEL for mention in note.mentions]
            for span, mentions in zip(spans, touched, strict=True):
                if len(mentions) > 1:
                    found.false_positives.append(labels[mentions[0]])
                elif not mentions or len(touching[mentions[0]]) == 1:
                    found.spans.append(span)
                    found.labels.append(labels[mentions[0]] if mentions else NO_LABEL)
            for label, phrases in zip(labels, touching, strict=True):
                if len(phrases) != 1 or len(touched[phrases[0]]) != 1:
                    found.false_negatives.append(label)
        return found


def _numbered(notes: Iterable[GoldNote]) -> Iterator[GoldNote]:
    """Notes from several files can share an id, or have none."""
    return (note._replace(id=str(number)) for number, note in enumerate(notes))


def as_mentions(spans: Iterable[Span]) -> list[Mention]:
    return [Mention(span["start"], span["end"], span.get("label") or "") for span in spans]


def copies(spans: Iterable[Span]) -> Iterator[Span]:
    """The stages change their records."""
    return (span.copy() for span in spans)
