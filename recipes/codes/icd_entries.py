"""The wordings that lead to ICD-10-CM codes: titles, inclusion terms, the alphabetic index and the neoplasm table."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from recipes.codes.icd_tabular import Node, needed
from recipes.codes.sources import read_rows, read_xml
from recipes.codes.wording import Bag, bag, essential, index_variants, joined, variants

_MOST_TERMS, _MOST_TERMS_BY_SEE = 7, 5  # nobody writes a longer entry
_MOST_VARIANTS = 36
_MOST_INHERITED = 250  # subterms that `see` may copy from its target
_BEHAVIOURS = {"2": "cancer", "3": "metastasis", "4": "in situ", "5": "benign neoplasm", "7": "neoplasm"}
_INSTRUCTION = re.compile(r",? (?:by (?:site|type)|- (?:omit )?code\b).*")
_CUT_OFF = re.compile(r"\((?:o|poly|mono)\)$")  # the source has `Cancer(o)` for `Cancer(o)phobia`
_DANGLING = re.compile(r"\b(?:in|of|to|with|by|Hers'|His)$")  # it also lacks the words after most other brackets
_CATEGORY = re.compile(r"(?:sub)?category ([A-Z]\d\w(?:\.\w+)?)")


class Origin(IntEnum):
    """Where two entries have the same terms, the first of these wins."""

    TITLE = 0
    NOS = 1
    INDEX = 2
    NEOPLASM = 3
    INCLUSION = 4
    SEE = 5
    MONDO = 6
    SHORTENED = 7


class Entry(NamedTuple):
    terms: Bag
    code: str
    origin: Origin
    text: str
    optional: str = ""


@dataclass
class Line:
    """A line of the alphabetic index."""

    levels: list[list[str]]  # the variants of each level of its path
    optional: str
    code: str | None = None
    see: str = ""
    see_also: str = ""
    below: list["Line"] = field(default_factory=list)  # at any depth


def read_entries(folder: Path, nodes: Mapping[str, Node]) -> tuple[list[Entry], dict[str, list[str]]]:
    """All entries, and the terms that a single term implies: an adenoma is a benign neoplasm."""
    lines = _index_lines(folder, nodes)
    table = read_xml(folder, "icd10cm-2025-neoplasm.xml").find("letter/mainTerm")
    assert table is not None
    entries = [*_tabular_entries(nodes), *_index_entries(lines), *_neoplasm_entries(table, [], nodes)]
    for row in read_rows(folder, "mondo-exact-icd10cm.tsv"):
        code = known_code(row["code"].partition(":")[2], nodes)
        if code and "." in code and " " in row["label"]:  # its broad matches are loose: a polyp is no genital polyp
            entries.append(Entry(bag(row["label"]), code, Origin.MONDO, row["label"]))
    entries += [
        entry._replace(terms=short, origin=Origin.SHORTENED)
        for entry in entries
        if entry.origin in (Origin.TITLE, Origin.INDEX) and entry.code[0] != "O"
        if (short := needed(entry.terms)) != entry.terms and len(short) > 1
    ]
    empty = bag("disease syndrome disorder minor")  # what is left of `Hers' disease`, and Minor's
    return [entry for entry in entries if entry.terms - empty and len(entry.terms) <= _MOST_TERMS], _implied(lines)


def known_code(written: str, nodes: Mapping[str, Node]) -> str | None:
    """The tabular's code for `S72.00-` or `T14.90XA`. External causes of injury are no problems, and are left out."""
    code = written.strip().rstrip("-.")
    code = code[:7].rstrip("X.") if len(code) == 8 else code
    return code if code in nodes and code[0] not in "VWXY" else None


def _tabular_entries(nodes: Mapping[str, Node]) -> Iterator[Entry]:
    for node in nodes.values():
        if known_code(node.code, nodes):
            for number, wording in enumerate([node.title, *node.synonyms]):
                origin = Origin.TITLE if not number else Origin.NOS if wording.endswith("NOS") else Origin.INCLUSION
                for text in variants(wording.replace("Secondary malignant neoplasm", "Metastasis")):
                    yield Entry(bag(text), node.code, origin, text, wording)


def _index_lines(folder: Path, nodes: Mapping[str, Node]) -> list[Line]:
    lines, path = [], list[Line]()
    for row in read_rows(folder, "icd10cm-2025-index.tsv"):
        del path[int(row["level"]) :]
        text = _INSTRUCTION.sub("", row["path"].rpartition(" > ")[2]).replace("Fracture, traumatic", "Fracture")
        choices = [] if _CUT_OFF.search(row["nonessential"]) else index_variants(text, main=not path)
        levels = [*(path[-1].levels if path else []), choices]
        optional = f"{path[-1].optional if path else ''} {row['nonessential']}"
        category = _CATEGORY.fullmatch(row["see"])
        code = known_code(category[1] if category else row["code"], nodes)
        usable = not _DANGLING.search(text) and (bag(text) or "unspecified" in text)
        line = Line(levels, optional, code, row["see"], row["see_also"]) if usable else Line(levels, optional)
        for above in path:
            above.below.append(line)
        path.append(line)
        lines.append(line)
    return lines


def _spelt(levels: Sequence[Sequence[str]]) -> Iterator[tuple[Bag, str]]:
    for chosen in islice(product(*levels), _MOST_VARIANTS):
        yield joined(map(bag, chosen)), " ".join(chosen)


def _index_entries(lines: Sequence[Line]) -> Iterator[Entry]:
    by_terms = defaultdict(list)
    for line in lines:
        for terms, text in _spelt(line.levels):
            by_terms[terms].append(line)
            if line.code:
                yield Entry(terms, line.code, Origin.INDEX, text, line.optional)

    def target_of(line: Line, hops: int = 3) -> Line | None:
        reference = essential(_INSTRUCTION.sub("", line.see or line.see_also)).replace(
            "Fracture, traumatic", "Fracture"
        )
        found = [own for own in by_terms.get(bag(reference), ()) if own is not line]
        first = bag(reference.partition(",")[0])
        target = min(found, key=lambda own: (first not in map(bag, own.levels[0]), len(own.levels)), default=None)
        return target_of(target, hops - 1) if target and target.see and not target.code and hops else target

    for line in lines:
        if (line.see or line.see_also) and not line.code and (target := target_of(line)):
            for own in [target, *target.below] if len(target.below) <= _MOST_INHERITED else [target]:
                if own.code and not (line.see_also and own.code[0] == "Q"):  # not every deformity is congenital
                    for terms, text in _spelt([*line.levels, *own.levels[len(target.levels) :]]):
                        if len(terms) <= _MOST_TERMS_BY_SEE:
                            yield Entry(terms, own.code, Origin.SEE, text, line.optional)


def _neoplasm_entries(term: Element, levels: list[list[str]], nodes: Mapping[str, Node]) -> Iterator[Entry]:
    for cell in term.iterfind("cell"):
        behaviour = _BEHAVIOURS.get(cell.attrib["col"])
        if behaviour and (code := known_code(cell.text or "", nodes)):
            for terms, text in _spelt([[behaviour], *levels]):
                yield Entry(terms, code, Origin.NEOPLASM, text)
    for site in term.iterfind("term"):
        yield from _neoplasm_entries(site, [*levels, index_variants(site.findtext("title", "").strip())], nodes)


def _implied(lines: Sequence[Line]) -> dict[str, list[str]]:
    """From the one-word main terms that refer to a column of the neoplasm table."""
    implied = {}
    for line in lines:
        reference = line.see or line.see_also
        target = bag(reference.replace("by site", ""))
        if len(line.levels) == 1 and reference.startswith("Neoplasm") and target & bag("malignant, benign"):
            if bag("malignant") <= target:
                target = target - bag("neoplasm, malignant") | bag("cancer")
            for terms in map(bag, line.levels[0]):
                if len(terms) == 1 and target - terms:
                    implied[min(terms)] = sorted(target - terms)
    return implied
