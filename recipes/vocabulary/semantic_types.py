"""The semantic types, and the label that each stands for."""

from pathlib import Path

from recipes.vocabulary.table import read_rows

TYPE_NAMES = {tui: name for _, (tui, name) in read_rows(Path(__file__).with_suffix(".tsv"))}

_LABEL_TYPES = {
    "problem": "T191 T037 T019 T048 T184 T047 T020 T190 T046 T049 T050 T033",
    "test": "T059 T060 T034",
    "treatment": "T195 T121 T200 T074 T061",
}
LABELS = {tui: label for label, tuis in _LABEL_TYPES.items() for tui in tuis.split()}
"""In order of precedence, for a concept that its source files in several places."""
