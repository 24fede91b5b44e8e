"""conch-assert"""

from typing import Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.running import new_app, stdout
from conch_tools.errors import UsageError
from conch_tools.storage.streams import STDIN

app = new_app()


@app.command()
def main(
    spans: options.Spans = STDIN,
    rules: options.RulesPath = None,
    show_rules: Annotated[bool, typer.Option("--show-rules", help="Print the bundled rules, and stop.")] = False,
    version: options.Version = False,
) -> None:
    """Say of each span whether it is negated, uncertain, past or someone else's."""
    from conch_tools.formats.jsonl import read_spans, write_records
    from conch_tools.qualifiers.assertion.rules import load_rules
    from conch_tools.qualifiers.assertion.stage import assert_spans, check_span
    from conch_tools.qualifiers.assertion.table import BUNDLED

    if show_rules and rules:
        raise UsageError("--show-rules prints only the bundled rules; leave out --rules")
    if rules == STDIN == spans:
        raise UsageError("the rules and the spans cannot both come from stdin; name a file for one")
    with stdout() as out:
        if show_rules:
            out.write(BUNDLED.read_bytes())
        else:
            loaded = load_rules(rules)
            write_records(assert_spans(read_spans(spans, check=lambda span: check_span(span, loaded)), loaded), out)
