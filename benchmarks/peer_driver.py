"""Run another concept extractor on JSONL notes, and write span records. It runs in the peers' own environment.

    python peer_driver.py PEER VOCABULARY CACHE < notes.jsonl

VOCABULARY is a folder of RRF files. Each peer keeps its defaults, and builds its own index in CACHE on first use.
"""

import csv
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

Hit = tuple[int, int, Iterable[str]]  # a start, an end, and concept ids, the best first


class Peer(Protocol):
    def hits(self, text: str) -> Iterator[Hit]: ...


def _table(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.reader(file, delimiter="|", quoting=csv.QUOTE_NONE)


class QuickUmls:
    def __init__(self, vocabulary: Path, folder: Path, types: set[str]) -> None:
        from spacy.lang.en import stop_words

        # It wants NLTK's stop words, which an offline machine lacks, so it gets spaCy's.
        os.environ["NLTK_DATA"] = str(folder.with_name("nltk"))
        english = folder.with_name("nltk") / "corpora/stopwords/english"
        english.parent.mkdir(parents=True, exist_ok=True)
        english.write_text("\n".join(stop_words.STOP_WORDS), encoding="utf-8")
        if not folder.is_dir():
            folder.mkdir()
            subprocess.check_call([sys.executable, "-m", "quickumls.install", "--lowercase", vocabulary, folder])
        import quickumls

        self._tool = quickumls.QuickUMLS(str(folder), accepted_semtypes=types)

    def hits(self, text: str) -> Iterator[Hit]:
        for best, *others in self._tool.match(text):
            yield best["start"], best["end"], (own["cui"] for own in (best, *others))


class MetaMapLite:
    def __init__(self, vocabulary: Path, folder: Path, tagger: bool) -> None:
        import mmlite
        import mmlite.config

        if not folder.is_dir():
            files = [f"--{name.lower()}={vocabulary / name}.RRF" for name in ("MRCONSO", "MRSTY")]
            subprocess.check_call([Path(sys.prefix, "bin/mmlite"), "build-index", *files, f"--out={folder}"])
        self._tool = mmlite.MetaMapLite(mmlite.config.Settings(index_directory=folder, enable_postagging=tagger))

    def hits(self, text: str) -> Iterator[Hit]:
        for entity in self._tool.process_text(text):
            yield entity.start, entity.start + entity.length, (evidence.cui for evidence in entity.evs)


class MedCat:
    """Its dictionary alone, without the self-supervised training that would choose among senses."""

    def __init__(self, vocabulary: Path, folder: Path) -> None:
        from medcat import cat

        if not folder.is_dir():
            self._build(vocabulary, folder)
        (pack,) = folder.iterdir()
        self._tool = cat.CAT.load_model_pack(str(pack))

    @staticmethod
    def _build(vocabulary: Path, folder: Path) -> None:
        from medcat import cat, config, vocab
        from medcat.model_creation import cdb_maker

        names = folder.with_suffix(".csv")
        with names.open("w", encoding="utf-8", newline="") as file:
            out = csv.writer(file)
            out.writerow(["cui", "name", "name_status"])
            out.writerows((atom[0], atom[14], "AP"[atom[2] == "P"]) for atom in _table(vocabulary / "MRCONSO.RRF"))
        settings = config.Config()
        settings.components.linking.comp_name = "primary_name_only_linker"
        concepts = cdb_maker.CDBMaker(settings).prepare_csvs([str(names)])
        folder.mkdir()
        cat.CAT(concepts, vocab.Vocab(), settings).save_model_pack(str(folder), make_archive=False)

    def hits(self, text: str) -> Iterator[Hit]:
        for entity in self._tool.get_entities(text)["entities"].values():
            yield entity["start"], entity["end"], [entity["cui"]]


def main(name: str, vocabulary: Path, cache: Path) -> None:
    out = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the peers print their progress
    label_map = json.loads((vocabulary / "labels.json").read_text(encoding="utf-8"))
    labels = {row[0]: label_map[row[1]] for row in _table(vocabulary / "MRSTY.RRF") if row[1] in label_map}
    cache.mkdir(parents=True, exist_ok=True)
    peer: Peer
    if name == "quickumls":
        peer = QuickUmls(vocabulary, cache / name, set(label_map))
    elif name == "medcat":
        peer = MedCat(vocabulary, cache / name)
    else:
        peer = MetaMapLite(vocabulary, cache / "mmlite", tagger=name == "mmlite")
    with out:
        for note in map(json.loads, sys.stdin):
            for start, end, concepts in peer.hits(note["text"]):
                if cui := next(filter(labels.__contains__, concepts), None):
                    print(
                        json.dumps({"doc": note["id"], "start": start, "end": end, "cui": cui, "label": labels[cui]}),
                        file=out,
                    )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
