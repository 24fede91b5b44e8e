"""The bag-of-words baseline of Tulkens et al.: one-hot word vectors, composed like Focus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from conch_tools.index.file import Index
from conch_tools.schema import Span
from conch_tools.storage.matrices import greatest
from conch_tools.text.words import words
from conch_tools.training.studies.phrases import copies

VOCABULARY = 10_000
_BLOCK = 256

Sparse = Any  # scipy has no types


def unit_rows(rows: Iterable[Mapping[int, float]], width: int) -> Sparse:
    columns, values, ends = list[int](), list[float](), [0]
    for row in rows:
        length = sum(value * value for value in row.values()) ** 0.5
        columns += row
        values += [value / length for value in row.values()]
        ends.append(len(columns))
    return sparse.csr_matrix((values, columns, ends), (len(ends) - 1, width), np.float32)


class BagOfWords:
    def __init__(self, texts: Iterable[str]) -> None:
        counts = Counter(word for text in texts for word in words(text))
        self._columns = {word: column for column, (word, _) in enumerate(counts.most_common(VOCABULARY))}

    def rows(self, groups: Iterable[Sequence[str]]) -> Sparse:
        """For each group of texts, the mean of each text's mean of its known words, as a unit row."""
        return unit_rows(map(self._mean, groups), len(self._columns))

    def _mean(self, texts: Sequence[str]) -> Mapping[int, float]:
        row: dict[int, float] = {}
        for text in texts:
            known = [self._columns[word] for word in words(text) if word in self._columns]
            for column in known:
                row[column] = row.get(column, 0) + 1 / len(known)
        return row


def link_by_bags(spans: Sequence[Span], bags: BagOfWords, index: Index) -> Iterator[Span]:
    """Each span with the label of the concept that has the top cosine. One that shares no word with any gets none."""
    concepts = map(index.concept, range(len(index)))
    columns = bags.rows([concept.name, *index.definitions_of(concept)] for concept in concepts).T.tocsr()
    texts, labels = list(dict.fromkeys(span["text"] for span in spans)), dict[str, str | None]()
    for start in range(0, len(texts), _BLOCK):
        some = texts[start : start + _BLOCK]
        numbers, cosines = greatest((bags.rows([text] for text in some) @ columns).toarray(), 1)
        for text, (number,), (cosine,) in zip(some, numbers.tolist(), cosines.tolist(), strict=True):
            labels[text] = index.concept(number).label if cosine else None
    for span in copies(spans):
        if label := labels[span["text"]]:
            span["label"] = label
            yield span
