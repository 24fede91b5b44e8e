"""Find medical concepts in clinical notes. These few names are the whole public API; see docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conch_tools.batch.spark import extract_dataframe as extract_dataframe
    from conch_tools.errors import InputError as InputError
    from conch_tools.errors import UsageError as UsageError
    from conch_tools.extraction.api import Extractor as Extractor
    from conch_tools.records import Span as Span

__version__ = "0.1.0"

_MODULES = {
    "Extractor": "extraction.api",
    "Span": "records",
    "InputError": "errors",
    "UsageError": "errors",
    "extract_dataframe": "batch.spark",
}


def __getattr__(name: str) -> Any:
    """Every command imports this package, so its names load only when they are used."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
