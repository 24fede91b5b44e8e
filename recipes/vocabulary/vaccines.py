"""Give vaccines their CVX codes."""

from pathlib import Path

from recipes.vocabulary.concept import Code, Vocabulary
from recipes.vocabulary.supplement import Resolver
from recipes.vocabulary.synonyms import Rows
from recipes.vocabulary.table import read_rows

VACCINES = Path(__file__).with_name("vaccines.tsv")


def add_vaccine_codes(vocabulary: Vocabulary, path: Path, cvx: Rows) -> None:
    """The table pairs a concept with the CDC's short name for it, so the code itself comes from the CDC's file."""
    resolver, codes = Resolver(vocabulary), {row["short"].strip(): row["cvx"].strip() for row in cvx}
    for number, (name, short) in read_rows(path):
        if short not in codes:
            raise ValueError(f"{path.name}:{number}: the CDC has no vaccine called {short}")
        resolver.concept(name, "treatment").codes.add(Code("CVX", codes[short]))
