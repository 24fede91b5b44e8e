"""The public Python API. All notes here are invented."""

import re
from pathlib import Path
from string import ascii_lowercase

import pytest

from conch_tools import Extractor, InputError, UsageError
from conch_tools.linking import labelled

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def same_index(sh, monkeypatch):
    monkeypatch.delenv("CONCH_INDEX", raising=False)
    monkeypatch.setenv("CONCH_CACHE", sh.environment["CONCH_CACHE"])


def test_it_gives_conch_extracts_records(examples):
    paths = sorted((examples.folder / "notes").iterdir())
    extractor = Extractor(labels=["problem"], top=2, boundary="term")
    wanted = examples.records("conch-extract notes --labels problem --top 2 --boundary term")
    assert list(extractor.extract_notes({"id": path.stem, "text": path.read_text()} for path in paths)) == wanted
    assert [span for path in paths for span in extractor.extract(path.read_text(), path.stem)] == wanted


def test_changing_a_record_changes_no_later_one():
    extractor = Extractor()
    (first,) = extractor.extract("Has gout.")
    first["codes"].clear()
    assert extractor.extract("Has gout.")[0]["codes"]


def test_errors_do_not_quote_the_note():
    with pytest.raises(UsageError):
        Extractor(min_score=80)
    for note in ("secret", {"id": 1, "body": "secret"}, {"id": 1, "text": "secret \udce9"}):
        with pytest.raises(InputError, match=r"^note 1: (?!.*secret)"):
            list(Extractor().extract_notes([note]))


def test_the_documented_example_runs(sh):
    code, printed = re.search(
        r"```python\n(.*?)```\s+```text\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S
    ).groups()
    assert sh("python -", code).stdout == printed


def test_new_words_without_end_fill_no_cache_past_its_bound(monkeypatch):
    monkeypatch.setattr(labelled, "CACHED_PHRASES", 50)
    extractor, notes = Extractor(), [f"Has {first}{second}ish pain." for first in "bcdfg" for second in ascii_lowercase]
    found = [extractor.extract(note) for note in notes]
    assert len(extractor._stages._linker._labelled._known) < 60
    assert all(found)
    assert [extractor.extract(note) for note in reversed(notes)] == found[::-1]  # from the cache, then anew
