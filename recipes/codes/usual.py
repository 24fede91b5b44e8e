"""Compile the model-written tables, so that no command stems thousands of words as it starts.

python -m recipes.codes.usual
"""

import json
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conch_tools.index.names import word_keys
from conch_tools.linking.coding.diagnoses import OFFICIAL, USUAL_DIAGNOSES
from conch_tools.linking.coding.drugs import OF_DRUG, OF_VACCINE, USUAL_DRUGS, Drugs
from conch_tools.linking.coding.labs import USUAL_TESTS, LabNames
from conch_tools.linking.coding.tables import FOLDER, KIND, load, word_list, wordings
from conch_tools.linking.coding.terms import BREAK, LINK, Phrases, Stemmer, with_negations
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array
from conch_tools.storage.model_file import nest
from conch_tools.storage.packed import key_hashes, pack_keys
from recipes.codes.arrays import numbered, rows, trie
from recipes.codes.loinc import by_core
from recipes.codes.rxnorm import cue_of

# What a term adds to the score of an entry that has it. An entry may ignore a term that is worth a modifier or less.
_SITE, _OTHER, _MODIFIER, _SIDE = 2.0, 1.8, 0.5, 0.02
_WEIGHTS = {"modifier": _MODIFIER, "light": _MODIFIER, "side": _SIDE, "site": _SITE}  # a later class prevails
_EACH_STEP = 0.85  # of that, for each step from a term to one that it implies
_ANY_SITE, _ANY_SITE_SHARE = "anysite", 0.4  # every site implies this word of usual-diagnoses.tsv


class Traits(NamedTuple):
    """Of a term, in the order in which entries.pyx reads them."""

    heads: bool  # it may be a phrase's head
    heads_weakly: bool  # it may be, if no other term is
    light: bool  # it is the likelier of such heads: `episode`
    telling: bool  # an entry should account for it
    specific: bool  # with it, an entry may leave terms over; an abscess is of the skin only if no other site is named
    decisive: bool  # left over, it would change the code: `fetal`, or a second disease as in `septic arthritis`


def _save_diagnoses(out: Path) -> None:
    official = load(OFFICIAL)
    stemmer, terms = Stemmer(official.settings["stemmer"]), official.settings["terms"].split()
    classes = {name: set(map(stemmer.term, word_list(name))) for name in (*_WEIGHTS, "vague", "decisive")}
    classes["disease"] = {
        term for term, code in zip(terms, official.arrays["official.values"], strict=False) if code > 0
    }
    broader = official.settings["implied"]
    for (narrow,), (kind, broad) in wordings("broader.tsv"):
        broader.setdefault(stemmer.term(narrow), []).extend(map(stemmer.term, broad.split()))
        if kind == "site":
            classes["site"].add(stemmer.term(narrow))
    pairs = [(stemmer.terms(old), stemmer.terms(new.split())) for old, (new,) in wordings("rewordings.tsv")]
    reword, codes = Phrases(pairs).replace, numbered(official.arrays["codes"].astype(str).tolist())
    usual = {
        frozenset(with_negations(reword(stemmer.terms(words)))) - {BREAK, LINK}: codes[code]
        for words, (code, _) in wordings("usual-diagnoses.tsv")
    }
    terms, arrays = tables(terms, usual, classes, broader, stemmer.term(_ANY_SITE))
    settings = {name: sorted(word_list(name)) for name in ("unit", "graded")}
    arrays |= nest("terms", pack_keys(key_hashes(terms)))
    model_file.save(out, KIND, {**settings, "rewordings": pairs, "official": official.fingerprint}, arrays)


def tables(
    official: Sequence[str],
    entries: Mapping[frozenset[str], int],
    classes: Mapping[str, Collection[str]],
    broader: Mapping[str, Sequence[str]],
    any_site: str,
) -> tuple[list[str], dict[str, Array]]:
    """All terms, which begin with the official ones; and the arrays of these entries and of each term's nature."""
    used = {any_site}.union(*entries, *classes.values(), broader, *broader.values()) - {""}
    terms = numbered([*official, *sorted(used)])
    weights = {term: _OTHER if term.isalpha() else _MODIFIER for term in terms}
    weights |= {term: weight for name, weight in _WEIGHTS.items() for term in classes[name] if term}
    implied = [
        _implied(term, broader) | ({any_site: _ANY_SITE_SHARE} if weights[term] == _SITE else {}) for term in terms
    ]
    shares = numbered(chain.from_iterable(own.values() for own in implied))
    return list(terms), {
        "weights": np.array(list(weights.values())),
        "traits": np.array([_traits(term, weight, classes) for term, weight in weights.items()], np.uint8),
        "shares": np.array(list(shares), np.float64),
        **nest("usual", trie(entries, terms)),
        **nest(
            "implied",
            rows(
                [[terms[term] for term in own] for own in implied],
                [map(shares.__getitem__, own.values()) for own in implied],
            ),
        ),
    }


def _implied(term: str, broader: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """The terms that this one implies, each with its share of this one's weight."""
    shares, newest = {term: 1.0}, [term]
    for narrow in newest:
        for broad in broader.get(narrow, ()):
            if broad not in shares:
                shares[broad] = shares[narrow] * _EACH_STEP
                newest.append(broad)
    return {broad: shares[broad] for broad in newest[1:]}


def _traits(term: str, weight: float, classes: Mapping[str, Collection[str]]) -> Traits:
    return Traits(
        heads=weight == _OTHER,
        heads_weakly=weight == _MODIFIER and term[0].isalpha(),
        light=term in classes["light"],
        telling=weight > _MODIFIER,
        specific=weight > _MODIFIER and term not in classes["vague"],
        decisive=term in classes["decisive"] or (weight != _SITE and term in classes["disease"]),
    )


def _drugs() -> dict[str, Any]:
    drugs = Drugs()
    names = {word_keys(words, english=True): listed for words, (listed,) in wordings("drug-names.tsv")}
    ingredients = {" ".join(keys): drugs.listed(listed) for keys, listed in names.items()}
    vaccines = {drugs.vaccine_key(word_keys(words, english=True)): row for words, row in wordings("usual-vaccines.tsv")}
    return {
        "drugs": ingredients,
        "longest": {keys[0]: len(keys) for keys in sorted(names, key=len)},
        "vaccines": vaccines,
        "cues": dict.fromkeys(map(cue_of, ingredients), OF_DRUG) | dict.fromkeys(map(cue_of, vaccines), OF_VACCINE),
    }


def _tests() -> dict[str, Any]:
    names, codes, titles = LabNames(), dict[frozenset[str], str](), dict[str, str]()
    for words, (code, title) in wordings("usual-tests.tsv"):
        codes[frozenset(names.terms(words))], titles[code] = code, title
        codes.setdefault(frozenset(["".join(words)]), code)  # a report's `AnionGap`
    return {"tests": by_core(codes, names), "names": titles, "words": sorted(set[str]().union(*codes))}


def _json(value: object, depth: int = 2) -> str:
    """With a line for each key of a table, so that a change shows as itself."""
    if not depth or not isinstance(value, dict):
        return json.dumps(value, separators=(",", ":"))
    return "{\n" + ",\n".join(f"{json.dumps(key)}:{_json(own, depth - 1)}" for key, own in value.items()) + "\n}"


def compile_usual(folder: Path) -> None:
    _save_diagnoses(folder / USUAL_DIAGNOSES.name)
    (folder / USUAL_DRUGS.name).write_text(_json(_drugs()) + "\n", encoding="utf-8")
    (folder / USUAL_TESTS.name).write_text(_json(_tests()) + "\n", encoding="utf-8")


if __name__ == "__main__":
    compile_usual(FOLDER)
