"""conch-tag"""

from pathlib import Path
from typing import Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.running import new_app, stdout
from conch_tools.errors import require_extra
from conch_tools.records import WINDOW

app = new_app()


@app.command()
def main(
    tagger: Annotated[Path, typer.Option(metavar="FILE", help="A model from conch-train tagger.")],
    notes: options.Notes = None,
    window: options.Window = WINDOW,
    abbreviations: options.Abbreviations = None,
    jobs: options.Jobs = 1,
    form: options.From = None,
    encoding: options.Encoding = "utf-8",
    id_field: options.IdField = None,
    text_field: options.TextField = None,
    keep: options.Keep = None,
    version: options.Version = False,
) -> None:
    """Find and label the mentions in notes with a tagger trained on your gold, in place of conch-chunk."""
    require_extra("train", "torch")
    from conch_tools.formats.notes import read_notes
    from conch_tools.records import write_records
    from conch_tools.tagger.hardware import use_cores
    from conch_tools.tagger.tag import Tagger, tag
    from conch_tools.text.sentences import tokenize

    use_cores(jobs)
    model = Tagger(tagger, abbreviations, window)
    sentences = tokenize(read_notes(notes or [], options.note_layout(form, encoding, id_field, text_field, keep)))
    with stdout() as out:
        write_records(tag(sentences, model), out)
