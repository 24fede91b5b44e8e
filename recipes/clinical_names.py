"""The one-word names of the bundled vocabulary's problems, treatments and tests."""

from conch_tools.terminology.collection import Filters
from conch_tools.terminology.names import is_acronym
from conch_tools.terminology.semantic_types import DEFAULT_LABELS, label_of
from conch_tools.terminology.sources import BUNDLED, read_sources


def one_word_names() -> dict[str, str]:
    """Each name in lower case, with its concept's label. Acronyms are left out."""
    return {
        name.lower(): label
        for entry in read_sources([BUNDLED], Filters()).entries()
        if (label := label_of(entry.types, DEFAULT_LABELS))
        for name, _ in entry.names
        if name.isalpha() and not is_acronym(name)
    }
