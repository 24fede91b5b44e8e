"""What pyproject.toml cannot list: the launchers, the man pages and the compiled loops."""

from pathlib import Path

from setuptools import Extension, setup


def files(pattern: str) -> list[str]:
    return sorted(str(path) for path in Path().glob(pattern))


setup(
    ext_modules=[
        Extension(path.removesuffix(".pyx").replace("/", "."), [path], extra_compile_args=["-O3", "-g0"])
        for path in files("conch_tools/**/*.pyx")
    ],
    scripts=files("bin/conch-*"),
    data_files=[(f"share/man/man{section}", files(f"man/*.{section}")) for section in (1, 5, 7)],
)
