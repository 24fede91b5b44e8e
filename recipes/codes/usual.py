"""Compile the model-written tables to wordings.json, so that no command stems thousands of words as it starts.

python -m recipes.codes.usual
"""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from conch_tools.index.names import word_keys
from conch_tools.linking.coding.diagnoses import Trie
from conch_tools.linking.coding.drugs import Drugs
from conch_tools.linking.coding.labs import LabNames
from conch_tools.linking.coding.tables import FOLDER, WORDINGS, Table, word_list, wordings
from conch_tools.linking.coding.terms import BREAK, LINK, Phrases, Stemmer, with_negations


def trie_of(entries: Mapping[frozenset[str], str]) -> Trie:
    """Each set of terms is a path, the rarest term first."""
    counts, root = Counter(term for terms in entries for term in terms), Trie()
    for terms in sorted(entries, key=sorted):
        trie, (*first, last) = root, sorted(terms, key=lambda term: (counts[term], term))
        for term in first:
            below = trie.setdefault(term, {})
            trie[term] = {"": below} if isinstance(below, str) else below
            trie = trie[term]
        trie[last] = trie[last] | {"": entries[terms]} if last in trie else entries[terms]
    return root


def _diagnoses() -> dict[str, Any]:
    settings = Table(FOLDER / "icd10cm.codes").settings
    stemmer, broader = Stemmer(settings["stemmer"]), dict[str, list[str]]()
    own: dict[str, Any] = {name: sorted(word_list(name)) for name in ("unit", "graded")}
    for name in "light", "vague", "decisive", "modifier", "side", "site":
        own[name] = sorted(set(map(stemmer.term, word_list(name))))
    for (narrow,), (kind, broad) in wordings("broader.tsv"):
        term = stemmer.term(narrow)
        broader.setdefault(term, list(settings["implied"].get(term, ()))).extend(map(stemmer.term, broad.split()))
        own["site"] += [term] * (kind == "site")
    pairs = [(stemmer.terms(old), stemmer.terms(new.split())) for old, (new,) in wordings("rewordings.tsv")]
    reword = Phrases(pairs).replace
    usual = {
        frozenset(with_negations(reword(stemmer.terms(words)))) - {BREAK, LINK}: code
        for words, (code, _) in wordings("usual-diagnoses.tsv")
    }
    return own | {"broader": broader, "rewordings": pairs, "diagnoses": trie_of(usual)}


def _drugs() -> dict[str, Any]:
    names = {word_keys(words, english=True): listed for words, (listed,) in wordings("drug-names.tsv")}
    key_of = Drugs().vaccine_key
    return {
        "drugs": {" ".join(keys): listed for keys, listed in names.items()},
        "longest": {keys[0]: len(keys) for keys in sorted(names, key=len)},
        "vaccines": {key_of(word_keys(words, english=True)): row for words, row in wordings("usual-vaccines.tsv")},
    }


def _tests() -> dict[str, Any]:
    names, codes, titles = LabNames(), dict[str, str](), dict[str, str]()
    for words, (code, title) in wordings("usual-tests.tsv"):
        codes[names.key(words)], titles[code] = code, title
        codes.setdefault("".join(words), code)  # a report's `AnionGap`
    return {"tests": codes, "test names": titles}


def compiled() -> str:
    """JSON with a line for each key of a table, so that a change shows as itself."""

    def text(value: object, depth: int) -> str:
        if not depth or not isinstance(value, dict):
            return json.dumps(value, separators=(",", ":"))
        return "{\n" + ",\n".join(f"{json.dumps(key)}:{text(own, depth - 1)}" for key, own in value.items()) + "\n}"

    return text(_diagnoses() | _drugs() | _tests(), 2) + "\n"


if __name__ == "__main__":
    WORDINGS.write_text(compiled(), encoding="utf-8")
