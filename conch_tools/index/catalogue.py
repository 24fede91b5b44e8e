"""The concepts and names of an index being built: which names stay, and how they are packed."""

from array import array
from collections import Counter
from collections.abc import Iterator

import msgpack
import numpy as np

from conch_tools.index.names import generic_heads, generic_words, is_acronym, name_key, without_clutter
from conch_tools.index.sources.collection import Entry
from conch_tools.schema import ENGLISH, SOCIAL
from conch_tools.storage.matrices import Array
from conch_tools.storage.model_file import nest
from conch_tools.storage.packed import BytesPacker, PackedBytes, key_hash, pack_keys
from conch_tools.text.casing import ordinary_words
from conch_tools.text.words import words

MAX_GRAPH_WORDS = 12  # nobody writes a longer name in a note, and the mean of so many words is near everything
MAX_GRAPH_CHARACTERS = 100
NOT_IN_GRAPH = 255
FINDING = "T033"


class Catalogue:
    def __init__(self, language: str, counts: Counter[str], screen: bool) -> None:
        """`screen` leaves out the names that are everyday English."""
        self.language, self.counts, self._screen = language, counts, screen and language == ENGLISH
        self.concepts, self.definitions, self.names = BytesPacker(), BytesPacker(), BytesPacker()
        self.first_names = array("i", [0])  # of each concept, and one past the last
        self.site_names = array("i")
        self.key_hashes, self.bag_hashes = array("Q"), array("Q")
        self.priorities = array("B")  # for a place in the graph: the lowest first

    def add(self, entry: Entry, label: str | None) -> bool:
        """Add a concept, unless it has no usable name."""
        names = self._usable_names(entry, label)
        if not names:
            self.counts["concepts left out: no usable name"] += 1
            return False
        for key, name, listed in names:
            if listed:
                self.site_names.append(len(self.names))
            bag = sorted(key.split())
            fits = len(bag) <= MAX_GRAPH_WORDS and len(name) <= MAX_GRAPH_CHARACTERS
            self.names.add(name.encode())
            self.key_hashes.append(key_hash(key))
            self.bag_hashes.append(key_hash(" ".join(bag)))
            self.priorities.append(len(bag) + (0 if label else MAX_GRAPH_WORDS) if fits else NOT_IN_GRAPH)
        preferred = without_clutter(entry.names[0][0]) or names[0][1]
        self.concepts.add(msgpack.packb([entry.id, preferred, label, entry.types, entry.codes, entry.sources]))
        self.definitions.add("\0".join(entry.definitions).encode())
        self.first_names.append(len(self.names))
        return True

    def _usable_names(self, entry: Entry, label: str | None) -> list[tuple[str, str, bool]]:
        """Keys, names and whether a site listed them, one for each sequence of words.

        `Gout` stands for `GOUT`, as it matches in any case.
        """
        kept: dict[tuple[str, ...], tuple[str, str, bool]] = {}
        screened = self._screen and label not in (None, SOCIAL)  # a habit's names are everyday words: `drinks`
        for written, listed in dict.fromkeys(entry.names):
            name = without_clutter(written)
            name_words = tuple(words(name))
            key = name_key(name_words, self.language)
            if len(key) < 2 or not any(map(str.isalpha, key)):
                self.counts["names left out: one letter, or none"] += 1
            elif screened and not listed and _is_everyday(key, name, entry):
                self.counts["names left out: everyday words"] += 1
            elif name_words not in kept:
                kept[name_words] = key, name, listed
            else:
                _, earlier, was_listed = kept[name_words]
                spelling = name if is_acronym(earlier) and not is_acronym(name) else earlier
                kept[name_words] = key, spelling, listed or was_listed
        return list(kept.values())

    def descriptions(self) -> Iterator[list[str]]:
        """Each concept's preferred name and its definitions."""
        concepts, definitions = PackedBytes(self.concepts.arrays()), PackedBytes(self.definitions.arrays())
        for number in range(len(concepts)):
            yield [msgpack.unpackb(concepts[number])[1], *definitions.string(number).split("\0")]

    def arrays(self) -> dict[str, Array]:
        return {
            **nest("concepts", self.concepts.arrays()),
            **nest("definitions", self.definitions.arrays()),
            **nest("names", self.names.arrays()),
            **nest("keys", pack_keys(np.frombuffer(self.key_hashes, np.uint64))),
            "first_names": np.frombuffer(self.first_names, np.int32),
            "site_names": np.frombuffer(self.site_names, np.int32),
        }


def _is_everyday(key: str, name: str, entry: Entry) -> bool:
    """Whether a note that has these words is unlikely to mean the concept."""
    if " " in key:
        return entry.types == [FINDING] and generic_words(in_phrases=True).issuperset(key.split())
    if key in generic_words():  # `ALL` is short for a real name, and `YES` is not
        return (
            not (is_acronym(name) and len(name) <= 3) or name_key(_preferred_words(entry), ENGLISH) in generic_words()
        )
    if key in generic_heads():  # SNOMED CT has `Deficit` as a synonym of malnutrition
        return name_key(_preferred_words(entry)[:1], ENGLISH) != key
    # Some sources write every name in lower case, so they have `aids` for AIDS.
    if name in ordinary_words() and is_acronym(name.upper()) and name not in _preferred_words(entry):
        spellings = {written for written, _ in entry.names}
        return name.upper() in spellings and name.capitalize() not in spellings
    return False


def _preferred_words(entry: Entry) -> list[str]:
    return words(without_clutter(entry.names[0][0]))
