"""Find medical concepts in clinical notes."""

__version__ = "0.1.0"
