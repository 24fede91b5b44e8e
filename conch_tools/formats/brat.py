"""brat standoff: each note's text in a .txt file, and its annotations in the .ann file beside it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

from conch_tools.errors import InputError
from conch_tools.formats.files import visible_files
from conch_tools.formats.mentions import Extent, GoldNote, Mention, standoff_note
from conch_tools.reporting import Repairs
from conch_tools.schema import UNTYPED_LABEL
from conch_tools.storage.streams import place, read_lines, read_text
from conch_tools.text.spacing import without_space

_ENTITY = re.compile(r"(T\S+)\s+(\S+)\s+(\d+ \d+(?:; ?\d+ \d+)*)(?:\s(.*))?", re.DOTALL)
_LINE_PART = re.compile(r"\S(?:[^\r\n]*\S)?")
_OTHER_ID = re.compile(r"[REAMN]\d+|[#*]\d*")
_MAY_OVERLAP = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"  # a site often lies inside its mention

_ASSERTION_ATTRIBUTES = {"assertion", "polarity", "negation", "certainty", "modality", "subject", "experiencer"}
# In order of precedence: "mother denies asthma" is absent. The words are attributes' types, names or values.
_ASSERTION_WORDS = {
    "absent": {"absent", "negation", "negated", "negative", "neg"},
    "possible": {"possible", "uncertain", "uncertainty", "speculation", "maybe_pos", "maybe_neg"},
    "someone_else": {"someone_else", "associated_with_someone_else", "subject", "family"},
    "conditional": {"conditional", "condition"},
    "hypothetical": {"hypothetical"},
    "present": {"present", "affirmed"},
}
_KINDS = {"labvalue": "result", "bodyloc": "site", "temporal": "time", "dosage": "dose"}  # CLAMP's and Kiwi's names


class _Entity(NamedTuple):
    type: str
    fragments: list[tuple[int, int]]
    quote: str
    where: str


@dataclass
class _Annotations:
    """One .ann file. Keys are brat's ids, such as T1."""

    entities: dict[str, _Entity] = field(default_factory=dict)
    has_attribute: list[tuple[str, str]] = field(default_factory=list)
    marks: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    cuis: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def read_brat(path: Path) -> list[GoldNote]:
    """The notes of a folder, at any depth and in sorted order, or of one .ann file."""
    repairs = Repairs()
    root, paths = (path, _annotation_files(path, repairs)) if path.is_dir() else (path.parent, [path])
    files = [_read_annotations(ann, repairs) for ann in paths]
    attribute_types = _attribute_types(files)
    asserted = any(_assertion(marks) for file in files for marks in file.marks.values())
    notes = []
    for ann, file in zip(paths, files, strict=True):
        text = _read_note(ann)
        offsets = _offsets(text, list(file.entities.values()), ann)
        mentions, attributes = [], _attributes(file, text, offsets, repairs)
        for key, entity in file.entities.items():
            if entity.type not in attribute_types:
                start, end = _extent(entity, text, offsets, repairs)
                assertion = (_assertion(file.marks[key]) or "present") if asserted else None
                own = tuple(sorted(attributes[key]))
                mentions.append(Mention(start, end, entity.type, tuple(file.cuis[key]), assertion, own))
        notes.append(standoff_note(ann.relative_to(root).with_suffix("").as_posix(), text, mentions, str(ann), repairs))
    repairs.warn()
    return notes


def _annotation_files(folder: Path, repairs: Repairs) -> list[Path]:
    visible = set(visible_files(folder))
    paths = [path for path in visible if path.suffix == ".ann"]
    if not paths:
        raise InputError(
            f"{folder}: holds no .ann or .con files; give a brat or i2b2 folder, a BIO file or a PubTator file"
        )
    for path in sorted(visible):
        if path.suffix == ".txt" and path.with_suffix(".ann") not in visible:
            repairs.add("left out a text that has no .ann file", str(path))
    return sorted(paths, key=lambda path: path.with_suffix(".txt"))


def _read_note(ann: Path) -> str:
    path = ann.with_suffix(".txt")
    if not path.exists():
        raise InputError(f"{ann}: its note is missing; put {path.name} beside it")
    return "".join(read_text(path))


def _read_annotations(path: Path, repairs: Repairs) -> _Annotations:
    file = _Annotations()
    others = []
    for number, line in enumerate(read_lines(path), 1):
        words = line.split()
        if entity := _ENTITY.fullmatch(line):
            bounds = [int(bound) for bound in re.findall(r"\d+", entity[3])]
            fragments = list(zip(bounds[::2], bounds[1::2], strict=True))
            if entity[1] in file.entities:
                raise InputError(f"{place(path, number)}: an entity above has the same id; give each its own")
            file.entities[entity[1]] = _Entity(entity[2], fragments, entity[4] or "", place(path, number))
        elif re.match(r"T\d+\t", line):
            raise InputError(f"{place(path, number)}: not a whole entity; give its type, start, end and text")
        elif len(words) > 1 and _OTHER_ID.fullmatch(words[0]):
            others.append(words)
        elif words:
            repairs.add("left out a line that is no annotation", place(path, number))
    _attach(file, others)
    return file


def _attach(file: _Annotations, lines: list[list[str]]) -> None:
    """Give entities their attributes and concepts. What is said of an event is said of its trigger."""
    triggers = {key: trigger.partition(":")[2] for key, trigger, *_ in lines if key[0] == "E"}

    def entity_key(argument: str) -> str:
        key = argument.rpartition(":")[2]
        return triggers.get(key, key)

    for key, name, *arguments in lines:
        match key[0], arguments:
            case "R", [first, second, *_] if name == "hasAttr":
                owner, attribute = entity_key(first), entity_key(second)
                if owner in file.entities and attribute in file.entities:
                    file.has_attribute.append((owner, attribute))
                    file.marks[owner].add(file.entities[attribute].type.lower())
            case "A" | "M", [target, *values]:
                value = values[0].lower() if values else "true"
                if value in ("true", "yes"):
                    file.marks[entity_key(target)].add(name.lower())
                elif name.lower() in _ASSERTION_ATTRIBUTES:
                    file.marks[entity_key(target)].add(value)
            case "N", [target, cui, *_]:
                file.cuis[entity_key(target)].append(cui.removeprefix("UMLS:").removeprefix("ID:"))


def _assertion(marks: set[str]) -> str | None:
    return next((assertion for assertion, words in _ASSERTION_WORDS.items() if marks & words), None)


def _attributes(file: _Annotations, text: str, offsets: Sequence[int], repairs: Repairs) -> dict[str, set[Extent]]:
    """The attributes of each entity, but for those that give its assertion."""
    attributes = defaultdict(set)
    for owner, key in file.has_attribute:
        kind = file.entities[key].type.lower()
        if not _assertion({kind}):
            start, end = _extent(file.entities[key], text, offsets, repairs)
            if text[start:end].strip():
                attributes[owner].add(Extent(start, end, _KINDS.get(kind, kind)))
    return attributes


def _attribute_types(files: Sequence[_Annotations]) -> set[str]:
    """Find the entity types that are attributes, such as `negation`: `hasAttr` mostly points to them, never from."""
    totals = Counter(entity.type for file in files for entity in file.entities.values())
    owners = {file.entities[owner].type for file in files for owner, _ in file.has_attribute}
    attached = Counter(file.entities[key].type for file in files for key in {key for _, key in file.has_attribute})
    return {name for name, uses in attached.items() if 2 * uses >= totals[name]} - owners


def _offset_maps(text: str) -> Iterator[Sequence[int]]:
    """Map offsets to the text's in each way that a copy can shift them: not at all, by CRLF or LF, or by a BOM."""
    yield range(len(text) + 1)
    yield [offset for offset in range(len(text) + 1) if offset == 0 or text[offset - 1 : offset + 1] != "\r\n"]
    yield sorted([*range(len(text) + 1), *(match.start() for match in re.finditer("\n", text))])
    yield [0, *range(len(text) + 1)]


def _offsets(text: str, entities: Sequence[_Entity], ann: Path) -> Sequence[int]:
    """Choose the map of offsets under which the most entities cover the text that they quote."""
    tried = []
    for offsets in _offset_maps(text):
        misfits = sum(not _fits(entity, text, offsets) for entity in entities)
        if not misfits:
            return offsets
        tried.append((misfits, offsets))
    misfits, offsets = min(tried, key=lambda pair: pair[0])
    if 2 * misfits > len(entities):
        raise InputError(f"{ann}: most offsets miss the text that they quote; use the .txt file that was annotated")
    return offsets


def _in_range(entity: _Entity, offsets: Sequence[int]) -> bool:
    return all(start <= end < len(offsets) for start, end in entity.fragments)


def _fits(entity: _Entity, text: str, offsets: Sequence[int]) -> bool:
    if not _in_range(entity, offsets):
        return False
    covered = " ".join(text[offsets[start] : offsets[end]] for start, end in entity.fragments)
    first_line = covered.partition("\n")[0]  # a quote that holds a line break is cut short by it
    return not entity.quote or without_space(entity.quote) in (without_space(covered), without_space(first_line))


def _extent(entity: _Entity, text: str, offsets: Sequence[int], repairs: Repairs) -> tuple[int, int]:
    if not _in_range(entity, offsets):
        raise InputError(f"{entity.where}: the offsets lie outside the note; use the .txt file that was annotated")
    if not _fits(entity, text, offsets):
        repairs.add("kept the offsets of a mention that quotes other text than they cover", entity.where)
    fragments = sorted((offsets[start], offsets[end]) for start, end in entity.fragments)
    if any(text[before[1] : after[0]].strip() for before, after in pairwise(fragments)):
        repairs.add("read a discontinuous mention as one span, from its first part to its last", entity.where)
    return fragments[0][0], max(end for _, end in fragments)


def brat_type(label: str) -> str:
    return re.sub(r"[^\w-]", "_", label or UNTYPED_LABEL)


def brat_files(note: GoldNote, name: str, concept_names: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """brat wants a concept as DB:ID and a name. An attribute is an entity, tied to its mentions by `hasAttr`."""
    lines, references = [], count(1)
    for number, mention in enumerate(note.mentions, 1):
        lines.append(_entity_line(number, mention.label, note.text, mention.start, mention.end))
        if mention.assertion:
            lines.append(f"A{number}\tAssertion T{number} {mention.assertion}\n")
        for cui in mention.cuis:
            database = "" if ":" in cui else "UMLS:" if re.fullmatch(r"C\d{7}", cui) else "ID:"
            concept = " ".join((concept_names.get(cui) or note.text[mention.start : mention.end]).split())
            lines.append(f"N{next(references)}\tReference T{number} {database}{'_'.join(cui.split())}\t{concept}\n")
    pairs = [(number, own) for number, mention in enumerate(note.mentions, 1) for own in mention.attributes]
    numbers = dict(zip(sorted({own for _, own in pairs}), count(len(note.mentions) + 1)))
    lines += [_entity_line(number, own.kind, note.text, own.start, own.end) for own, number in numbers.items()]
    lines += [f"R{n}\thasAttr Arg1:T{owner} Arg2:T{numbers[own]}\n" for n, (owner, own) in enumerate(pairs, 1)]
    yield f"{name}.txt", note.text
    yield f"{name}.ann", "".join(lines)


def _entity_line(number: int, label: str, text: str, start: int, end: int) -> str:
    """brat wants an entity that crosses lines in parts."""
    parts = list(_LINE_PART.finditer(text, start, end))
    offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
    return f"T{number}\t{brat_type(label)} {offsets}\t{' '.join(part[0] for part in parts)}\n"


def brat_configuration(labels: Iterable[str], kinds: Iterable[str]) -> tuple[str, str]:
    owners, owned = (sorted(set(map(brat_type, names))) for names in (labels, kinds))
    entities = "".join(f"{name}\n" for name in dict.fromkeys(owners + owned))
    relations = f"hasAttr\tArg1:{'|'.join(owners)}, Arg2:{'|'.join(owned)}\n{_MAY_OVERLAP}\n" if owned else ""
    attribute = f"Assertion\tArg:<ENTITY>, Value:{'|'.join(_ASSERTION_WORDS)}"
    sections = f"[entities]\n{entities}\n[relations]\n{relations}\n[events]\n\n[attributes]\n{attribute}\n"
    return "annotation.conf", sections
