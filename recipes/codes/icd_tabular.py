"""ICD-10-CM's tabular list: each code's title, and the words that lead from it to a more specific code."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from gzip import decompress
from pathlib import Path
from xml.etree.ElementTree import Element

from conch_tools.linking.coding.terms import NOT
from recipes.codes.sources import read_xml
from recipes.codes.wording import Bag, bag, essential, variants

SIDES = bag("right left bilateral")
# What the official guidelines, or common practice, take for granted where a note is silent.
ASSUMED = bag("displaced closed female unilateral initial encounter uncomplicated routine healing")
_WITH_A_SIDE = bag(
    "eye ear unilateral limb"
)  # `Cataract, left eye` differs from `Cataract, bilateral` by its side alone


@dataclass
class Node:
    code: str
    title: str
    synonyms: list[str]
    extensions: dict[str, str]  # each valid seventh character's text
    children: list["Node"] = field(default_factory=list)
    options: list[tuple[Bag, str]] = field(default_factory=list)  # more specific codes, and the terms that each needs
    default: str | None = None  # the child for a phrase that has none of those

    @property
    def terms(self) -> Bag:
        return bag(essential(self.title))


def read_tabular(folder: Path) -> dict[str, Node]:
    listed = set(decompress((folder / "icd10cm-2026-code-list.txt.gz").read_bytes()).decode().split())
    nodes: dict[str, Node] = {}

    def read(diag: Element, extensions: dict[str, str]) -> Node:
        code = diag.findtext("name", "")
        extensions = {
            own.attrib["char"]: own.text or "" for own in diag.iterfind("sevenChrDef/extension")
        } or extensions
        notes = [note.text or "" for path in ("inclusionTerm/note", "includes/note") for note in diag.iterfind(path)]
        valid = {
            char: text for char, text in extensions.items() if code.replace(".", "").ljust(6, "X") + char in listed
        }
        node = nodes[code] = Node(code, diag.findtext("desc", ""), notes, valid)
        node.children = [read(child, extensions) for child in diag.iterfind("diag")]
        if node.children:
            node.extensions = {}
            _choose_among_children(node)
        return node

    for category in read_xml(folder, "icd10cm-2026-tabular.xml").iterfind("chapter/section/diag"):
        read(category, {})
    return nodes


def needed(terms: Bag) -> Bag:
    return frozenset(term for term in terms - ASSUMED if not term.startswith(NOT))


def _choose_among_children(node: Node) -> None:
    shared = node.terms | frozenset.intersection(*(child.terms for child in node.children))
    if default := _default(node, shared):
        node.default, shared = default.code, shared | default.terms
    if any(child.terms & SIDES for child in node.children):
        shared |= _WITH_A_SIDE
    for child in node.children:
        for title in variants(child.title) if child is not default else ():
            if terms := needed(bag(title) - shared):
                node.options.append((terms, child.code))
    if default:  # the index gives `Osteomyelitis, unspecified site` for one of the foot too
        default.options += node.options
    for child, twin in _sided_twins(node.children):
        child.options.append((twin.terms & SIDES, twin.code))


def _default(node: Node, shared: Bag) -> Node | None:
    """The child that adds nothing to its parent or, failing that, the vaguest that says `unspecified`."""

    def rank(child: Node) -> tuple[int, int, str]:
        return len(needed(child.terms - shared)), -child.title.lower().count("unspecified"), child.code[-1]

    def is_vague(child: Node) -> bool:
        more = child.title.lower().count("unspecified") > node.title.lower().count("unspecified")
        return not needed(child.terms - shared) or (
            more and not child.terms & SIDES - node.terms and rank(child)[0] <= 2
        )

    return min(filter(is_vague, node.children), key=rank, default=None)


def _sided_twins(children: list[Node]) -> Iterator[tuple[Node, Node]]:
    """Each code without a side, with the siblings that add one: `Pain in leg, unspecified` and `Pain in left leg`."""
    alike = defaultdict(list)
    for child in children:
        alike[child.terms - SIDES - _WITH_A_SIDE].append(child)
    for group in alike.values():
        plain = [child for child in group if not child.terms & SIDES]
        yield from ((child, twin) for child in plain for twin in group if len(twin.terms & SIDES) == 1)
