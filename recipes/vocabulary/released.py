"""Every id that a release has given out must go on working, as a concept's id or as one of its codes."""

import lzma
from collections import Counter
from pathlib import Path

from recipes.vocabulary.concept import Vocabulary, own_code

RELEASED_IDS = Path(__file__).with_name("released-ids.txt.xz")


def released_ids() -> list[str]:
    return lzma.decompress(RELEASED_IDS.read_bytes()).decode().split()


def check_released_ids(vocabulary: Vocabulary) -> None:
    owners = Counter(code for concept in vocabulary.values() for code in concept.codes)
    if lost := [old for old in released_ids() if old not in vocabulary and owners[own_code(old)] != 1]:
        raise ValueError(f"released ids that no longer lead to one concept: {' '.join(lost)}")
