"""Phrases that are to be linked, as arrays: their words, and the runs of those that are names."""

from collections.abc import Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from conch_tools.index.file import Index
from conch_tools.linking.exact import Term, TermFinder
from conch_tools.linking.pairing import QUALIFIER
from conch_tools.linking.phrases import Phrase
from conch_tools.linking.tables import ANY_LABEL, DETERMINER, NUMBER, Tables
from conch_tools.storage.matrices import Array, Floats, ranges
from conch_tools.storage.packed import encoded_key_hashes

LONGEST_RUN = 7


class Request(NamedTuple):
    phrase: Phrase
    shouted: bool  # its sentence is all capitals
    label: str | None
    vector: Floats | None = None  # to search with, in place of the mean of the phrase's words


class Names(NamedTuple):
    """Names of the index that may be linked, for each request in turn."""

    owners: Array  # requests
    names: Array
    concepts: Array
    first: Array  # the words that are the name; both are 0 for a name that a search found
    end: Array

    def where(self, chosen: Array) -> "Names":
        return Names(*(column[chosen] for column in self))

    @property
    def ranks(self) -> Array:
        """Each name's rank among the nearest of its request, or -1."""
        counted = np.cumsum(self.end == 0)
        before = (counted - (self.end == 0))[np.searchsorted(self.owners, self.owners)]
        return np.where(self.end == 0, counted - before - 1, -1)


class Requests(NamedTuple):
    each: Sequence[Request]
    labels: Array  # their numbers
    cores: Array  # the positions of their first words after any determiner
    heads: Array
    sizes: Array  # from the core on
    words: Array  # rows of WordTable, phrase after phrase
    named: Names  # by first word, and then the longest first

    def where(self, chosen: Array) -> "Requests":
        """The requests that a mask chooses."""
        named = self.named.where(chosen[self.named.owners])
        named = named._replace(owners=np.cumsum(chosen)[named.owners] - 1)
        each, words = list(compress(self.each, chosen.tolist())), self.words[np.repeat(chosen, self.sizes)]
        return Requests(
            each, self.labels[chosen], self.cores[chosen], self.heads[chosen], self.sizes[chosen], words, named
        )


def read_requests(each: Sequence[Request], index: Index, tables: Tables) -> Requests:
    """For one request or more. The result is good until the next call."""
    tables.make_room()
    facts = [
        (tables.label_numbers.get(label, ANY_LABEL), own.core, own.head, len(own.words)) for own, _, label, _ in each
    ]
    labels, cores, heads, ends = np.fromiter(chain.from_iterable(facts), np.intp).reshape(-1, 4).T
    (words, counts), sizes = tables.rows([request.phrase.source for request in each]), ends - cores
    words = words[ranges(np.cumsum(counts) - counts + cores, sizes)]
    owners, positions = np.repeat(np.arange(len(sizes)), sizes), ranges(cores, sizes)
    starts, lengths, hashes = _runs(tables.words.name_keys[words], (cores + sizes)[owners] - positions)
    found, names = index.keys.find(hashes)
    order = np.argsort(starts[found] * LONGEST_RUN - lengths[found], kind="stable")
    starts, lengths, names = starts[found[order]], lengths[found[order]], names[order]
    named = Names(owners[starts], names, index.concepts_of(names), positions[starts], positions[starts] + lengths)
    return Requests(each, labels, cores, heads, sizes, words, named)


def _runs(keys: Array, left: Array) -> tuple[Array, Array, Array]:
    """For words' keys and how many words are left in their phrases: each run's start and length, and its key's hash."""
    spaced = np.array(b" ", object) + keys
    runs: list[tuple[Array, Array]] = [(np.arange(len(keys)), keys)]
    while len(runs) < LONGEST_RUN and (going := left[runs[-1][0]] > len(runs)).any():
        starts, keys = (own[going] for own in runs[-1])
        runs.append((starts, keys + spaced[starts + len(runs)]))
    starts, keys = map(np.concatenate, zip(*runs, strict=True))
    lengths = np.repeat(np.arange(1, len(runs) + 1), [len(own) for own, _ in runs])
    return starts, lengths, encoded_key_hashes(keys.tolist())


def full_terms(requests: Requests, tables: Tables, terms: TermFinder) -> Iterator[tuple[int, Term]]:
    """Each phrase's longest term that leaves out at most qualifiers and numbers, with the phrase's number."""
    each, _, cores, heads, sizes, words, named = requests
    flags, bounds = tables.words.flags[words], np.cumsum(sizes) - sizes
    telling = np.where(flags & (QUALIFIER | NUMBER), np.repeat(heads, sizes), ranges(cores, sizes))
    firsts, lasts = np.minimum.reduceat(telling, bounds), np.maximum.reduceat(telling, bounds)
    # Most have none. It is one of `named`, unless it is long, an override, or has or lacks a determiner.
    may_have = (sizes > LONGEST_RUN) | terms.has_overrides | (cores > 0)
    may_have |= np.logical_or.reduceat(flags & DETERMINER, bounds)
    may_have[named.owners[(named.first <= firsts[named.owners]) & (named.end > lasts[named.owners])]] = True
    some = np.flatnonzero(may_have)
    for n, first, last in zip(some.tolist(), firsts[some].tolist(), lasts[some].tolist(), strict=True):
        if term := terms.across(each[n].phrase, first + 1, last + 1, each[n].shouted):
            yield n, term
