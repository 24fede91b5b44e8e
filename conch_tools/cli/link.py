"""conch-link"""

from conch_tools.cli import options
from conch_tools.cli.options import comma_list
from conch_tools.cli.running import keep_until_exit, new_app, stdout
from conch_tools.linking.settings import Boundary, LinkSettings
from conch_tools.streams import STDIN

app = new_app()


@app.command()
def main(
    spans: options.Spans = STDIN,
    index: options.IndexPath = None,
    labeller: options.LabellerPath = None,
    overrides: options.Overrides = None,
    top: options.Top = None,
    min_score: options.MinScore = 0,
    labels: options.Labels = None,
    types: options.Types = None,
    sources: options.Sources = None,
    under: options.Under = None,
    boundary: options.BoundaryOption = Boundary.PHRASE,
    keep_all: options.All = False,
    exhaustive: options.Exhaustive = False,
    version: options.Version = False,
) -> None:
    """Link each span to a concept and give it a label; drop the spans that are no mention."""
    from conch_tools.index.default import open_index
    from conch_tools.linking.link import NEEDED_FIELDS, Linker, link
    from conch_tools.records import read_spans, write_records

    filters = comma_list(labels), comma_list(types), comma_list(sources), comma_list(under)
    settings = LinkSettings(labeller, overrides, top or 0, min_score, *filters, boundary, keep_all, exhaustive)
    linker = Linker(open_index(index), settings)
    with stdout() as out:
        write_records(link(read_spans(spans, NEEDED_FIELDS, linker.check), linker), out)
    keep_until_exit(linker)
