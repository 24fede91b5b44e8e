"""How well mentions are found and labelled, beside the peers."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.peers import PEERS, peer_command
from benchmarks.running import DATA, NOTE_LABELS, NOTES, PIPE, WORK, print_table, scores, write_jsonl
from conch_tools.formats.gold import read_gold

MACCROBAT = DATA / "gold/maccrobat"
MACCROBAT_LABELS = (
    "--map Sign_symptom=problem,Disease_disorder=problem,Diagnostic_procedure=test,Medication=treatment,"
    "Therapeutic_procedure=treatment --labels problem,test,treatment"
)
LABELS = {"problem": "problem", "test": "test", "treatment": "treatment", "drug": "treatment"}


def some_notes(name: str, numbers: range) -> Path:
    """A brat folder with these of the gold notes."""
    folder = WORK / name
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        for source in NOTES.glob(f"note-{number:03}.*"):
            (folder / source.name).write_bytes(source.read_bytes())
    return folder


def _f(command: str) -> list[float]:
    found = scores(command)
    return [found["exact"]["micro"]["f1"], found["overlap"]["micro"]["f1"]]


def _systems() -> Iterator[list[object]]:
    corpora = [
        (NOTES, NOTE_LABELS, ""),
        (some_notes("notes-71-90", range(71, 91)), NOTE_LABELS, ""),
        (MACCROBAT, MACCROBAT_LABELS, "--boundary term"),
    ]
    ours = [f"conch-chunk {gold} | {PIPE} {flags} | conch-score {gold} {labels}" for gold, labels, flags in corpora]
    yield ["conch-tools", *(f for command in ours for f in _f(command))]
    for peer, name in PEERS.items():
        row: list[object] = [name]
        for gold, labels, _ in corpora:
            notes = write_jsonl("peer.jsonl", ({"id": note.id, "text": note.text} for note in read_gold(gold)))
            row += _f(f"{peer_command(peer, notes)} | conch-score {gold} {labels}")
        yield row


def _labels() -> Iterator[list[object]]:
    found = scores(f"conch-chunk {NOTES} | {PIPE} | conch-score {NOTES} {NOTE_LABELS}")
    for label in found["exact"]["labels"]:
        both = [found[rule]["labels"][label] for rule in ("exact", "overlap")]
        yield [label, *(own[measure] for own in both for measure in ("precision", "recall", "f1"))]


def _chunker() -> list[object]:
    found = scores(f"conch-chunk --chunker bundled {NOTES} | conch-score {NOTES} --by span {NOTE_LABELS}")
    words = sum(len(path.read_text(encoding="utf-8").split()) for path in NOTES.glob("*.txt"))
    exact, overlap = found["exact"]["micro"], found["overlap"]["micro"]
    return [exact["recall"], overlap["recall"], exact["found"] / words]


def _write_bio() -> Path:
    """The gold notes with a tokenisation that is not ours: runs of letters, runs of digits, and single marks."""
    lines = []
    for note in read_gold(NOTES):
        mentions = [mention for mention in note.mentions if mention.label in LABELS]
        lines.append("-DOCSTART- O\n")
        previous = None
        for token in re.finditer(r"[^\W\d_]+|\d+|\S", note.text):
            inside = next((m for m in mentions if m.start < token.end() and token.start() < m.end), None)
            tag = f"{'I' if inside is previous else 'B'}-{LABELS[inside.label]}" if inside else "O"
            lines.append(f"{token[0]} {tag}")
            previous = inside
        lines.append("")
    (WORK / "notes.bio").write_text("\n".join(lines), encoding="utf-8")
    return WORK / "notes.bio"


def _ways_in() -> Iterator[list[object]]:
    bio = _write_bio()
    yield ["files, against brat", *_f(f"conch-chunk {NOTES}/*.txt | {PIPE} | conch-score {NOTES} {NOTE_LABELS}")]
    yield ["files, against BIO", *_f(f"conch-chunk {NOTES}/*.txt | {PIPE} | conch-score {bio}")]
    yield ["`cat`, against BIO", *_f(f"cat {NOTES}/*.txt | conch-tokenize | conch-chunk | {PIPE} | conch-score {bio}")]


def main() -> None:
    columns = [f"{corpus}, {rule}" for corpus in ("notes", "71 to 90", "MACCROBAT") for rule in ("exact", "overlap")]
    print_table("Micro F", ["system", *columns], _systems())
    columns = [f"{rule} {measure}" for rule in ("exact", "overlap") for measure in "PRF"]
    print_table("Each label, on the notes", ["label", *columns], _labels())
    print_table(
        "The candidates of --chunker bundled", ["exact recall", "overlap recall", "candidates a word"], [_chunker()]
    )
    print_table("Ways to give the notes and the gold", ["way", "exact F", "overlap F"], _ways_in())


if __name__ == "__main__":
    main()
