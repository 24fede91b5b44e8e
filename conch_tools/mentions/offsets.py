"""Where a sentence's tokens lie in its note."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise

import numpy as np

from conch_tools.schema import Sentence
from conch_tools.text.spacing import nonspace_length
from conch_tools.text.tokens import Tokens

Places = tuple[Sequence[int], Sequence[int], Sequence[int]]  # each token's start, end, and non-space characters before

_IS_VISIBLE = np.ones(0xFF01, np.bool_)  # by code point; the last stands for all higher ones
_IS_VISIBLE[[0xFEFF, *(code for code in range(0x3001) if chr(code).isspace())]] = False


def places_of(sentences: Sequence[Sentence], texts: Sequence[Sequence[str]]) -> Iterator[Places]:
    """`texts` has each sentence's tokens."""
    if sentences and all(type(sentence["tokens"]) is Tokens for sentence in sentences):
        return _counted(sentences, texts)
    return map(listed_places, sentences, texts)


def _counted(sentences: Sequence[Sentence], texts: Sequence[Sequence[str]]) -> Iterator[Places]:
    """Our own tokens are just the non-space characters, so their lengths say where they lie."""
    joined = "".join([sentence["text"] for sentence in sentences]).encode("utf-32-le", "surrogatepass")
    visible = np.flatnonzero(_IS_VISIBLE.take(np.frombuffer(joined, "<u4"), mode="clip"))
    counts, lengths = list(map(len, texts)), np.fromiter(map(len, chain.from_iterable(texts)), np.intp)
    edges, nonspace = list(accumulate(counts, initial=0)), np.cumsum(lengths) - lengths
    starts, firsts = visible[nonspace], edges[:-1]
    starts += np.repeat([sentence["start"] for sentence in sentences] - starts[firsts], counts)
    nonspace += np.repeat([sentence["nonspace_start"] for sentence in sentences] - nonspace[firsts], counts)
    parts = [slice(first, end) for first, end in pairwise(edges)]
    return zip(*(map(own.data.__getitem__, parts) for own in (starts, starts + lengths, nonspace)), strict=True)


def listed_places(sentence: Sentence, texts: Sequence[str]) -> Places:
    starts, ends = [start for start, _ in sentence["tokens"]], [end for _, end in sentence["tokens"]]
    text, offset = sentence["text"], sentence["start"]
    nonspace = list(accumulate(map(len, texts), initial=sentence["nonspace_start"]))
    if nonspace[-1] - nonspace[0] != nonspace_length(text):  # another tokenizer's tokens can hold or skip anything
        nonspace = [nonspace[0] + nonspace_length(text[: start - offset]) for start in starts]
    return starts, ends, nonspace
