"""From the sources that a user names to one terminology."""

from collections.abc import Sequence
from pathlib import Path

from conch_tools import data
from conch_tools.errors import InputError
from conch_tools.index.hierarchy import Origin
from conch_tools.index.sources.athena import read_athena
from conch_tools.index.sources.collection import Filters, Terminology
from conch_tools.index.sources.obo import Synonym, read_terms
from conch_tools.index.sources.release import is_release, open_release
from conch_tools.index.sources.rrf import read_rrf
from conch_tools.index.sources.table import read_term_table
from conch_tools.reporting import warn
from conch_tools.storage.streams import ending, read_lines

BUNDLED = "bundled"
_NOTATIONS = ("FORMULA", "SMILES", "INCHI", "INCHIKEY", "MASS", "MONOISOTOPIC_MASS", "CHARGE")


def read_sources(sources: Sequence[str], filters: Filters) -> Terminology:
    terminology, nameless = Terminology(filters), []
    paths = [data.VOCABULARY if source == BUNDLED else Path(source) for source in sources]
    for path in paths:
        path.stat()  # a mistyped last source must not wait for the reading of the first
    for source, path in zip(sources, paths, strict=True):
        release, names_before = None, terminology.names_read
        if is_release(path):
            form, release = _read_release(path, terminology)
        elif ending(path) == ".obo":
            form = "obo"
            _read_obo(path, terminology)
        else:
            form, own_source = "table", path.name.split(".")[0].upper()
            read_term_table(path, own_source, terminology)
            if any(chosen and own_source not in chosen for chosen in (filters.sources, filters.name_sources)):
                warn(f"{path} is the source {own_source}; to keep all of it, list that among the sources")
        if terminology.names_read == names_before:
            nameless.append(source)
        name = BUNDLED if source == BUNDLED else path.absolute().name
        terminology.inputs.append({"name": name, "format": form, "release": release})
    _check_filters(terminology, ", ".join(sources))
    if nameless and terminology.names_read:
        warn(f"no name was taken from {', '.join(nameless)}")
    return terminology


def _read_release(path: Path, into: Terminology) -> tuple[str, str | None]:
    """Returns its format, and its name if it has one."""
    with open_release(path) as release:
        if "CONSO" in release.tables:
            return "rrf", read_rrf(release, into)
        read_athena(release, into)
        return "athena", None


def _check_filters(terminology: Terminology, where: str) -> None:
    wanted, known = terminology.filters, {source.upper() for source in terminology.sources if source}
    if not terminology.names_read and terminology.languages and wanted.language not in terminology.languages:
        languages = ", ".join(sorted(terminology.languages))
        raise InputError(f"{where}: no name is in {wanted.language}; --language can be one of {languages}")
    if unknown := (wanted.sources | wanted.name_sources) - known:
        raise InputError(f"{where}: no usable row is from {min(unknown)}; the sources are {', '.join(sorted(known))}")
    linking = {source.upper() for source in terminology.link_sources}
    if unknown := wanted.hierarchy_sources - linking:
        choices = ", ".join(sorted(linking)) or "none"
        raise InputError(f"{where}: no link is from {min(unknown)}; the sources with links are {choices}")


def _read_obo(path: Path, into: Terminology) -> None:
    try:
        for term in read_terms(read_lines(path)):
            if not term.name or (term.obsolete and not into.filters.suppressed):
                into.counts["terms left out: obsolete or unnamed"] += 1
                continue
            source, _, code = term.id.partition(":")
            into.add_atom(term.id, term.name, source, code, 1)
            for synonym in term.synonyms:
                if _is_exact(synonym, source):
                    into.add_atom(term.id, synonym.name, source, code, 0)
                else:
                    into.counts["synonyms left out: not EXACT"] += 1
            for xref in term.xrefs:
                if (value := xref.partition(":")[2]) and not value.startswith("//"):
                    into.add_reference(term.id, xref)
            for parent in term.is_a:
                into.add_link(term.id, parent, Origin(source, extends=not parent.startswith(f"{source}:")))
            if term.definition:
                into.add_definition(term.id, term.definition)
    except ValueError as error:
        raise InputError(f"{path}, {error}") from None


def _is_exact(synonym: Synonym, source: str) -> bool:
    """ChEBI calls only a systematic name exact, and `aspirin` related."""
    is_common_name = source == "CHEBI" and synonym.scope == "RELATED" and (synonym.type or "").upper() not in _NOTATIONS
    return synonym.scope == "EXACT" or is_common_name
