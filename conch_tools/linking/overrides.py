"""A site's table that sends a phrase to a concept, or to none."""

from pathlib import Path

from conch_tools.errors import InputError
from conch_tools.index.file import Concept, Index, Name
from conch_tools.index.names import name_key
from conch_tools.schema import UNTYPED_LABEL
from conch_tools.storage.tables import read_pairs
from conch_tools.text.words import words

Overrides = dict[str, list[Name]]  # by name key

NO_CONCEPT = Concept(-1, "", "", None, [], [], [])
_PHRASE_COLUMNS = ("phrase", "text", "term", "name")
_CONCEPT_COLUMNS = ("cui", "id", "concept", "concept_id", "code")


def read_overrides(path: Path, index: Index) -> Overrides:
    overrides: Overrides = {}
    sent: dict[str, Concept] = {}  # by phrase
    for where, phrase, target in read_pairs(path, _PHRASE_COLUMNS, _CONCEPT_COLUMNS):
        key = name_key(words(phrase), index.language)
        if not key:
            raise InputError(f"{where}: the phrase has no words; fill it in, or delete the row")
        concept = NO_CONCEPT if target.lower() in ("", "-", "none", "null") else _concept(target, index, where)
        if phrase not in sent:
            sent[phrase] = concept
            overrides.setdefault(key, []).append(Name(phrase, concept, True, 0))
        elif sent[phrase] != concept:
            raise InputError(f"{where}: an earlier row sends this phrase elsewhere; keep one of them")
    return overrides


def _concept(target: str, index: Index, where: str) -> Concept:
    found = index.with_id_or_code(target)
    if len(found) != 1:
        problem = "several concepts have that code" if found else "no concept of the index has that id or code"
        raise InputError(f"{where}: {problem}; look its id up with conch-index --find, or write none")
    return found[0]._replace(label=found[0].label or UNTYPED_LABEL)
