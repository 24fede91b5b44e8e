"""Find medical concepts in clinical notes. These few names are the whole public API; see docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conch_tools.api import Extractor as Extractor
    from conch_tools.api import extract_dataframe as extract_dataframe
    from conch_tools.errors import InputError as InputError
    from conch_tools.errors import UsageError as UsageError
    from conch_tools.schema import Span as Span

__version__ = "0.2.0"

_MODULES = {
    "Extractor": "api",
    "Span": "schema",
    "InputError": "errors",
    "UsageError": "errors",
    "extract_dataframe": "api",
}


def __getattr__(name: str) -> Any:
    """Every command imports this package, so its names load only when they are used."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
