"""Compile the tables of conch-assert and conch-qualify, so that no command does that as it starts.

Run `python -m recipes.qualifiers` after an edit to data/en/assertion-*.tsv, attribute-*.tsv, units.tsv or
body-sites.tsv, or to the tokenizer.
"""

from pathlib import Path

from conch_tools import data
from conch_tools.qualifiers.assertion import rules, table
from conch_tools.qualifiers.attributes import stage
from conch_tools.qualifiers.attributes.compiler import compile_tables
from conch_tools.storage import model_file


def write(folder: Path) -> None:
    model_file.save(folder / rules.COMPILED.name, rules.KIND, *rules.compile_rules(table.read_rules(table.BUNDLED)))
    model_file.save(folder / stage.COMPILED.name, stage.KIND, *compile_tables())


if __name__ == "__main__":
    write(data.ENGLISH)
