"""conch-link"""

from conch_tools.cli import options
from conch_tools.cli.flag_groups import Linking, with_flag_groups
from conch_tools.cli.running import keep_until_exit, new_app, stdout
from conch_tools.schema import Span
from conch_tools.storage.streams import STDIN

app = new_app()


@app.command()
@with_flag_groups
def main(
    settings: Linking,
    spans: options.Spans = STDIN,
    index: options.IndexPath = None,
    version: options.Version = False,
) -> None:
    """Link each span to a concept and give it a label; drop the spans that are no mention."""
    from conch_tools.formats.jsonl import read_spans, write_records
    from conch_tools.index.default import open_index
    from conch_tools.linking.mention import is_finders, is_labelled
    from conch_tools.linking.stage import NEEDED_FIELDS, Linker, link

    linker = Linker(open_index(index), settings)

    def prepare(span: Span) -> None:
        linker.check_or_recompose(span)
        # Only candidates are judged by these tokens, which are cheapest to free at once.
        if is_finders(span) and is_labelled(span):
            span.pop("left", None)
            span.pop("right", None)

    with stdout() as out:
        write_records(link(read_spans(spans, NEEDED_FIELDS, prepare, linker.needs_every_sentence), linker), out)
    keep_until_exit(linker)
