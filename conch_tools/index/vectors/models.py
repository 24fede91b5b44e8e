"""The composition models of Tulkens et al. (2019)."""

from enum import StrEnum
from typing import NamedTuple


class Composition(StrEnum):
    FOCUS = "focus"
    CONTEXT = "context"
    FULL = "full"


class Operation(StrEnum):
    MEAN = "mean"
    SUM = "sum"
    PRODUCT = "product"


class Arithmetic(NamedTuple):
    """How words become a phrase. It is stored with an index's word vectors, so that every stage agrees on it."""

    operation: Operation = Operation.MEAN  # over the words of a part, and then over the parts (eq. 4)
    reciprocal: bool = True  # the d-th word of context weighs 1/d (eq. 5)
    expansions: bool = True  # abbreviations count as spelt out, which is our addition


class Method(StrEnum):
    """What an index has a vector for."""

    NAMES = "names"
    PAPER = "paper"


class VectorsPreset(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"
