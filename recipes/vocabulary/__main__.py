"""Build the bundled vocabulary from its sources."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from recipes.vocabulary import supplement
from recipes.vocabulary.build import build
from recipes.vocabulary.released import check_released_ids
from recipes.vocabulary.rrf import write_rrf


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.vocabulary", description=__doc__)
    parser.add_argument("--wheels", type=Path, required=True, help="folder with the sources' wheels")
    parser.add_argument("--tables", type=Path, required=True, help="folder with the other sources' tables")
    parser.add_argument("--out", type=Path, required=True, help="folder for the RRF files")
    parser.add_argument("--supplement", type=Path, default=supplement.FOLDER, help="folder with the supplement")
    arguments = parser.parse_args()
    try:
        vocabulary = build(arguments.wheels, arguments.tables, arguments.supplement)
        check_released_ids(vocabulary)
        write_rrf(vocabulary, arguments.out)
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    labels = Counter(concept.label or "unlabelled" for concept in vocabulary.values())
    names = {name.lower() for concept in vocabulary.values() for name in concept.names}
    shares = ", ".join(f"{count} {label}" for label, count in labels.most_common())
    print(f"{len(vocabulary)} concepts ({shares}), {len(names)} distinct names", file=sys.stderr)


if __name__ == "__main__":
    main()
