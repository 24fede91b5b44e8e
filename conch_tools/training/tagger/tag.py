"""The tag stage: sentences to labelled spans."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from conch_tools.mentions.stage import Parsed, with_context
from conch_tools.schema import PAUSE, WINDOW, Sentence, Span, batches
from conch_tools.text.abbreviations import read_abbreviations
from conch_tools.text.sentences import token_texts
from conch_tools.text.terms import head_word
from conch_tools.training.tagger.crf import Segment
from conch_tools.training.tagger.model import TaggerModel
from conch_tools.training.tagger.pieces import PieceReader, Pieces

BATCH_SENTENCES = 2048


class Tagger:
    """Everything that the stage loads."""

    def __init__(self, model: Path, abbreviations: Path | None = None, window: int = WINDOW) -> None:
        self.model, self.window = TaggerModel.load(model), window
        self.site = read_abbreviations(abbreviations) if abbreviations else []


def tag(sentences: Iterable[Sentence], tagger: Tagger) -> Iterator[Span]:
    """The records that `chunk` makes, for the tagger's spans, with `label` and `confidence`."""
    model, verdicts = tagger.model, deque[tuple[str, float]]()

    def parse() -> Iterator[Parsed]:
        reader = PieceReader(model.language, tagger.site)
        for batch, then in batches(sentences, BATCH_SENTENCES):
            read = list(reader.read(batch))
            for pieces, found in zip(read, model.segments(read), strict=True):
                verdicts.extend((model.labels[segment.label], round(chance, 3)) for segment, chance in found.items())
                yield _with_phrases(pieces, list(found))
            if then:
                yield PAUSE

    for span in with_context(parse(), tagger.window):
        if span is not PAUSE:
            span["head"] = head_word(span["text"])
            span["label"], span["confidence"] = verdicts.popleft()
        yield span


def _with_phrases(pieces: Pieces, segments: Sequence[Segment]) -> Parsed:
    """The sentence with its pieces joined into tokens again, except where a segment begins or ends."""
    parsed, owners = pieces.parsed, pieces.owners
    if len(owners) == len(parsed.tokens):
        return parsed._replace(phrases=[(start, end, end - 1) for start, end, _ in segments])
    cuts = {edge for segment in segments for edge in segment[:2]}
    firsts = [n for n in range(len(owners)) if not n or n in cuts or owners[n] != owners[n - 1]]
    token_at = {piece: token for token, piece in enumerate([*firsts, len(owners)])}
    ends = [*firsts[1:], len(owners)]
    offsets = [(pieces.offsets[first][0], pieces.offsets[end - 1][1]) for first, end in zip(firsts, ends, strict=True)]
    sentence: Sentence = {**parsed.sentence, "tokens": offsets}
    tokens = token_texts(sentence)
    abbreviations = {
        token: parsed.abbreviations[owners[first]]
        for token, first in enumerate(firsts)
        if first in pieces.expansions and tokens[token] == parsed.tokens[owners[first]]
    }
    phrases = [(token_at[start], token_at[end], token_at[end] - 1) for start, end, _ in segments]
    return Parsed(sentence, tokens, list(map(str.lower, tokens)), phrases, abbreviations)
