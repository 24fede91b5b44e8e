import warnings
from pathlib import Path

import pytest

from conch_tools.formats.layout import NoteLayout
from conch_tools.formats.notes import read_notes
from conch_tools.text.sentences import whole_notes


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads one file's notes in this process. It gives each note's text by its id, and the warnings as one string."""
    folder = tmp_path_factory.mktemp("read")

    def read(name, content, **layout):
        Path(folder, name).write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings(record=True, action="always") as caught:
            read.notes = list(whole_notes(read_notes([folder / name], NoteLayout(**layout))))
        return {note["id"]: note["text"] for note in read.notes}, "\n".join(str(own.message) for own in caught)

    return read
