"""What conch-tools is compared with: other extractors, if `make peers` has installed them, and its own release 1."""

import gzip
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from benchmarks.running import WORK
from conch_tools.index.semantic_types import DEFAULT_LABELS

FOLDER = Path(os.environ.get("CONCH_PEERS", "build/peers")).absolute()
RELEASE_1 = "2182ba3"
_NAMES = {
    "quickumls": "QuickUMLS 3.2",
    "medcat": "MedCAT 2.9, dictionary only",
    "mmlite": "mmlite 0.1.4 (MetaMapLite)",
    "mmlite-nopos": "mmlite 0.1.4, no tagger",
}
PEERS = _NAMES if (FOLDER / ".ready").exists() else {}


@cache
def _release_1() -> Path:
    folder = WORK / "release-1-source"
    if not (folder / "bin").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", RELEASE_1], capture_output=True, check=False)
        if archive.returncode:
            raise SystemExit(f"this benchmark needs release 1, which is commit {RELEASE_1}; run it in a full clone")
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    if not (folder / "typer").exists():  # the one library of which it needs another version
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", folder, "typer==0.29.5"], check=True)
    return folder


def in_release_1(command: str) -> str:
    """A command line with release 1's commands, and a cache of their own."""
    folder = _release_1()
    return f"(export PATH={folder}/bin:$PATH PYTHONPATH={folder} CONCH_CACHE={folder}/cache; {command})"


def peer_command(peer: str, notes: Path) -> str:
    """Writes spans for JSONL notes. The peers get release 1's vocabulary, so that a larger one does not slow them."""
    vocabulary = FOLDER / "vocabulary"
    if not (vocabulary / "labels.json").exists():
        vocabulary.mkdir(exist_ok=True)
        for table in (_release_1() / "conch_tools/data/vocabulary").glob("*.gz"):
            (vocabulary / table.stem).write_bytes(gzip.decompress(table.read_bytes()))
        (vocabulary / "labels.json").write_text(json.dumps(DEFAULT_LABELS), encoding="utf-8")
    driver = Path(__file__).with_name("peer_driver.py").resolve()
    return f"{FOLDER}/bin/python {driver} {peer} {vocabulary} {FOLDER / 'indexes'} < {notes}"


if not PEERS:
    print("Without the peers; `make peers` installs them.", file=sys.stderr)
