"""CubNER (Zhang and Elhadad 2013), as Tulkens et al. describe it. Its weights are not checked against its own paper."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from math import hypot
from statistics import fmean

from conch_tools.index.file import Index
from conch_tools.index.vectors.arithmetic import InverseFrequency
from conch_tools.schema import Span
from conch_tools.text.sentences import tokenize
from conch_tools.text.words import words
from conch_tools.training.studies.phrases import copies

INSIDE_WEIGHT, CONTEXT_WEIGHT, CONTEXT_WORDS = 20, 1, 2
MAX_SEED_WORDS = 6
MIN_IDF = 4.0  # the mean over a phrase's words, with sentences as the documents
MIN_SIMILARITY = 0.002

Signature = Mapping[tuple[bool, str], float]  # by whether a word is inside the term, and the word


class CubNer:
    """A signature for each label, from the occurrences in the texts of the index's names with that label."""

    def __init__(self, texts: Iterable[str], index: Index) -> None:
        sentences = [sentence["text"] for sentence in tokenize({"id": "", "text": text} for text in texts)]
        self._idf = lru_cache(maxsize=None)(InverseFrequency(sentences))
        self._labels_of = lru_cache(maxsize=1_000_000)(
            lambda term: {label for name in index.named(term) if (label := name.concept.label)}
        )
        seeds: defaultdict[tuple[str, ...], Counter[tuple[bool, str]]] = defaultdict(Counter)
        for sentence in map(words, sentences):
            for start, end in self._occurrences(sentence):
                seeds[tuple(sentence[start:end])].update(_counts(sentence[:start], sentence[start:end], sentence[end:]))
        totals: defaultdict[str, Counter[tuple[bool, str]]] = defaultdict(Counter)
        for term, counts in seeds.items():
            for label in self._labels_of(term):
                totals[label].update(self._weighted(counts))
        self._signatures = {label: _unit(totals[label]) for label in sorted(totals)}

    def _occurrences(self, sentence: Sequence[str]) -> Iterator[tuple[int, int]]:
        start = 0
        while start < len(sentence):
            ends = range(min(start + MAX_SEED_WORDS, len(sentence)), start, -1)
            end = next((end for end in ends if self._labels_of(tuple(sentence[start:end]))), None)
            if end:
                yield start, end
            start = end or start + 1

    def _weighted(self, counts: Signature) -> Signature:
        weights = CONTEXT_WEIGHT, INSIDE_WEIGHT
        return _unit({key: weights[key[0]] * count * self._idf(key[1]) for key, count in counts.items()})

    def labelled(self, spans: Iterable[Span]) -> Iterator[Span]:
        for span in copies(spans):
            inside = words(span["text"])
            if inside and self._signatures and fmean(map(self._idf, inside)) >= MIN_IDF:
                own = self._weighted(_counts(words(" ".join(span["left"])), inside, words(" ".join(span["right"]))))
                similarity, span["label"] = max(
                    (sum(weight * signature.get(key, 0) for key, weight in own.items()), label)
                    for label, signature in self._signatures.items()
                )
                if similarity >= MIN_SIMILARITY:
                    yield span


def _counts(left: Sequence[str], inside: Sequence[str], right: Sequence[str]) -> Counter[tuple[bool, str]]:
    around = *left[-CONTEXT_WORDS:], *right[:CONTEXT_WORDS]
    return Counter([(True, word) for word in inside] + [(False, word) for word in around])


def _unit(signature: Signature) -> Signature:
    length = hypot(*signature.values())
    return {key: weight / length for key, weight in signature.items()}
