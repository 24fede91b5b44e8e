"""Candidate phrases from a user's own nltk chunk grammar."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nltk import RegexpParser, Tree

from conch_tools.errors import InputError
from conch_tools.storage.streams import read_lines


class Grammar:
    def __init__(self, path: Path) -> None:
        rules = "\n".join(read_lines(path))
        try:
            self._parser = RegexpParser(rules)
        except ValueError:
            rules = ""
        if "{" not in rules:
            raise InputError(f"{path}: not an nltk chunk grammar; write rules such as NP: {{<DT>?<JJ>*<NN.*>+}}")

    def phrases(self, tags: Sequence[str]) -> list[tuple[int, int, int]]:
        """Every chunk, of any name and at any depth. Its head is its last noun, or else its last token."""
        if not tags:
            return []
        tree = self._parser.parse([(position, tag.split("/")[0]) for position, tag in enumerate(tags)])
        return sorted(set(_chunks(tree)))


def _chunks(tree: Tree) -> Iterator[tuple[int, int, int]]:
    for chunk in tree.subtrees(lambda subtree: subtree is not tree):
        leaves = chunk.leaves()
        nouns = [position for position, tag in leaves if tag.startswith(("N", "PROPN"))]
        yield leaves[0][0], leaves[-1][0] + 1, nouns[-1] if nouns else leaves[-1][0]
