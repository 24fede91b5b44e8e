"""The composition models of Tulkens et al. (2019)."""

from enum import StrEnum


class Composition(StrEnum):
    FOCUS = "focus"
    CONTEXT = "context"
    FULL = "full"
