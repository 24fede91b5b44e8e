"""An invented UMLS release of real size and shape: python -m benchmarks.release FOLDER [--share 0.1]

The sizes are those of a real release. The shares of types, sources and relations are model-written estimates.
"""

from itertools import accumulate
from pathlib import Path
from random import Random
from typing import TextIO

import typer

from benchmarks.invented_names import Names

CONCEPTS = 3_500_000
RELATIONS = 10_000_000
NAME = "2099AA"

# Each type's share of the concepts, in thousandths, and the sources of its rows.
_CLINICAL = ["SNOMEDCT_US", "SNOMEDCT_US", "MEDCIN", "MSH", "NCI", "MDR", "CHV", "ICD10CM", "MTH"]
_DRUG = ["RXNORM", "MTHSPL", "SNOMEDCT_US", "MSH", "VANDF"]
_TYPES = {
    **dict.fromkeys(["T204", "T002", "T007", "T004"], (70, ["NCBI"])),
    **dict.fromkeys(["T047", "T033", "T037"], (55, _CLINICAL)),
    **dict.fromkeys(["T191", "T046", "T184", "T019", "T048", "T060"], (8, _CLINICAL)),
    **dict.fromkeys(["T109", "T116", "T121"], (45, _DRUG)),
    **dict.fromkeys(["T023", "T044", "T170"], (27, ["FMA", "GO", "NCI", "SNOMEDCT_US"])),
    "T061": (95, ["ICD10PCS", *_CLINICAL]),
    "T200": (70, _DRUG),
    "T201": (60, ["LNC"]),
    "T028": (26, ["HGNC", "OMIM", "NCI"]),
    "T074": (20, ["SNOMEDCT_US", "UMD"]),
    "T059": (20, ["LNC", "CPT", "SNOMEDCT_US"]),
}
_LANGUAGES = ["SPA", "SPA", "SPA", "POR", "FRE", "GER", "DUT", "ITA", "JPN", "RUS", "CZE", "SWE"]
_SUPPRESS = "N" * 88 + "O" * 9 + "YYE"
# Each relation's share, in hundredths, with its inverse: MRREL states every one both ways.
_RELATIONS = {
    ("CHD", "isa", "PAR", "inverse_isa", "SNOMEDCT_US"): 8,
    ("CHD", "", "PAR", "", "MSH"): 12,
    ("RO", "has_ingredient", "RO", "ingredient_of", "RXNORM"): 2,
    ("RO", "has_dose_form", "RO", "dose_form_of", "RXNORM"): 2,
    ("RO", "has_finding_site", "RO", "finding_site_of", "SNOMEDCT_US"): 36,
    ("SY", "translation_of", "SY", "has_translation", "MSHSPA"): 30,
    ("RN", "mapped_to", "RB", "mapped_from", "MEDCIN"): 10,
}


def write_release(folder: Path, share: float = 1, seed: int = 0) -> None:
    """Write FOLDER/META. The same share and seed give the same bytes."""
    meta, random, concepts = folder / "META", Random(seed), round(CONCEPTS * share)
    meta.mkdir(parents=True, exist_ok=True)

    def table(name: str) -> TextIO:
        return (meta / f"{name}.RRF").open("w", encoding="utf-8", newline="\n")

    with table("MRCONSO") as atoms, table("MRSTY") as types, table("MRDEF") as definitions:
        _write_concepts(concepts, random, atoms, types, definitions)
    with table("MRREL") as relations:
        _write_relations(round(RELATIONS * share), concepts, random, relations)
    with table("MRRANK") as ranks:
        sources = sorted({source for _, sources in _TYPES.values() for source in sources})
        pairs = [(source, kind) for kind in ("SY", "PT") for source in sources]
        ranks.writelines(f"{rank:04}|{source}|{kind}|N|\n" for rank, (source, kind) in enumerate(pairs, 1))
    with table("MRDOC") as documentation:  # last, so that it marks a whole release
        documentation.write(f"RELEASE|umls.release.name|release_info|{NAME}|\n")


def _write_concepts(count: int, random: Random, atoms: TextIO, types: TextIO, definitions: TextIO) -> None:
    names, atom = Names(random), 0
    for number, kind in enumerate(random.choices(list(_TYPES), [share for share, _ in _TYPES.values()], k=count)):
        concept, sources = f"C{number:07}", _TYPES[kind][1]
        # Most concepts have one or two names, and a few have hundreds.
        size = min(int(random.paretovariate(1.52) + 0.3), 400)
        english = [names.first(kind)]
        while len(english) < size:
            english.append(names.synonym(random.choice(english), kind))
        rows = [("ENG", random.choice(sources), name) for name in english]
        for _ in range(int((size - 1) * 2.9 * random.random() + 0.5)):
            language = random.choice(_LANGUAGES)
            rows.append((language, f"MDR{language}", names.translation(random.choice(english))))
        for position, (language, source, name) in enumerate(rows):
            atom += 1
            status, form, code = *(("S", "SY") if position else ("P", "PT")), f"{number * 7 + 100_000}"
            atoms.write(
                f"{concept}|{language}|{status}|L{atom:08}|PF|S{atom:08}|Y|A{atom:08}|{atom}|{code}||{source}|{form}|"
                f"{code}|{name}|0|{random.choice(_SUPPRESS)}|{'' if atom % 4 else 256}|\n"
            )
            if random.random() < (0.046 if language == "ENG" else 0.007):
                definitions.write(f"{concept}|A{atom:08}|AT{atom:08}||{source}|{names.definition(kind)}|N||\n")
        for own in [kind, "T109"] if kind == "T121" else [kind]:
            types.write(f"{concept}|{own}|A1.2.3|Invented Type|AT{atom:08}|256|\n")


def _write_relations(rows: int, concepts: int, random: Random, out: TextIO) -> None:
    kinds, shares = list(_RELATIONS), list(accumulate(_RELATIONS.values()))
    for pair in range(rows // 2):
        ((relation, detail, inverse, inverse_detail, source),) = random.choices(kinds, cum_weights=shares)
        lower = random.randrange(concepts)
        upper = int((lower if pair % 1000 else concepts) * random.random() ** 3)  # a few links close a cycle
        first, second = (f"C{number:07}|A{number:08}|SCUI" for number in (upper, lower))
        end = f"R{pair:09}||{source}|{source}||Y|N||\n"
        out.write(f"{first}|{relation}|{second}|{detail}|{end}{second}|{inverse}|{first}|{inverse_detail}|{end}")


if __name__ == "__main__":
    typer.run(write_release)
