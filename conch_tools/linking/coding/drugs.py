"""The RxNorm ingredient of a drug, or the combination of its ingredients; and the CVX code of a vaccine."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import filterfalse

from conch_tools.index.names import word_keys
from conch_tools.linking.coding.tables import (
    FOLDER,
    NO_CODE,
    NO_MATCH,
    Code,
    Match,
    Table,
    Words,
    compiled_wordings,
    keys_of,
)
from conch_tools.storage.caches import memoized
from conch_tools.text.words import words as words_of

RXNORM, CVX = "RXNORM", "CVX"
USUAL_DRUGS = FOLDER / "usual-drugs.json"
# The table's keys are names, whose records list ingredients, and keys with these marks.
CUE = "*"  # before one uncommon word of each name: OF_VACCINE if any such name is a vaccine's, else OF_DRUG
LONGEST = "^"  # before a name's first word: how many words the longest such name has
CONCEPT = "="  # before ingredients, joined by +: the code and name of the concept that has just those
RXCUI = "#"  # before the code of a brand, salt or product: its ingredients
VACCINE_NAME = "!"  # before a vaccine's code or name: its code and official name
UNCODED = "?"  # before the name of an ingredient that the sources give no code for
OF_DRUG, OF_VACCINE = 1, 2
AS_VACCINE = " !"  # ends the key of a phrase that has a word such as `shot`


def key_of(name: str) -> str:
    return " ".join(word_keys(words_of(name), english=True))


def concept_key(ingredients: Iterable[str]) -> str:
    return CONCEPT + "+".join(sorted(set(ingredients)))


class Drugs:
    def __init__(self) -> None:
        table, own = Table(FOLDER / "rxnorm.codes"), compiled_wordings(USUAL_DRUGS)
        self._table, self._get = table, memoized(table.get)
        self._fillers, self._against, self._salts = map(keys_of, ["filler", "against", "salt"])
        self._vaccine_words, self._only_vaccine = keys_of("vaccine"), keys_of("only_vaccine")
        self._forms, self._articles = self._fillers | keys_of("form"), keys_of("article")
        self._unsaid = self._vaccine_words | self._forms - keys_of("in_vaccine")
        self._names, self._vaccines, self._cues = own["drugs"], own["vaccines"], own["cues"]
        self._own_longest = own["longest"]
        self._longest = memoized(self._longest_from)
        self._cue, self._match_for = memoized(self._cue_of), memoized(self._match_of)

    def matches(self, phrases: Sequence[Words]) -> list[Match]:
        """Only phrases with a cue are searched. Most operations and devices have none."""
        cues = [max(map(self._cue, words)) if words else 0 for words in phrases]
        return [self._match(words, cue) if cue else NO_MATCH for words, cue in zip(phrases, cues, strict=True)]

    def _match(self, words: Words, cue: int) -> Match:
        keys = word_keys(words, english=True)
        if cue == OF_VACCINE and (vaccine := self._vaccine(keys)):
            return Match(vaccine, True)
        return self._match_for(self._ingredients(keys)) if self._only_vaccine.isdisjoint(keys) else NO_MATCH

    def _cue_of(self, word: str) -> int:
        (key,) = word_keys([word], english=True)
        return int(max(self._cues.get(key, 0), self._table.get(CUE + key) or 0))

    def _longest_from(self, key: str) -> int:
        return int(max(self._own_longest.get(key, 0), self._table.get(LONGEST + key) or 0))

    def _match_of(self, ingredients: frozenset[str]) -> Match:
        return Match(self.concept(ingredients), True) if ingredients else NO_MATCH

    def is_modifier(self, word: str) -> bool:
        return self._is_plain(*word_keys([word], english=True))

    def _is_plain(self, key: str) -> bool:
        return key in self._forms or key in self._salts or key[:1].isdigit()

    def of_rxcui(self, rxcui: str) -> Code | None:
        return self.concept(self._get(RXCUI + rxcui) or ())

    def of_cvx(self, cvx: str) -> Code | None:
        """By a code, a trade name or CVX's own name."""
        found = self._table.get(VACCINE_NAME + cvx)
        return Code(f"{CVX}:{found[0]}", found[1]) if found else None

    def lacks_code(self, name: str) -> bool:
        """Whether this is one ingredient, whose code the bundled sources don't have."""
        ingredients = self._get(key_of(name))
        return bool(ingredients) and len(ingredients) == 1 and ingredients[0].startswith(UNCODED)

    def concept(self, ingredients: Iterable[str]) -> Code | None:
        found = self._get(concept_key(ingredients))
        return Code(f"{RXNORM}:{found[0]}", found[1]) if found else None

    def _ingredients(self, keys: Sequence[str]) -> frozenset[str]:
        """Those of each name in the phrase. None at all if it is about something else: `calcium score`."""
        found: list[str] = []
        end = 0  # of the last name
        for at, key in enumerate(keys):
            if at < end or (found and key in self._salts and self._is_salt(keys, at)):
                continue
            size, named = self._name(keys, at) if self._longest(key) else (0, ())
            if named and not (size == 1 and key in self._forms):
                found += named
                end = at + size
            elif not self._is_plain(key) if found else key in self._against:
                return frozenset()
        return frozenset(found)

    def _is_salt(self, keys: Sequence[str], at: int) -> bool:
        """The `potassium` of `losartan potassium`, but not that of `Lasix and potassium`."""
        return keys[at - 1] not in self._fillers

    def _name(self, keys: Sequence[str], at: int) -> tuple[int, Sequence[str]]:
        """The length and the ingredients of the longest name that starts here."""
        for size in range(min(self._longest(keys[at]), len(keys) - at), 0, -1):
            name = " ".join(keys[at : at + size])
            if ingredients := self._names.get(name) or self._get(name):
                return size, ingredients
        return 0, ()

    def listed(self, names: str) -> list[str]:
        """The ingredients of a row of drug-names.tsv."""
        return [own for name in names.split(" + ") for own in self._get(key_of(name)) or [NO_CODE]]

    def vaccine_key(self, keys: Sequence[str]) -> str:
        said = list(filterfalse(self._unsaid.__contains__, keys))
        key = " ".join(said[1:] if said[1:] and said[0] in self._articles else said)
        return key if self._vaccine_words.isdisjoint(keys) else key + AS_VACCINE

    def _vaccine(self, keys: Sequence[str]) -> Code | None:
        key = self.vaccine_key(keys)
        bare = key.removesuffix(AS_VACCINE)
        if usual := self._vaccines.get(key) or self._vaccines.get(bare):
            return Code(f"{CVX}:{usual[0]}", usual[1])
        return None if bare.isdigit() else self.of_cvx(bare)


@cache
def drugs() -> Drugs:
    return Drugs()
