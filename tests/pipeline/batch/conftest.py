import json
import random
from pathlib import Path

import pytest

EXAMPLES = [path.read_text() for path in sorted((Path(__file__).parents[3] / "examples/notes").iterdir())]


@pytest.fixture(scope="session")
def notes():
    """Invented notes that fill several parts. Some have no concept."""
    rng = random.Random(0)
    lines = [line for note in EXAMPLES for line in note.splitlines()]
    texts = ["\n".join(rng.sample(lines, 12)) if n % 10 else "Seen today." for n in range(300)]
    return [{"id": f"{n:03}", "text": text, "ward": n % 7} for n, text in enumerate(texts)]


@pytest.fixture
def job(sh, notes):
    """A shell with notes.jsonl."""
    sh.write("notes.jsonl", "".join(json.dumps(note) + "\n" for note in notes))
    return sh


@pytest.fixture
def contents():
    """Every file of a folder, the hidden ones too."""
    return lambda folder: {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
