"""conch-score: precision, recall and F of spans against gold."""

from pathlib import Path
from typing import Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.running import new_app, print_text
from conch_tools.errors import UsageError
from conch_tools.evaluation.rules import By, Rules
from conch_tools.storage.streams import STDIN

app = new_app()


@app.command()
def score(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="A BIO or PubTator file, or a brat or i2b2 folder.")],
    spans: options.Spans = STDIN,
    by: Annotated[By, typer.Option(case_sensitive=False, help="What a span must get right.")] = By.LABEL,
    renames: options.Map = None,
    labels: options.Labels = None,
    errors: Annotated[bool, typer.Option("--errors", help="List the commonest mistakes, quoting the notes.")] = False,
    against: Annotated[
        Path | None, typer.Option(metavar="OTHER", help="Test whether exact F differs from that of these spans.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Leave out, rather than repair, spans whose tags break IOB2 or BIOES.")
    ] = False,
    as_json: options.Json = False,
    version: options.Version = False,
) -> None:
    """Score spans against gold: precision, recall and F, for exact and for overlapping spans."""
    import orjson

    from conch_tools.evaluation import report
    from conch_tools.evaluation.comparison import compare
    from conch_tools.evaluation.found import read_found
    from conch_tools.evaluation.mistakes import commonest_mistakes
    from conch_tools.evaluation.scores import score_comparison
    from conch_tools.evaluation.significance import difference_text, paired_difference
    from conch_tools.formats.bio import Scheme
    from conch_tools.formats.gold import read_gold

    if gold == spans == STDIN:
        raise UsageError("GOLD and SPANS cannot both be stdin; name a file for one")
    if against == STDIN and STDIN in (gold, spans):
        raise UsageError("only one of GOLD, SPANS and --against can be stdin; name files for the others")
    rules = Rules(by, options.label_mapping(renames), options.comma_list(labels), strict)
    scheme = Scheme(strict)
    notes = read_gold(gold, scheme)
    comparison = compare(notes, read_found(spans, notes, scheme), rules)
    scores = score_comparison(comparison)
    difference = against and paired_difference(comparison, compare(notes, read_found(against, notes, scheme), rules))
    if as_json:
        result = report.scores_json(scores)
        if difference:
            result["against"] = difference._asdict()
        if errors:
            result["errors"] = report.mistakes_json(commonest_mistakes(comparison))
        print_text(orjson.dumps(result).decode())
    else:
        sections = [report.scores_table(scores)]
        if difference:
            sections.append(difference_text(difference))
        if errors:
            sections.append(report.mistakes_text(commonest_mistakes(comparison), comparison.rules.by))
        print_text("\n\n".join(sections))
