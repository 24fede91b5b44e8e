"""conch-extract"""

from conch_tools.cli import options
from conch_tools.cli.running import keep_until_exit, new_app, stdout
from conch_tools.cli.stages import with_stage_flags
from conch_tools.extraction.settings import Settings
from conch_tools.formats.layout import NoteLayout

app = new_app()


@app.command()
@with_stage_flags
def main(settings: Settings, layout: NoteLayout, notes: options.Notes = None, jobs: options.Jobs = 1) -> None:
    """Find, link and assert the medical concepts in clinical notes: the whole pipe in one command."""
    from conch_tools.extraction.stages import Stages
    from conch_tools.formats.notes import read_notes
    from conch_tools.records import write_records

    stages, records = Stages(settings), read_notes(notes or [], layout)
    with stdout() as out:
        if jobs == 1:
            write_records(stages.mentions(records), out)
        else:
            from conch_tools.extraction.parallel import write_in_parallel

            write_in_parallel(records, stages, jobs, out)
    keep_until_exit(stages)
