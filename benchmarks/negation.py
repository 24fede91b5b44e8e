"""The assertions of the gold problems, beside medspaCy's ConText."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.accuracy import some_notes
from benchmarks.peers import FOLDER, PEERS
from benchmarks.running import NOTES, print_table, scores, write_jsonl
from conch_tools.formats.gold import read_gold

ASSERTIONS = ("absent", "possible", "someone_else")


def _f(spans: str, gold: Path) -> list[float]:
    found = scores(f"{spans} | conch-score {gold} --by assertion --labels problem")["exact"]["labels"]
    return [found[assertion]["f1"] for assertion in ASSERTIONS]


def _medspacy(gold: Path) -> str:
    notes = (
        {"id": note.id, "text": note.text, "spans": [m[:2] for m in note.mentions if m.label == "problem"]}
        for note in read_gold(gold)
    )
    script = Path(__file__).with_name("medspacy_assertions.py").resolve()
    return f"{FOLDER}/medspacy/bin/python {script} < {write_jsonl('problems.jsonl', notes)}"


def _rows() -> Iterator[list[object]]:
    for name, gold in ("all", NOTES), ("71 to 90", some_notes("notes-71-90", range(71, 91))):
        yield ["conch-assert", name, *_f(f"conch-chunk --gold {gold} | conch-assert", gold)]
        if PEERS:
            yield ["medspaCy 1.3.1", name, *_f(_medspacy(gold), gold)]


if __name__ == "__main__":
    print_table("F of each assertion of the gold problems", ["system", "notes", *ASSERTIONS], _rows())
