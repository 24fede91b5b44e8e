"""Compiles ICD-10-CM into the table that linking/coding/diagnoses.py reads."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from conch_tools.index.names import word_keys
from conch_tools.linking.coding.diagnoses import CODE, Trie
from conch_tools.linking.coding.tables import save_table
from conch_tools.text.words import words
from recipes.codes.icd_entries import Entry, Origin, read_entries
from recipes.codes.icd_tabular import Node, needed, read_tabular
from recipes.codes.usual import trie_of
from recipes.codes.wording import Bag, bag, rules

_NARROW_CHAPTERS = "OPQZ"  # pregnancy, the newborn, malformations and circumstances lose a tie


def compile_icd(folder: Path, out: Path) -> None:
    nodes = read_tabular(folder)
    entries, implied = read_entries(folder, nodes)
    known = defaultdict[str, set[str]](set)
    for entry in entries:
        known[entry.code] |= entry.terms | bag(entry.optional)
    extensions = dict[tuple[tuple[str, str], ...], int]()
    records: dict[str, Any] = {}
    for code, node in nodes.items():
        number = extensions.setdefault(tuple(node.extensions.items()), len(extensions))
        options = [(sorted(terms), other) for terms, other in sorted(node.options, key=lambda own: -len(own[0]))]
        default = node.default or (None if node.children else code)
        records[CODE + code] = [node.title, options, default, number, f" {' '.join(sorted(known[code]))} "]
    settings = {"stemmer": rules(), "implied": implied, "extensions": list(map(_extension_options, extensions))}
    save_table(out, settings, records | _trie(entries, nodes))


def _extension_options(extensions: Sequence[tuple[str, str]]) -> list[tuple[list[str], str, str]]:
    """Each seventh character with the terms that it needs, the most demanding first. The first listed needs none."""
    usual = bag(extensions[0][1]) if extensions else frozenset()
    options = [
        (sorted(needed(bag(text.replace(" type I or II", "")) - usual)), char, text) for char, text in extensions
    ]
    return sorted(options, key=lambda option: -len(option[0]))


def _trie(entries: Iterable[Entry], nodes: Mapping[str, Node]) -> Trie:
    alike = defaultdict[Bag, list[Entry]](list)
    for entry in entries:
        alike[entry.terms].append(entry)
    return trie_of({terms: _codes(own, nodes) for terms, own in alike.items()})


def _codes(entries: list[Entry], nodes: Mapping[str, Node]) -> str:
    """The best entry's code, then those that other forms of its words have: `I35.0 aorta=Q25.1`."""

    def rank(entry: Entry) -> tuple[Any, ...]:
        node = nodes[entry.code]
        last = node
        while last.default:
            last = nodes[last.default]
        stuck = bool(last.children)
        vague = "unspecified" in node.title.lower()
        return stuck, entry.origin, entry.code[0] in _NARROW_CHAPTERS, not vague, len(entry.text), entry.code

    def forms(entry: Entry) -> set[str]:
        return {word for word in word_keys(words(entry.text), english=True) if bag(word)}

    best, *others = sorted(entries, key=rank)
    if best.origin is Origin.TITLE:  # the source may say which code below a heading is its default
        defaults = Origin.NOS, Origin.INDEX
        best = next((own for own in others if own.origin in defaults and own.code.startswith(best.code)), best)
    codes, seen = [best.code], set[str]()
    for entry in others:
        if entry.code[:3] == best.code[:3]:
            seen |= forms(entry)
    for entry in others:
        if entry.origin <= Origin.INDEX and entry.code[:3] != best.code[:3] and not rank(entry)[0]:
            if len(new := forms(entry) - forms(best) - seen) == 1:
                codes.append(f"{min(new)}={entry.code}")
                seen |= new
    return " ".join(codes)
