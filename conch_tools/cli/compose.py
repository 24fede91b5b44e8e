"""conch-compose"""

from conch_tools.cli import options
from conch_tools.cli.running import new_app, stdout
from conch_tools.index.vectors.models import Composition
from conch_tools.storage.streams import STDIN

app = new_app()


@app.command()
def main(
    spans: options.Spans = STDIN,
    index: options.IndexPath = None,
    composition: options.CompositionOption = Composition.FOCUS,
    version: options.Version = False,
) -> None:
    """Give each span a vector, composed from the index's word vectors."""
    from conch_tools.formats.jsonl import read_spans, write_records
    from conch_tools.index.compose import compose, needed_fields
    from conch_tools.index.default import open_index

    records = read_spans(spans, needed_fields(composition), placeholders=True)
    opened = open_index(index)
    with stdout() as out:
        write_records(compose(records, opened.vectors, composition, opened.language), out)
