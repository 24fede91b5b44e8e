"""conch-extract"""

from conch_tools.cli import options
from conch_tools.cli.flag_groups import AllStages, Layout, with_flag_groups
from conch_tools.cli.running import keep_until_exit, new_app, stdout

app = new_app()


@app.command()
@with_flag_groups
def main(settings: AllStages, layout: Layout, notes: options.Notes = None, jobs: options.Jobs = 1) -> None:
    """Find, link and assert the medical concepts in clinical notes: the whole pipe in one command."""
    from conch_tools.formats.jsonl import write_records
    from conch_tools.formats.notes import read_notes
    from conch_tools.pipeline.stages import Stages

    stages, records = Stages(settings), read_notes(notes or [], layout)
    with stdout() as out:
        if jobs == 1:
            write_records(stages.mentions(records), out)
        else:
            from conch_tools.pipeline.parallel import write_in_parallel

            write_in_parallel(records, stages, jobs, out)
    keep_until_exit(stages)
