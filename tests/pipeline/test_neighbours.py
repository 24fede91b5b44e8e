from pathlib import Path

from conch_tools import Extractor
from recipes.finder.corpus import invented_notes


def test_a_note_gives_the_same_records_whatever_its_neighbours(monkeypatch):
    """Rounding shows in one mention of thousands, so this takes many."""
    monkeypatch.setenv("CONCH_CACHE", str(Path(__file__).parents[2] / "build/cache"))
    notes = [{"id": note.id, "text": note.text} for note in invented_notes()]
    forwards, backwards = (list(Extractor().extract_notes(own)) for own in (notes, reversed(notes)))
    assert len(forwards) > 10_000
    assert sorted(backwards, key=lambda span: span["doc"]) == sorted(forwards, key=lambda span: span["doc"])
