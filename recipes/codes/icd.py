"""Compiles ICD-10-CM into the table that linking/coding/diagnoses.py reads."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conch_tools.index.names import word_keys
from conch_tools.linking.coding.tables import KIND, NO_CODE
from conch_tools.storage import model_file
from conch_tools.storage.matrices import Array
from conch_tools.storage.model_file import nest
from conch_tools.storage.packed import pack_strings
from conch_tools.text.words import words
from recipes.codes.arrays import FIRST_TERMS, numbered, rows, trie
from recipes.codes.icd_entries import Entry, Origin, read_entries
from recipes.codes.icd_tabular import Node, needed, read_tabular
from recipes.codes.wording import Bag, bag, rules

_LOSE_TIES = "OPQZ"  # the chapters of pregnancy, the newborn, malformations and circumstances
_NARROW_CHAPTERS = "OPQTZ"  # these, and that of poisonings and complications, need every word to fit


class Step(NamedTuple):
    """A code on the way from an entry to a billable code."""

    options: Sequence[tuple[Iterable[str], str]] = ()  # the next codes, with the terms that each needs; none ends it
    known: Iterable[str] = ()  # the terms of its entries
    title: str = ""
    ending: str = ""  # what its seventh character adds to the title


def compile_icd(folder: Path, out: Path) -> None:
    nodes = read_tabular(folder)
    entries, implied = read_entries(folder, nodes)
    alike, known = defaultdict[Bag, list[Entry]](list), defaultdict[str, set[str]](set)
    for entry in entries:
        alike[entry.terms].append(entry)
        known[entry.code] |= entry.terms | bag(entry.optional)
    chosen = {terms: _codes(own, nodes) for terms, own in alike.items()}
    steps: dict[str, Step] = {}
    for code, node in nodes.items():
        steps |= _steps(node, known[code])
    # An entry whose words have other codes in other forms gets a step of its own, by which it is recognized.
    names, others = {terms: code for terms, (code, _) in chosen.items()}, dict[str, dict[str, str]]()
    for own in sorted((own for own in chosen if chosen[own][1]), key=sorted):
        code, by_form = chosen[own]
        names[own] = name = f"{code}+{len(others)}"
        steps[name], others[name] = Step([((), code)]), by_form
    terms, codes, arrays = tables(names, steps)
    forms = sorted([form, codes[name], codes[code]] for name, own in others.items() for form, code in own.items())
    settings = {"stemmer": rules(), "implied": implied, "terms": " ".join(terms), "forms": forms}
    model_file.save(out, KIND, settings, arrays)


def tables(entries: Mapping[Bag, str], steps: Mapping[str, Step]) -> tuple[list[str], dict[str, int], dict[str, Array]]:
    """The terms, the codes' numbers, and the arrays. Codes are numbered in their order, and NO_CODE is 0."""
    steps = dict(sorted({NO_CODE: Step(), **steps}.items()))
    codes, all_steps = numbered(steps), steps.values()
    needs = numbered(tuple(sorted(terms)) for step in all_steps for terms, _ in step.options)
    used = set[str]().union(*entries, *needs, *(step.known for step in all_steps))
    terms = numbered([*FIRST_TERMS, *sorted(used)])
    texts = numbered(chain.from_iterable((step.title, step.ending) for step in all_steps))
    options = rows(
        [[needs[tuple(sorted(own))] for own, _ in step.options] for step in all_steps],
        [[codes[code] for _, code in step.options] for step in all_steps],
    )
    arrays = {
        "codes": np.array(list(codes), np.bytes_),
        "narrow": np.array([code[0] in _NARROW_CHAPTERS for code in codes], np.uint8),
        "titles": np.array([(texts[step.title], texts[step.ending]) for step in all_steps], np.int32),
        **nest("texts", pack_strings(texts)),
        **nest("official", trie({own: codes[code] for own, code in entries.items()}, terms)),
        **nest("options", options),
        **nest("needs", rows([[terms[term] for term in own] for own in needs])),
        **nest("known", rows([sorted(terms[term] for term in step.known) for step in all_steps])),
    }
    return list(terms), codes, arrays


def _steps(node: Node, known: set[str]) -> dict[str, Step]:
    """A code of the tabular list, and those that its seventh characters make."""
    options: list[tuple[Iterable[str], str]] = [*sorted(node.options, key=lambda own: -len(own[0]))]
    if node.children:
        options.append(((), node.default or NO_CODE))
    steps = {node.code: Step(options, known, node.title)}
    for needs, character, text in _extension_options(list(node.extensions.items())):
        code = node.code.ljust(4, ".").ljust(7, "X") + character
        options.append((needs, code))
        steps[code] = Step(title=node.title, ending=f", {text}")
    return steps


def _extension_options(extensions: Sequence[tuple[str, str]]) -> list[tuple[list[str], str, str]]:
    """Each seventh character with the terms that it needs, the most demanding first. The first listed needs none."""
    usual = bag(extensions[0][1]) if extensions else frozenset()
    options = [
        (sorted(needed(bag(text.replace(" type I or II", "")) - usual)), char, text) for char, text in extensions
    ]
    return sorted(options, key=lambda option: -len(option[0]))


def _codes(entries: list[Entry], nodes: Mapping[str, Node]) -> tuple[str, dict[str, str]]:
    """The best entry's code, and those that other forms of its words have: I35.0, but Q25.1 for `aorta`."""

    def rank(entry: Entry) -> tuple[Any, ...]:
        node = nodes[entry.code]
        last = node
        while last.default:
            last = nodes[last.default]
        stuck = bool(last.children)
        vague = "unspecified" in node.title.lower()
        return stuck, entry.origin, entry.code[0] in _LOSE_TIES, not vague, len(entry.text), entry.code

    def forms(entry: Entry) -> set[str]:
        return {word for word in word_keys(words(entry.text), english=True) if bag(word)}

    best, *others = sorted(entries, key=rank)
    if best.origin is Origin.TITLE:  # the source may say which code below a heading is its default
        defaults = Origin.NOS, Origin.INDEX
        best = next((own for own in others if own.origin in defaults and own.code.startswith(best.code)), best)
    codes, seen = dict[str, str](), set[str]()
    for entry in others:
        if entry.code[:3] == best.code[:3]:
            seen |= forms(entry)
    for entry in others:
        if entry.origin <= Origin.INDEX and entry.code[:3] != best.code[:3] and not rank(entry)[0]:
            if len(new := forms(entry) - forms(best) - seen) == 1:
                codes[min(new)] = entry.code
                seen |= new
    return best.code, codes
