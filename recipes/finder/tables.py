"""Chooses the words and names that the finder knows, from the bundled index and the notes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from conch_tools.index.file import Concept, Index
from conch_tools.index.semantic_types import BODY_PARTS, DRUGS
from conch_tools.mentions.features import Features, lead_in_key, name_key, word_key
from conch_tools.schema import PROBLEM, TEST, TREATMENT, Sentence
from conch_tools.storage.matrices import Array, unit
from conch_tools.storage.model_file import nest
from conch_tools.storage.packed import key_hashes
from conch_tools.text.abbreviations import english_shorthand
from conch_tools.text.batch import Batch
from conch_tools.text.casing import ordinary_words
from conch_tools.text.phrase_table import PhraseTable
from conch_tools.text.tokens import TOKEN, Lexicon
from conch_tools.text.words import words

WORDS = 42_000
PHRASES = 60_000  # names of several tokens
SINGLE_NAMES = 40_000
MAX_NAME_TOKENS = 5
SHORTHAND_WEIGHT = 8  # how much oftener shorthand is swapped in than a name
KINDS = "drug", "disorder", "finding", "therapy", "test", "site", "organism", "other"
_ORGANISMS = frozenset(["T004", "T005", "T007", "T204"])
_FINDINGS = frozenset(["T033", "T184"])

Names = Mapping[tuple[str, ...], int]  # each name's keys, and a bit for each of KINDS that it names


class Tables(NamedTuple):
    features: Features
    given: Array  # what is known of each word beforehand: see Inputs


def kind_of(concept: Concept) -> str:
    types = set(concept.types)
    if types & _ORGANISMS:
        return "organism"
    if concept.label == PROBLEM:
        return "finding" if types & _FINDINGS else "disorder"
    if concept.label == TREATMENT:
        return "drug" if types & DRUGS else "therapy"
    return "test" if concept.label == TEST else "site" if types & BODY_PARTS else "other"


def _keys(name: str) -> tuple[str, ...]:
    return tuple(map(name_key, TOKEN.findall(name)))


def read_names(index: Index) -> Names:
    names: defaultdict[tuple[str, ...], int] = defaultdict(int)
    for concept in map(index.concept, range(len(index))):
        bit = 1 << KINDS.index(kind_of(concept))
        for name in index.names_of(concept):
            if name.count(" ") < MAX_NAME_TOKENS and "," not in name and len(keys := _keys(name)) <= MAX_NAME_TOKENS:
                names[keys] |= bit
    return dict(names)


def build_tables(index: Index, names: Names, sentences: Iterable[Sentence]) -> Tables:
    batch = Batch(list(sentences), Lexicon())
    tokens = Counter(batch.written())
    in_notes: Counter[str] = Counter()
    as_names: Counter[str] = Counter()
    for token, count in tokens.items():
        in_notes[word_key(token)] += count
        as_names[name_key(token)] += count
    senses = {entry.short.lower(): entry.senses for entry in english_shorthand()}
    common = [word for word in index.vectors.words.strings() if word.isalpha()]  # the commonest first
    in_names = Counter(key for keys in names for key in keys)
    ranks = {word: rank / (1 + in_names[name_key(word)]) ** 0.5 for rank, word in enumerate(common)}
    seen = (key for key, count in in_notes.most_common() if count > 1 or key.isalpha())
    chosen = list(dict.fromkeys([*senses, *seen, *sorted(ranks, key=ranks.__getitem__)]))[:WORDS]
    chosen = [chosen[n] for n in np.argsort(key_hashes(chosen))]

    counts = {
        "sections": Counter(sentence.get("section") or "" for sentence in batch.sentences),
        "lead_ins": Counter(lead_in_key(sentence.get("lead_in", "")) for sentence in batch.sentences),
    }
    listed = {name: sorted(key for key, count in own.items() if key and count >= 25) for name, own in counts.items()}
    arrays = {"word_hashes": key_hashes(chosen), **nest("known", _name_table(names, as_names, set(common)).arrays)}
    features = Features(listed, arrays)
    long_forms = [senses.get(word, ()) for word in chosen]
    kinds = [[names.get(_keys(word), 0) for word in chosen], [_kinds_of(own, names) for own in long_forms]]
    vectors = [
        unit(index.vectors.means([words(text) for text in texts]))
        for texts in (chosen, [own[0] if own else word for word, own in zip(chosen, long_forms, strict=True)])
    ]
    bits = [np.array(own)[:, None] >> np.arange(len(KINDS)) & 1 for own in kinds]
    given = np.hstack([*(6 * own for own in vectors), *bits]).astype(np.float32)
    return Tables(features, np.vstack([np.zeros_like(given[:1]), given]))


def _kinds_of(senses: Iterable[str], names: Names) -> int:
    return int(np.bitwise_or.reduce([0, *(names.get(_keys(sense), 0) for sense in senses)]))


def _name_table(names: Names, counts: Counter[str], common: set[str]) -> PhraseTable:
    """The names that notes are likeliest to hold: short ones, of common words."""
    phrases = sorted(
        (keys for keys in names if len(keys) > 1 and min(counts[key] for key in keys)),
        key=lambda keys: sum(np.log((counts[key] + 1) / 1e5).clip(max=-2) for key in keys),
        reverse=True,
    )
    singles = sorted(
        (keys for keys in names if len(keys) == 1),
        key=lambda keys: (not counts[keys[0]], keys[0] not in common, not keys[0].isalpha(), len(keys[0])),
    )
    kept = phrases[:PHRASES] + singles[:SINGLE_NAMES]
    # A rare mixture of kinds counts as the first of them.
    usual = {bits for bits, count in Counter(map(names.__getitem__, kept)).items() if count >= 50}
    kinds = {keys: bits if (bits := names[keys]) in usual else bits & -bits for keys in kept}
    numbers = {bits: number for number, bits in enumerate(sorted(set(kinds.values())))}
    return PhraseTable.of((keys, numbers[bits]) for keys, bits in kinds.items())


def plain_names(index: Index, names: Names, features: Features) -> dict[str, list[str]]:
    """For each of KINDS, the names that are of no other kind, and that a note might have: short, of known words,
    or unambiguous shorthand."""
    found: dict[str, list[str]] = {kind: [] for kind in KINDS}
    for concept in map(index.concept, range(len(index))):
        kind, own = kind_of(concept), index.names_of(concept)
        for name in own[:3]:
            keys = _keys(name)
            if len(keys) <= 4 and all(map(str.isalpha, keys)) and names.get(keys) == 1 << KINDS.index(kind):
                found[kind].append(name)
    for kind, own in found.items():
        found[kind] = [name for name in own if features.rows(name.lower().split()).all() or _is_short_word(name)]
    for entry in english_shorthand():
        kinds = [kind for n, kind in enumerate(KINDS) if names.get(_keys(entry.senses[0])) == 1 << n]
        if kinds and len(entry.senses) == 1 and entry.short.lower() not in ordinary_words():
            found["disorder" if kinds == ["finding"] else kinds[0]] += [entry.short] * SHORTHAND_WEIGHT
    return found


def _is_short_word(name: str) -> bool:
    return " " not in name and len(name) < 14
