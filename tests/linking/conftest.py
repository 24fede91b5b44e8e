"""Indexes of a few invented names, and the link stage on spans that a test marks in a sentence."""

import re
from itertools import count

import numpy as np
import pytest

from conch_tools import data
from conch_tools.index.build import BuildSettings, build_index
from conch_tools.index.compose import compose
from conch_tools.index.file import Index
from conch_tools.index.semantic_types import DEFAULT_LABELS
from conch_tools.linking.settings import LinkSettings
from conch_tools.linking.stage import Linker, link

MARK = re.compile(r"\[([^]|]*)(?:\|(\w+))?\]")


def marked(*versions):
    """The spans of `Has [pain] in [the chest]`. Each version marks other candidates of the same sentence.

    `[pain|problem]` is a span of the finder's.
    """
    spans = []
    for version in versions:
        sentence = MARK.sub(r"\1", version)
        for mark in MARK.finditer(version):
            start = len(MARK.sub(r"\1", version[: mark.start()]))
            end = start + len(mark[1])
            span = {"doc": "n", "start": start, "end": end, "text": mark[1], "sentence": sentence, "sentence_start": 0}
            span |= {"left": sentence[:start].lower().split(), "right": sentence[end:].lower().split()}
            spans.append(span | ({"label": mark[2], "confidence": 0.9, "finder": True} if mark[2] else {}))
    return sorted(spans, key=lambda span: (span["start"], span["end"]))


@pytest.fixture(scope="session")
def small_index(tmp_path_factory):
    """Makes a function that links marked sentences with an index of `name:type` pairs, between commas.

    With `alike`, such as `renal kidney, high low`, the vectors are made up: the words of a group have one, and all
    others are unrelated. The names are a release's, unless `site` makes them a site's own.
    """
    folders = (tmp_path_factory.mktemp(f"index{n}-") for n in count())

    def build(names, alike=None, site=False, label_map=DEFAULT_LABELS):
        folder, pairs = next(folders), [pair.strip().split(":") for pair in names.split(",")]
        if site:
            source = folder / "terms.csv"
            source.write_text("id,name,type\n" + "".join(f"C{n},{a},{b}\n" for n, (a, b) in enumerate(pairs)))
        else:
            source = folder
            atoms = (f"C{n}|ENG|P|L{n}|PF|S{n}|Y|A{n}||||MSH|MH|{n}|{a}|0|N||\n" for n, (a, _) in enumerate(pairs))
            (folder / "MRCONSO.RRF").write_text("".join(atoms))
            (folder / "MRSTY.RRF").write_text("".join(f"C{n}|{b}|||||\n" for n, (_, b) in enumerate(pairs)))
        vectors = data.VECTORS
        if alike is not None:
            random, vectors = np.random.default_rng(0), folder / "made-up.vec"
            groups = [[word] for name, _ in pairs for word in name.lower().split()] + [[f"x{n}"] for n in range(99)]
            groups += [group.split() for group in alike.split(",")]
            rows = {word: row for group in groups for row in [random.normal(size=96)] for word in group}
            lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in rows.items())
            vectors.write_text(f"{len(rows)} 96\n" + "".join(lines))
        build_index([str(source)], folder / "small.conch", BuildSettings(vectors=vectors, label_map=label_map))
        index = Index(folder / "small.conch")

        def linked(*versions, fields=("text", "name"), given=None, vector=None, **settings):
            """`given` has more fields for each span, and `vector` replaces its composed one."""
            spans = list(compose([span | (given or {}) for span in marked(*versions)], index.vectors))
            spans = [span | {"vector": vector} for span in spans] if vector else spans
            found = link(spans, Linker(index, LinkSettings(**settings)))
            return [tuple(span.get(field) for field in fields) for span in found]

        linked.index, linked.marked = index, marked
        return linked

    return build
