"""What the finder's network is told about each token, as row numbers of its tables. Training uses the same code."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from conch_tools.index.vectors.subwords import subword_buckets
from conch_tools.storage.matrices import Array, ranges
from conch_tools.storage.model_file import unnest
from conch_tools.storage.packed import key_hashes
from conch_tools.text.batch import Batch
from conch_tools.text.phrase_table import Matches, PhraseTable
from conch_tools.text.phrases import head_word
from conch_tools.text.tokens import Lexicon

UNKNOWN = 0  # the row of a word, a name or a section that the tables lack
SUBWORD_BUCKETS = 8192
SUBWORD_LENGTHS = 3, 4
NAME_PLACES = 4  # a token begins a name, is inside it, ends it, or is all of it
TOUCHING, SPACE, WIDE_SPACE, LINE_BREAK, NEW_CELL, NEW_SENTENCE = GAPS = range(6)  # what comes before a token

_DIGIT = re.compile(r"\d")
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_SHAPE = re.compile(
    r"([a-z]+)|([A-Z][a-z]+)|([A-Z])|([A-Z]{2})|([A-Z]{3,4})|([A-Z]+)|([A-Za-z]+)|(\d+)|([\d\W]*\d)|(\d.*)"
    r"|([a-z-]+)|([A-Z-]+)|([A-Za-z-]+)|([A-Z].*\d.*)|(.*\d.*)|(\w.*)|(.*)",
    re.DOTALL,
)
SHAPES = _SHAPE.groups
_AMBIGUOUS = 3  # characters of an abbreviation
_MAX_WORD = 50  # characters that count
_COUNTED = itemgetter(slice(_MAX_WORD))


class Bags(NamedTuple):
    """Some row numbers for each word, word after word."""

    members: Array
    sizes: Array


class WordFeatures(NamedTuple):
    """What depends on a token's text alone."""

    words: Bags  # the word's own row or, for an unknown compound such as `statin-induced`, those of its parts
    subwords: Bags
    shapes: Bags


class TokenFeatures(NamedTuple):
    """What depends on a token's place."""

    names: Array  # the kind of the longest name that covers it, and its place in that name
    gaps: Array
    sections: Array
    lead_ins: Array


def word_key(token: str) -> str:
    """Lower case. Numbers of one form are one word: `120/80` is `000/00`."""
    key = token[:_MAX_WORD].lower().replace("’", "'")
    return _DIGIT.sub("0", key) if len(key) > 1 and key[0].isdigit() else key


def name_key(token: str) -> str:
    """Lower case, without a plural's `s`."""
    return token.lower().removesuffix("s") if len(token) > 3 else token.lower()


def lead_in_key(lead_in: str) -> str:
    """The innermost lead-in: `lungs`, for a sentence under `LUNGS:`."""
    return lead_in.rpartition("\n")[2].strip(" :-").lower()


def _name_hashes(tokens: list[str]) -> Array:
    return key_hashes(map(name_key, tokens))


class Features:
    """The words, names, sections and lead-ins that one finder knows."""

    def __init__(self, listed: Mapping[str, Sequence[str]], arrays: Mapping[str, Array]) -> None:
        """`listed` has the `sections` and the `lead_ins`. `word_hashes` are sorted. In each, the first has row 1.
        The `known` names have their kinds as values."""
        self.listed = listed
        self._sections, self._lead_ins = (
            {key: row for row, key in enumerate(listed[name], 1)} for name in ("sections", "lead_ins")
        )
        self.arrays = {name: array for name, array in arrays.items() if name.startswith(("word_hashes", "known."))}
        self._hashes, self._names = arrays["word_hashes"], PhraseTable(unnest("known", arrays))

    def rows(self, keys: Sequence[str]) -> Array:
        wanted = key_hashes(keys)
        places = np.minimum(np.searchsorted(self._hashes, wanted), len(self._hashes) - 1)
        return np.where(self._hashes[places] == wanted, places + 1, UNKNOWN)

    def of_words(self, tokens: Sequence[str]) -> WordFeatures:
        keys = list(map(word_key, tokens))
        own_rows, sizes = self.rows(keys), np.ones(len(keys), np.intp)
        unknown = np.flatnonzero(own_rows == UNKNOWN)
        parts = [_LETTERS.findall(keys[n]) or [keys[n]] for n in unknown.tolist()]
        sizes[unknown] = list(map(len, parts))
        rows = np.repeat(own_rows, sizes)
        rows[rows == UNKNOWN] = self.rows(list(chain.from_iterable(parts)))
        shapes = [(match and match.lastindex) or 1 for match in map(_SHAPE.fullmatch, map(_COUNTED, tokens))]
        return WordFeatures(
            Bags(rows, sizes),
            Bags(*subword_buckets(keys, *SUBWORD_LENGTHS, SUBWORD_BUCKETS)),
            Bags(np.array(shapes, np.intp) - 1, np.ones(len(tokens), np.intp)),
        )

    def of_tokens(self, batch: Batch) -> tuple[Array, TokenFeatures]:
        """The word that each token is read as, by its number in the lexicon, and what else is known of it."""
        first, stop, kinds = self._names_in(batch).apart()
        names = np.zeros(len(batch), np.intp)
        names[ranges(first, stop - first)] = np.repeat(kinds * NAME_PLACES + 1, stop - first)
        names[first] += 1  # so the last token of a name has 3, and the only one 4
        names[stop - 1] += 2
        words = batch.words.copy()
        self._read_long_forms(batch, words, names)
        sections = list(map(self._sections.get, batch.field("section"), repeat(UNKNOWN)))
        lead_ins = list(batch.field("lead_in"))
        rows = {own: self._lead_ins.get(lead_in_key(own), UNKNOWN) for own in set(lead_ins) - {None}}
        by_sentence = np.array([sections, list(map(rows.get, lead_ins, repeat(UNKNOWN)))], np.intp)
        return words, TokenFeatures(names, _gaps(batch), *np.repeat(by_sentence, np.diff(batch.bounds), axis=1))

    def _read_long_forms(self, batch: Batch, words: Array, names: Array) -> None:
        """An abbreviation that the site or the note has defined takes its long form's kind of name. It is also read
        as the long form's head word if that is no name, or if it is so short that it may have other senses."""
        defined = {n: own.senses[0] for n, own in batch.abbreviations.items() if own.senses and not own.bundled}
        if not defined:
            return
        long_forms = list(dict.fromkeys(defined.values()))
        rows = dict(zip(long_forms, self._as_names(long_forms, batch.lexicon), strict=True))
        for token, long_form in defined.items():
            row = rows[long_form]
            if row == UNKNOWN or (names[token] != row and batch.ends[token] - batch.starts[token] <= _AMBIGUOUS):
                words[token] = batch.lexicon.number(head_word(long_form))
            names[token] = row

    def _names_in(self, batch: Batch) -> Matches:
        return self._names.find(batch, batch.lexicon.table(_name_hashes))

    def _as_names(self, texts: Iterable[str], lexicon: Lexicon) -> list[int]:
        """For each text, the row of a one-token name that is of the same kind as its last name."""
        batch = Batch([{"doc": "", "start": 0, "end": len(text), "text": text} for text in texts], lexicon)
        first, _, kinds = self._names_in(batch).apart()
        rows = dict(zip(batch.sentence_of[first].tolist(), ((kinds + 1) * NAME_PLACES).tolist(), strict=True))
        return [rows.get(n, UNKNOWN) for n in range(len(batch.sentences))]


def _gaps(batch: Batch) -> Array:
    gaps: Array = np.minimum(batch.starts - np.concatenate([[0], batch.ends[:-1]]), WIDE_SPACE)
    breaks = batch.characters == ord("\n")
    breaks[batch.offsets[1:-1] - 1] = False  # most of them, which only join the sentences
    for marks, gap in (breaks, LINE_BREAK), (batch.characters == ord("\t"), NEW_CELL):
        after = np.searchsorted(batch.starts, np.flatnonzero(marks))
        gaps[after[after < len(batch)]] = gap
    gaps[batch.begins_cell] = NEW_CELL
    gaps[batch.bounds[batch.bounds < len(batch)]] = NEW_SENTENCE
    return gaps
