"""The names of the bundled vocabulary's problems, treatments, tests and body parts."""

from collections.abc import Iterator

from conch_tools.index.names import is_acronym
from conch_tools.index.semantic_types import BODY_PARTS, DEFAULT_LABELS, label_of
from conch_tools.index.sources.collection import Filters
from conch_tools.index.sources.read import BUNDLED, read_sources


def clinical_names(with_body_parts: bool = False) -> Iterator[str]:
    """Each name in lower case. Acronyms are left out."""
    for entry in read_sources([BUNDLED], Filters()).entries():
        if label_of(entry.types, DEFAULT_LABELS) or (with_body_parts and BODY_PARTS.intersection(entry.types)):
            yield from (name.lower() for name, _ in entry.names if not is_acronym(name))
