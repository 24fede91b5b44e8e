"""pandas and spaCy. All notes here are invented."""

import pandas as pd
import pytest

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
