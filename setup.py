"""What pyproject.toml cannot list: the launchers and the man pages."""

from pathlib import Path

from setuptools import setup


def files(pattern: str) -> list[str]:
    return sorted(str(path) for path in Path().glob(pattern))


setup(
    scripts=files("bin/conch-*"),
    data_files=[(f"share/man/man{section}", files(f"man/*.{section}")) for section in (1, 5, 7)],
)
