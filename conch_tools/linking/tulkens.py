"""Linking as Tulkens et al. do it: the concept with the top cosine, however low that is, and its label (eq. 9)."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from conch_tools.errors import UsageError
from conch_tools.index.compose import decode_vectors
from conch_tools.index.file import Index, Name
from conch_tools.linking.fields import candidates_of, link_fields, remove_spent
from conch_tools.linking.filters import ConceptFilter
from conch_tools.linking.links import Link
from conch_tools.linking.mention import is_labelled
from conch_tools.linking.settings import LinkSettings
from conch_tools.mentions.patterns import joints
from conch_tools.schema import Span
from conch_tools.storage.matrices import nearest_rows, unit
from conch_tools.text.overlaps import best_apart


def simple_phrases(spans: Sequence[Span], sentences: Sequence[int]) -> list[Span]:
    """The candidates without their joins, and without overlaps, as a noun phrase chunker would give them."""
    joined, kept = joints(spans, sentences), list[Span]()
    for _, numbers in groupby(range(len(spans)), sentences.__getitem__):
        own = [spans[n] for n in numbers if not joined[n]]
        kept += [own[n] for n in best_apart([(span["start"], span["end"]) for span in own])]
    return kept


class TopCosine:
    def __init__(self, index: Index, settings: LinkSettings, wanted: ConceptFilter) -> None:
        if settings.labeller or settings.overrides:
            raise UsageError(f"{index.path} has the paper's method, which has no labeller or overrides; drop the flag")
        self._index, self._settings, self._wanted = index, settings, wanted
        self._numbers = np.flatnonzero(index.concept_vectors.any(axis=1))
        if wanted.restricts_concepts:
            self._numbers = self._numbers[[wanted.allows(index.concept(n)) for n in self._numbers.tolist()]]

    def mentions(self, spans: Sequence[Span], sentences: Sequence[int]) -> Iterator[Span]:
        settings = self._settings
        if not (settings.keep_all or any(is_labelled(span) or "gold_label" in span for span in spans)):
            spans = simple_phrases(spans, sentences)
        encoded = list(dict.fromkeys(span["vector"] for span in spans))
        nearest = dict(zip(encoded, self._links(encoded), strict=True))
        found = [nearest[span["vector"]] for span in spans]
        remove_spent(spans)
        for span, links in zip(spans, found, strict=True):
            label = span.get("label") if is_labelled(span) else links[0].label if links else None
            links = [link for link in links if link.score >= settings.min_score]
            if (label or settings.keep_all) and self._wanted.keeps(label, links[0].name.concept if links else None):
                span.update(link_fields(label, links[0] if links else None, None))  # type: ignore[typeddict-item]
                span["term_start"], span["term_end"] = span["start"], span["end"]
                if settings.top:
                    span["candidates"] = candidates_of(links)
                yield span

    def _links(self, encoded: Sequence[str]) -> Iterator[list[Link]]:
        index = self._index
        queries = unit(decode_vectors(encoded, index.vectors.dimensions))
        blocks = (
            (part, index.concept_vectors[part])
            for part in np.array_split(self._numbers, len(self._numbers) // 16_384 + 1)
        )
        numbers, cosines = nearest_rows(queries, blocks, self._settings.top or 1)
        for query, own, scores in zip(queries, numbers.tolist(), cosines.tolist(), strict=True):
            names = (Name(concept.name, concept, True, 0) for concept in map(index.concept, own))
            links = [
                Link(name, round(max(score, 0.0), 3), "vector", 0, 0) for name, score in zip(names, scores, strict=True)
            ]
            yield links if query.any() else []
