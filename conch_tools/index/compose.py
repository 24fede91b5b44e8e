"""The compose stage: a vector for each span, from the vectors of its words and of their context."""

from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from conch_tools.errors import InputError
from conch_tools.index.vectors.arithmetic import arithmetic_of, combine_rows, combine_words
from conch_tools.index.vectors.models import Composition
from conch_tools.index.vectors.words import WordVectors
from conch_tools.reporting import warn
from conch_tools.schema import ENGLISH, SPAN_FIELDS, Span, batches
from conch_tools.storage.matrices import Floats
from conch_tools.text.words import words

BATCH_SPANS = 8192
CACHED_PHRASES = 200_000


def needed_fields(how: Composition) -> dict[str, str]:
    remedy = f"the {how} composition needs context, so give spans from conch-chunk, or use --composition focus"
    return SPAN_FIELDS if how == Composition.FOCUS else SPAN_FIELDS | dict.fromkeys(["left", "right"], remedy)


def compose(
    spans: Iterable[Span], vectors: WordVectors, how: Composition = Composition.FOCUS, language: str = ENGLISH
) -> Iterator[Span]:
    """Give each span the vector of its words and, if asked, of their context (Tulkens et al., eq. 6)."""
    space = f"{vectors.fingerprint}/{how}"
    known: dict[str, str] = {}
    for batch, then in batches(spans if language == ENGLISH else _without_shorthand(spans, language), BATCH_SPANS):
        if how == Composition.FOCUS:
            encoded = _focus_once_each(_phrases(batch, vectors), vectors, known)
        else:
            encoded = encode_vectors(composed(batch, vectors, how))
        batch.reverse()
        for vector in encoded:
            span = batch.pop()  # so that it is freed once it is written, while it is in the processor's cache
            span["vector"], span["space"] = vector, space
            yield span
        yield from then


def composed(spans: Sequence[Span], vectors: WordVectors, how: Composition) -> Floats:
    parts = [] if how == Composition.CONTEXT else [focus(_phrases(spans, vectors), vectors)]
    if how != Composition.FOCUS:
        parts.append(reciprocal_means([span["left"][::-1] for span in spans], vectors))
        parts.append(reciprocal_means([span["right"] for span in spans], vectors))
    rows = np.stack(parts, axis=1).reshape(-1, vectors.dimensions)
    return combine_rows(rows, np.full(len(spans), len(parts)), arithmetic_of(vectors).operation)


def focus(phrases: Sequence[str], vectors: WordVectors) -> Floats:
    return combine_words(list(map(words, phrases)), vectors)


def reciprocal_means(contexts: Sequence[Sequence[str]], vectors: WordVectors) -> Floats:
    """Means in which the d-th word from the phrase weighs 1/d (eq. 5), unless the vectors have another arithmetic."""
    distances = np.array([distance for context in contexts for distance in range(1, len(context) + 1)], np.float32)
    weights = np.reciprocal(distances) if arithmetic_of(vectors).reciprocal else None
    return combine_words([[word.lower() for word in context] for context in contexts], vectors, weights)


def _phrases(spans: Sequence[Span], vectors: WordVectors) -> list[str]:
    if arithmetic_of(vectors).expansions:
        return [span.get("expansion") or span["text"] for span in spans]
    return [span["text"] for span in spans]


def _focus_once_each(phrases: Sequence[str], vectors: WordVectors, known: dict[str, str]) -> list[str]:
    if len(known) > CACHED_PHRASES:
        known.clear()
    new = list(set(phrases).difference(known))
    known.update(zip(new, encode_vectors(focus(new, vectors)), strict=True))
    return list(map(known.__getitem__, phrases))


def _without_shorthand(spans: Iterable[Span], language: str) -> Iterator[Span]:
    warned = False
    for span in spans:
        if span.pop("shorthand", False):
            span.pop("expansion", None)
            span.pop("senses", None)
            if not warned:
                warn(
                    f"the index is in {language}, so English shorthand is ignored; give conch-chunk a --chunker for it"
                )
                warned = True
        yield span


def encode_vectors(rows: Floats) -> list[str]:
    return [b2a_base64(row, newline=False).decode() for row in rows.astype("<f2")]


def decode_vectors(encoded: Sequence[str], dimensions: int) -> Floats:
    try:
        rows = np.frombuffer(b"".join(map(a2b_base64, encoded)), "<f2").reshape(len(encoded), dimensions)
        if np.isfinite(rows).all():
            return rows.astype(np.float32)
    except ValueError:
        pass
    raise InputError(f'a "vector" is not {dimensions} float16 numbers in base64; run conch-compose again')
