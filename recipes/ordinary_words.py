"""List the short words that edited English writes in lower case, and that name nothing clinical."""

import re
import sys
import textwrap
from collections import Counter
from pathlib import Path

from conch_tools.formats.layout import NoteLayout
from conch_tools.formats.notes import read_notes
from recipes.clinical_names import clinical_names

MIN_USES = 8


def main() -> None:
    counts: Counter[str] = Counter()
    for note in read_notes(list(map(Path, sys.argv[1:])), NoteLayout()):
        counts.update(re.findall(r"(?<![\w./-])[A-Za-z]{2,6}(?![\w/-]|\.\w)", note["text"]))
    names = set(clinical_names())
    words = [
        word
        for word, count in sorted(counts.items())
        if word.islower() and count >= max(MIN_USES, counts[word.upper()] / 5) and word not in names
    ]
    print("# Made by `make models`: short words that mean nothing clinical in lower case.")
    print(textwrap.fill(" ".join(words), 120))


if __name__ == "__main__":
    main()
