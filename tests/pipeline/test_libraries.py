"""pandas and spaCy. All notes here are invented."""

import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pandas as pd
import pytest
import spacy
from spacy.tokens import Doc

from conch_tools import Extractor, InputError, extract_dataframe


def test_a_pandas_frame_keeps_the_types_of_its_ids_and_columns():
    extractor, days = Extractor(), pd.to_datetime(["2026-01-05", "2026-01-06", "2026-01-07"])
    texts = ["Has gout.", None, "No fever or cough."]
    notes = pd.DataFrame({"NOTE_ID": [7, 8, 2**60 + 1], "Note Text": texts, "day": days}, index=[5, 5, 1])
    found = extract_dataframe(notes, extractor, keep=["day"])
    assert found[["doc", "text", "assertion", "day"]].to_numpy().tolist() == [
        [7, "gout", "present", days[0]],
        [2**60 + 1, "fever", "absent", days[2]],
        [2**60 + 1, "cough", "absent", days[2]],
    ]
    assert (found["doc"].dtype, found["day"].dtype) == (notes["NOTE_ID"].dtype, days.dtype)
    assert extract_dataframe(notes[:0], extractor, keep=["day"]).dtypes.equals(found.dtypes)
    with pytest.raises(InputError, match="row 1: its text is not a string"):
        extract_dataframe(notes, extractor, text_field="day")


def test_the_spacy_component(tmp_path):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    EntryPoint("conch", project["entry-points"]["spacy_factories"]["conch"], "").load()  # as spaCy does once installed
    nlp = spacy.blank("en")
    nlp.add_pipe("conch", config={"options": {"labels": ["problem"]}})
    first, empty, last = nlp.pipe(["😀 Denies chest pain. On metformin.", "", "Has gout."])
    assert [(own.text, own.label_, own._.conch["assertion"]) for own in first.ents] == [
        ("chest pain", "problem", "absent")
    ]
    assert (empty.ents, first[:1]._.conch) == ((), None)
    copy = Doc(nlp.vocab).from_bytes(last.to_bytes())
    (restored,) = copy.spans["conch"]
    assert restored.kb_id_ == restored._.conch["cui"] == "MESH:D006073"
    nlp.to_disk(tmp_path)
    joined = spacy.load(tmp_path)(Doc(nlp.vocab, ["No", "fever/cough"]))
    assert [(own.text, own._.conch["text"]) for own in joined.spans["conch"]] == [
        ("fever/cough", "fever"),
        ("fever/cough", "cough"),
    ]
