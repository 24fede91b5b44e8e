"""conch-tokenize"""

from typing import Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.running import new_app, stdout

app = new_app()


@app.command()
def main(
    notes: options.Notes = None,
    plain: Annotated[bool, typer.Option("--plain", help="Print a sentence a line, tokens between spaces.")] = False,
    form: options.From = None,
    encoding: options.Encoding = "utf-8",
    id_field: options.IdField = None,
    text_field: options.TextField = None,
    keep: options.Keep = None,
    version: options.Version = False,
) -> None:
    """Split clinical notes into sentences and tokens."""
    from conch_tools.formats.notes import read_notes
    from conch_tools.records import PAUSE, write_records
    from conch_tools.text.sentences import token_texts, tokenize

    sentences = tokenize(read_notes(notes or [], options.note_layout(form, encoding, id_field, text_field, keep)))
    with stdout() as out:
        if not plain:
            write_records(({**own, "tokens": list(own["tokens"])} if own else PAUSE for own in sentences), out)
            return
        for sentence in sentences:
            if sentence is PAUSE:
                out.flush()
            else:
                out.write(" ".join(token_texts(sentence)).encode() + b"\n")
