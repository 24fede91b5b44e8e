"""Bundled models, vocabulary and word lists. NOTICE gives their sources and terms."""

from functools import cache
from pathlib import Path

ENGLISH = Path(__file__).with_name("en")
CHUNKER = ENGLISH / "english.chunker"
VECTORS = ENGLISH / "english.vectors"
FINDER = ENGLISH / "english.finder"
LABELLER = ENGLISH / "english.labeller"
# Indexes and span records that release 0.1 saved have its vectors: their fingerprint, and the labeller for them.
RELEASE_1_VECTORS = "16746b5ddffb2c1f"
RELEASE_1_LABELLER = ENGLISH / "english-1.labeller"
RANKER = ENGLISH / "english.ranker"
GRAPH = ENGLISH / "english.graph"
VOCABULARY = ENGLISH / "vocabulary"


def rows(name: str) -> list[list[str]]:
    """The tab-separated rows of a bundled table, without its comments."""
    lines = (ENGLISH / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


@cache
def word_lists(name: str) -> dict[str, frozenset[str]]:
    """A bundled table in which each row has a list's name, and some of its words between spaces."""
    lists: dict[str, frozenset[str]] = {}
    for key, words in rows(name):
        lists[key] = lists.get(key, frozenset()) | frozenset(words.split())
    return lists
