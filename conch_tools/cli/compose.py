"""conch-compose"""

from conch_tools.cli import options
from conch_tools.cli.running import new_app, stdout
from conch_tools.streams import STDIN
from conch_tools.vectors.models import Composition

app = new_app()


@app.command()
def main(
    spans: options.Spans = STDIN,
    index: options.IndexPath = None,
    composition: options.CompositionOption = Composition.FOCUS,
    version: options.Version = False,
) -> None:
    """Give each span a vector, composed from the index's word vectors."""
    from conch_tools.index.default import open_index
    from conch_tools.records import read_spans, write_records
    from conch_tools.vectors.compose import compose, needed_fields

    records = read_spans(spans, needed_fields(composition))
    opened = open_index(index)
    with stdout() as out:
        write_records(compose(records, opened.vectors, composition, opened.language), out)
