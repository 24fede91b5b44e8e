"""conch-tokenize"""

from typing import Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.flag_groups import Layout, with_flag_groups
from conch_tools.cli.running import new_app, stdout

app = new_app()


@app.command()
@with_flag_groups
def main(
    layout: Layout,
    notes: options.Notes = None,
    plain: Annotated[bool, typer.Option("--plain", help="Print a sentence a line, tokens between spaces.")] = False,
    sections: options.Sections = None,
    version: options.Version = False,
) -> None:
    """Split clinical notes into sentences and tokens."""
    from conch_tools.formats.jsonl import write_records
    from conch_tools.formats.notes import read_notes
    from conch_tools.schema import PAUSE
    from conch_tools.text.sections import load_headings
    from conch_tools.text.sentences import token_texts, tokenize

    sentences = tokenize(read_notes(notes or [], layout), load_headings(sections))
    with stdout() as out:
        if not plain:
            write_records(sentences, out)
            return
        for sentence in sentences:
            if sentence is PAUSE:
                out.flush()
            else:
                out.write(" ".join(token_texts(sentence)).encode() + b"\n")
