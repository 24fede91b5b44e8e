"""The RxNorm ingredient of a drug, or the combination of its ingredients; and the CVX code of a vaccine."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import filterfalse

from conch_tools.index.names import word_keys
from conch_tools.linking.coding.tables import FOLDER, NO_CODE, NO_MATCH, Code, Match, Table, compiled_wordings, keys_of
from conch_tools.text.words import words as words_of

RXNORM, CVX = "RXNORM", "CVX"
# The table's keys are names, whose records list ingredients, and keys with these marks.
LONGEST = "^"  # before a name's first word: how many words the longest such name has
CONCEPT = "="  # before ingredients, joined by +: the code and name of the concept that has just those
RXCUI = "#"  # before the code of a brand, salt or product: its ingredients
VACCINE_NAME = "!"  # before a vaccine's code or name: its code and official name
UNCODED = "?"  # before the name of an ingredient that the sources give no code for
_VACCINE = "vaccine"
_CACHED = 10_000


def key_of(name: str) -> str:
    return " ".join(word_keys(words_of(name), english=True))


def concept_key(ingredients: Sequence[str]) -> str:
    return CONCEPT + "+".join(sorted(set(ingredients)))


class Drugs:
    def __init__(self) -> None:
        table, own = Table(FOLDER / "rxnorm.codes"), compiled_wordings()
        self._table, self._get = table, lru_cache(_CACHED)(table.get)
        self._fillers, self._against, self._vaccine_words = map(keys_of, ["filler", "against", "vaccine"])
        self._forms, self._salts = self._fillers | keys_of("form"), keys_of("salt")
        self._unsaid = self._vaccine_words | self._forms - {"a", "high"}
        self._names, self._vaccines, longest = own["drugs"], own["vaccines"], own["longest"]
        self._longest = lru_cache(_CACHED)(lambda key: max(table.get(LONGEST + key) or 0, longest.get(key, 0)))

    def match(self, words: Sequence[str]) -> Match:
        keys = word_keys(words, english=True)
        vaccine = self._vaccine(keys)
        if vaccine or _VACCINE in keys:
            return Match(vaccine, bool(vaccine))
        ingredients = self._ingredients(keys)
        return NO_MATCH if ingredients is None else Match(self.concept(ingredients), True)

    def is_modifier(self, word: str) -> bool:
        return self._is_plain(*word_keys([word], english=True))

    def _is_plain(self, key: str) -> bool:
        return key in self._forms or key in self._salts or key[0].isdigit()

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

    def concept(self, ingredients: Sequence[str]) -> Code | None:
        found = self._get(concept_key(ingredients))
        return Code(f"{RXNORM}:{found[0]}", found[1]) if found else None

    def _ingredients(self, keys: Sequence[str]) -> list[str] | None:
        """Those of each name in the phrase. None if it has no name, or is about something else: `calcium score`."""
        if not any(map(self._longest, keys)):  # as with most operations and devices
            return None
        found, at = list[str](), 0
        while at < len(keys):
            key = keys[at]
            size, named = (0, ()) if found and key in self._salts and self._is_salt(keys, at) else self._name(keys, at)
            if named and not (size == 1 and key in self._forms):
                found += named
            elif not self._is_plain(key) if found else key in self._against:
                return None
            at += max(size, 1)
        return found or None

    def _is_salt(self, keys: Sequence[str], at: int) -> bool:
        """The `potassium` of `losartan potassium`, but not that of `Lasix and potassium`."""
        return keys[at - 1] not in self._fillers

    def _name(self, keys: Sequence[str], at: int) -> tuple[int, Sequence[str]]:
        """The length and the ingredients of the longest name that starts here."""
        for size in range(min(self._longest(keys[at]), len(keys) - at), 0, -1):
            name = " ".join(keys[at : at + size])
            if name in self._names:
                return size, self.listed(self._names[name])
            if ingredients := self._get(name):
                return size, ingredients
        return 0, ()

    def listed(self, names: str) -> list[str]:
        """The ingredients of a row of drug-names.tsv."""
        return [own for name in names.split(" + ") for own in self._get(key_of(name)) or [NO_CODE]]

    def vaccine_key(self, keys: Sequence[str]) -> str:
        said = " ".join(filterfalse(self._unsaid.__contains__, keys)).removeprefix("a ")
        return said if self._vaccine_words.isdisjoint(keys) else f"{said} {_VACCINE}"

    def _vaccine(self, keys: Sequence[str]) -> Code | None:
        key = self.vaccine_key(keys)
        bare = key.removesuffix(f" {_VACCINE}")
        if usual := self._vaccines.get(key) or self._vaccines.get(bare):
            return Code(f"{CVX}:{usual[0]}", usual[1])
        return None if bare.isdigit() else self.of_cvx(bare)


@cache
def drugs() -> Drugs:
    return Drugs()
