"""conch-tag"""

from pathlib import Path
from typing import Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.flag_groups import Context, Layout, with_flag_groups
from conch_tools.cli.running import new_app, stdout
from conch_tools.errors import require_extra

app = new_app()


@app.command()
@with_flag_groups
def main(
    context: Context,
    layout: Layout,
    tagger: Annotated[Path, typer.Option(metavar="FILE", help="A model from conch-train tagger.")],
    notes: options.Notes = None,
    jobs: options.Jobs = 1,
    version: options.Version = False,
) -> None:
    """Find and label the mentions in notes with a tagger trained on your gold, in place of conch-chunk."""
    require_extra("train", "torch")
    from conch_tools.formats.jsonl import write_records
    from conch_tools.formats.notes import read_notes
    from conch_tools.mentions.stage import Chunker, chunk
    from conch_tools.text.sentences import split_sentences
    from conch_tools.training.tagger.hardware import use_cores
    from conch_tools.training.tagger.tag import Tagger

    use_cores(jobs)
    model = Chunker(context, Tagger(tagger))
    sentences = split_sentences(read_notes(notes or [], layout), model.headings)
    with stdout() as out:
        write_records(chunk(sentences, model), out)
