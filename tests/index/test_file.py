"""The index file: whole or absent, repeatable, checked and shared. Every row here is invented."""

import json
import subprocess

import pytest


@pytest.fixture
def built(site):
    site.release([site.atom("C1", "Asthma"), site.atom("C2", "Gout")], {"C1": "T047", "C2": "T047"})
    site.build()
    return site.sh.folder / "site.conch"


def test_one_job_gives_the_same_bytes(sh, built):
    sh("PYTHONHASHSEED=7 conch-index META --vectors tiny.vec --jobs 1 --out again.conch")
    assert (sh.folder / "again.conch").read_bytes() == built.read_bytes()


def test_info_records_how_it_was_made(site, built):
    site.build("META --types DISO")
    info = site.info()
    assert (info["concepts"], info["sources"], info["vectors"]["file"]) == (2, {"MSH": 2}, "tiny.vec")
    assert "T047" in info["filters"]["types"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:-100], "cut off"),
        (lambda content: content[:-100] + b"\x55" + content[-99:], "checksum differs"),
        (lambda content: content[:20] + b"\x63" + content[21:], "version 99 is newer than 2; upgrade"),
        (lambda content: b"", "not a conch index"),
    ],
)
def test_a_spoilt_index_is_refused(sh, built, spoil, message):
    built.write_bytes(spoil(built.read_bytes()))
    assert message in sh.error("conch-link --index site.conch")


def test_a_full_disk_leaves_the_old_index_and_nothing_else(sh, built):
    before, files = built.read_bytes(), set(sh.folder.iterdir())
    line = sh.error("trap '' XFSZ; ulimit -f 1; conch-index META --vectors tiny.vec --types T047 --out site.conch")
    assert "site.conch: cannot write it" in line
    assert (built.read_bytes(), set(sh.folder.iterdir())) == (before, files)


def test_a_build_killed_while_it_writes_leaves_the_old_index(sh, built):
    before = built.read_bytes()
    sh.write("sitecustomize.py", "import os\nos.fsync = lambda _: os.kill(os.getpid(), 9)\n")
    sh("PYTHONPATH=.:$PYTHONPATH conch-index META --vectors tiny.vec --types T047 --out site.conch; exit", status=137)
    assert built.read_bytes() == before
    assert [path.name for path in sh.folder.glob("*.conch")] == ["site.conch"]


def test_eight_linkers_share_a_read_only_index_and_one_may_die(sh, built):
    built.chmod(0o444)
    span = sh("conch-chunk | conch-compose --index site.conch", "Has gout.").stdout.encode()
    files, pipes = set(sh.folder.iterdir()), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    linkers = [subprocess.Popen(["conch-link", "--index", built], env=sh.environment, **pipes) for _ in range(8)]
    for linker in linkers:
        linker.stdin.write(span)
        linker.stdin.flush()
    assert [json.loads(linker.stdout.readline())["cui"] for linker in linkers] == ["C2"] * 8
    linkers[0].kill()
    answers = [linker.communicate(span)[0] for linker in linkers]
    assert [json.loads(answer)["cui"] for answer in answers[1:]] == ["C2"] * 7
    assert [linker.returncode for linker in linkers] == [-9] + [0] * 7
    assert set(sh.folder.iterdir()) == files
