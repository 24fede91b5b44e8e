"""A tiny invented release, and vectors small enough that an index of it builds at once."""

import warnings

import pytest

from conch_tools.index.build import BuildSettings, build_index
from conch_tools.index.default import bundled_index
from conch_tools.index.file import Index
from conch_tools.index.sources.collection import Filters

WORDS = "asthma gout acute chronic fever pain chest cat kidney injury syndrome koorts diabetes type".split()


def atom(cui, name, language="ENG", source="MSH", code="1", preferred=True, suppress="N", kind="PT", aui="A0"):
    status = "P|L1|PF|S1|Y" if preferred else "S|L1|VO|S1|N"
    return f"{cui}|{language}|{status}|{aui}||||{source}|{kind}|{code}|{name}|0|{suppress}||\n"


def relation(first, name, second, detail="", source="MSH"):
    return f"{first}||CUI|{name}|{second}||CUI|{detail}|R1||{source}|{source}|||N||\n"


class Site:
    """Writes releases and builds indexes in a shell's folder."""

    atom, relation = staticmethod(atom), staticmethod(relation)

    def __init__(self, sh):
        self.sh = sh
        rows = (f"{word} {' '.join('1' if other == word else '0' for other in WORDS)}\n" for word in WORDS)
        sh.write("tiny.vec", "".join(rows))

    def release(self, atoms, types, folder="META", **others):
        self.sh.write(f"{folder}/MRCONSO.RRF", "".join(atoms))
        self.sh.write(f"{folder}/MRSTY.RRF", "".join(f"{cui}|{kind}|||||\n" for cui, kind in types.items()))
        for table, rows in others.items():
            self.sh.write(f"{folder}/{table}.RRF", "".join(rows))

    def build(self, arguments="META"):
        """The report of the build."""
        return self.sh(f"conch-index {arguments} --vectors tiny.vec --jobs 1 --out site.conch").stderr

    def index(self, *sources, **filters):
        """Builds it in this process, which is quicker than the command."""
        folder = self.sh.folder
        settings = BuildSettings(folder / "tiny.vec", Filters(**filters))
        with warnings.catch_warnings(action="ignore"):
            build_index([str(folder / source) for source in sources or ["META"]], folder / "site.conch", settings)
        return Index(folder / "site.conch")

    def refusal(self, arguments="META", status=1):
        return self.sh.error(f"conch-index {arguments} --vectors tiny.vec --out site.conch", status=status)

    def find(self, query):
        (concept,) = self.sh.records(f"conch-index site.conch --json --find '{query}'")
        return concept

    def info(self):
        return self.sh.records("conch-index --info site.conch --json")[0]

    def linked(self, note, flags=""):
        """The ids of a note's mentions."""
        return [span["cui"] for span in self.sh.records(f"conch-extract --index site.conch {flags}", note)]


@pytest.fixture
def site(sh):
    return Site(sh)


@pytest.fixture(scope="module")
def bundled(module_sh):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONCH_CACHE", module_sh.environment["CONCH_CACHE"])
        return Index(bundled_index())
