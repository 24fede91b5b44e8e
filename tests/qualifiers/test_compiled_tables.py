from conch_tools import data
from recipes.qualifiers import write


def test_the_compiled_tables_are_those_of_the_text_tables(tmp_path):
    write(tmp_path)
    fresh, bundled = (
        {path.name: path.read_bytes() for path in own.glob("*.compiled")} for own in (tmp_path, data.ENGLISH)
    )
    assert fresh
    assert fresh == bundled, "run python -m recipes.qualifiers"
