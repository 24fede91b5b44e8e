"""conch-convert"""

from datetime import date, datetime
from itertools import chain, filterfalse
from pathlib import Path
from typing import Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.flag_groups import SourceLayout, with_flag_groups
from conch_tools.cli.running import new_app, output
from conch_tools.errors import UsageError, require_extra
from conch_tools.formats.layout import SpanFormat
from conch_tools.schema import is_placeholder
from conch_tools.storage.streams import STDIN

app = new_app()

_FOLDERS, _TEXTS = (SpanFormat.BRAT, SpanFormat.I2B2), (SpanFormat.BIO, SpanFormat.PUBTATOR)


@app.command()
@with_flag_groups
def main(
    layout: SourceLayout,
    to: Annotated[SpanFormat, typer.Option(case_sensitive=False, help="The format to write.")],
    spans: options.SpansOrGold = STDIN,
    form: Annotated[
        SpanFormat | None, typer.Option("--from", case_sensitive=False, help="The format of SPANS, if it is misread.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The file, or for brat and i2b2 the folder. Default: stdout.")
    ] = None,
    notes: options.SourceNotes = None,
    athena: Annotated[Path | None, typer.Option(metavar="DIR", help="For omop: vocabularies from Athena.")] = None,
    first_id: Annotated[int, typer.Option(metavar="N", min=0, help="For omop: the first note_nlp_id.")] = 1,
    nlp_date: Annotated[
        datetime | None, typer.Option(metavar="YYYY-MM-DD", formats=["%Y-%m-%d"], help="For omop. Default: today.")
    ] = None,
    patient_field: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="For fhir: the kept column that holds the patient's id.")
    ] = None,
    version: options.Version = False,
) -> None:
    """Convert spans to and from annotation formats, or to tables or FHIR for a warehouse."""
    from conch_tools.formats import mention_tables
    from conch_tools.formats.annotated import read_spans_or_notes, with_notes, write_folder, write_text
    from conch_tools.formats.jsonl import write_records

    if form not in (None, SpanFormat.JSONL, *_FOLDERS, *_TEXTS):
        raise UsageError(f"{form} is only written; --from takes jsonl, bio, brat, i2b2 or pubtator")
    if to is not SpanFormat.OMOP and (athena or nlp_date or first_id != 1):
        raise UsageError("--athena, --first-id and --nlp-date are for --to omop; drop them")
    if to is not SpanFormat.FHIR and patient_field:
        raise UsageError("--patient-field is for --to fhir; drop it")
    if to in _FOLDERS and out in (None, STDIN):
        raise UsageError(f"{to} is a folder of files; name a new one with --out")
    if to is SpanFormat.PARQUET:
        require_extra("parquet", "pyarrow")
    given = read_spans_or_notes(spans, form, notes or [], layout)
    if to is not SpanFormat.JSONL and not isinstance(given, list):
        given = filterfalse(is_placeholder, given)
    if to in (*_FOLDERS, *_TEXTS):
        if not (notes or isinstance(given, list)):
            raise UsageError(f"{to} holds the notes' text, which span records lack; name the notes with --notes")
        annotated = given if isinstance(given, list) else with_notes(given, notes or [], layout)
        if out and to in _FOLDERS:
            write_folder(annotated, to, out)
        else:
            with output(out) as file:
                write_text(annotated, to, file)
        return
    records = chain.from_iterable(note.spans for note in given) if isinstance(given, list) else given
    with output(out, binary=to is SpanFormat.PARQUET) as file:
        if to is SpanFormat.OMOP:
            from conch_tools.formats.athena import Athena
            from conch_tools.formats.omop import note_nlp_rows

            day = nlp_date.date() if nlp_date else date.today()
            mention_tables.write_rows(note_nlp_rows(records, Athena(athena) if athena else None, first_id, day), file)
        elif to is SpanFormat.FHIR:
            from conch_tools.formats.fhir.resources import fhir_resources

            write_records(fhir_resources(records, patient_field), file)
        elif to is SpanFormat.JSONL:
            write_records(records, file)
        else:
            (mention_tables.write_csv if to is SpanFormat.CSV else mention_tables.write_parquet)(records, file)
