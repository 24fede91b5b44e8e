"""What is compared when spans are scored."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

from conch_tools import __version__
from conch_tools.formats.mentions import UNTYPED, Mention

_PREFIX_ALIASES = {"MSH": "MESH", "UMLS": "", "LOINC": "LNC"}


class By(StrEnum):
    LABEL = "label"
    SPAN = "span"
    CUI = "cui"
    CODE = "code"
    ASSERTION = "assertion"
    ATTRIBUTE = "attribute"


class Rules(NamedTuple):
    by: By = By.LABEL
    mapping: Mapping[str, str] = MappingProxyType({})  # renames labels, on both sides
    labels: Collection[str] = ()  # after renaming; none means all
    strict: bool = False  # tags that break their scheme made no span

    @property
    def signature(self) -> str:
        """Scores with the same signature can be compared."""
        mapping = ",".join(f"{old}={new}" for old, new in sorted(self.mapping.items())) or "none"
        labels = ",".join(sorted(set(self.labels))) or "all"
        exact = "strict" if self.strict else "conlleval"
        return f"by:{self.by}|map:{mapping}|labels:{labels}|exact:{exact}|overlap:one-to-one|version:{__version__}"


def same_class(gold: Mention, found: Mention) -> bool:
    return gold.label in (found.label, UNTYPED)


def same_attribute(gold: Mention, found: Mention) -> bool:
    """Whether two attributes are of one kind, and their mentions overlap. See `comparison._attributes`."""
    (ours,), (theirs,) = gold.attributes, found.attributes
    return gold.label == found.label and ours.start < theirs.end and theirs.start < ours.end


def same_concept(gold: Mention, found: Mention) -> bool:
    """Whether any found id is any gold id. A gold id without a prefix matches under every prefix."""
    ids = {_prefix_and_code(cui) for cui in found.cuis}
    ids |= {("", code) for _, code in ids}
    return any(_prefix_and_code(cui) in ids for cui in gold.cuis)


def code_system(code: str) -> str:
    return _prefix_and_code(code)[0]


def _prefix_and_code(cui: str) -> tuple[str, str]:
    prefix, _, code = cui.upper().rpartition(":")
    return _PREFIX_ALIASES.get(prefix, prefix), code
