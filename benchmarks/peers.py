"""The other concept extractors, each given the bundled vocabulary as RRF files."""

import os
from pathlib import Path

from benchmarks.running import DATA

FOLDER = Path(os.environ.get("CONCH_PEERS", "build/peers")).absolute()
PEERS = {
    "quickumls": "QuickUMLS 3.2",
    "medcat": "MedCAT 2.9, dictionary only",
    "mmlite": "mmlite 0.1.4 (MetaMapLite)",
    "mmlite-nopos": "mmlite 0.1.4, no tagger",
}


def peer_command(peer: str, notes: Path) -> str:
    """Writes spans for JSONL notes. The peer builds its own index on first use, once for each vocabulary."""
    vocabulary = Path("build/vocabulary").resolve()
    work = FOLDER / f"work-{(vocabulary / 'MRCONSO.RRF').stat().st_size}"
    return f"{FOLDER}/bin/python {DATA.parent}/peers/run_peer.py {peer} {vocabulary} {work} < {notes}"
