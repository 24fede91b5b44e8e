"""conch-qualify"""

from conch_tools.cli import options
from conch_tools.cli.running import new_app, stdout
from conch_tools.errors import UsageError
from conch_tools.storage.streams import STDIN

app = new_app()


@app.command()
def main(
    spans: options.Spans = STDIN, attribute_words: options.AttributeWords = None, version: options.Version = False
) -> None:
    """Give each span its doses, results, sites, times and other attributes."""
    from conch_tools.formats.jsonl import read_spans, write_records
    from conch_tools.qualifiers.attributes.stage import Qualifier, qualify_spans

    if attribute_words == STDIN == spans:
        raise UsageError("the words and the spans cannot both come from stdin; name a file for one")
    with stdout() as out:
        write_records(qualify_spans(read_spans(spans), Qualifier(attribute_words)), out)
