"""conch-batch"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conch_tools.cli import options
from conch_tools.cli.flag_groups import AllStages, Layout, with_flag_groups
from conch_tools.cli.running import new_app, print_text, tell
from conch_tools.errors import InputError, UsageError, require_extra
from conch_tools.reporting import progress

if TYPE_CHECKING:
    from conch_tools.pipeline.batch.folder import Folder

MAX_LISTED = 100

app = new_app()


@app.command()
@with_flag_groups
def main(
    settings: AllStages,
    layout: Layout,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the parts and their manifests.")],
    notes: Annotated[list[Path] | None, typer.Argument(metavar="NOTES...", help="Files or folders of notes.")] = None,
    jobs: options.Jobs = 1,
    shard: Annotated[
        str, typer.Option(metavar="I/N", help="Do only every N-th part, from part I; I counts from 0.")
    ] = "0/1",
    check: Annotated[bool, typer.Option("--check", help="Only say whether every part is there and intact.")] = False,
    spark: Annotated[str | None, typer.Option(metavar="MASTER", help="Do the parts on this Spark cluster.")] = None,
) -> None:
    """Extract the concepts of many notes to a folder, in parts. Run again, it does only what is missing."""
    from conch_tools.pipeline.batch.folder import Folder, job_of
    from conch_tools.pipeline.batch.plan import Plan
    from conch_tools.pipeline.stages import Stages

    own = _shard(shard)
    if any(out.resolve().is_relative_to(path.resolve()) for path in notes or []):
        raise UsageError(f"{out} is among the notes, where it would be read as notes; put it elsewhere")
    if check:
        folder = Folder.open(out)
        if notes:
            folder.insist("input", Plan(notes, layout).fingerprint)
        _check(folder, range(folder.job["parts"])[own])
        return
    if not notes:
        raise UsageError("name the notes, as in: conch-batch notes/ --out results/")
    if spark:
        require_extra("spark", "pyspark", "pyarrow")
    stages = Stages(settings)
    sources = ", ".join(source["name"] for source in stages.index.settings["inputs"])
    tell(f"using the index {stages.index.path} ({stages.index.fingerprint}), built from: {sources}")
    plan = Plan(notes, layout)
    folder, numbers = Folder.begin(out, job_of(plan, stages)), range(len(plan.sizes))[own]
    if missing := {number for number in numbers if not folder.is_done(number)}:
        if spark:
            from conch_tools.pipeline.spark import write_parts_on_spark

            done = write_parts_on_spark(plan.parts(missing), stages, folder, spark)
        else:
            from conch_tools.pipeline.batch.parts import write_parts

            done = write_parts(plan.parts(missing), stages, folder, jobs)
        with progress("Extracting", sum(plan.sizes[number] for number in missing), "notes") as advance:
            for count in done:
                advance(count)
    folder.tidy(numbers)
    summary, failed = _account(folder, numbers)
    tell(f"{summary}; parts that were there already: {len(numbers) - len(missing):,}")
    raise typer.Exit(int(failed))


def _shard(written: str) -> slice:
    match = re.fullmatch(r" *(\d+) */ *(\d+) *", written)
    if not match or int(match[1]) >= int(match[2]):
        raise UsageError(f"--shard {written}: give I/N with I from 0 to N-1, such as 0/8")
    return slice(int(match[1]), None, int(match[2]))


def _check(folder: "Folder", numbers: Sequence[int]) -> None:
    if faulty := [number for number in numbers if not folder.is_intact(number)]:
        listed = ", ".join(folder.part_path(number).name for number in faulty[:10]) + ", ..." * (len(faulty) > 10)
        raise InputError(
            f"{folder.path}: {len(faulty):,} of {len(numbers):,} parts are missing or altered ({listed}); "
            "delete any of those that are there, and run the job again"
        )
    summary, failed = _account(folder, numbers)
    print_text(f"complete: {summary}")
    raise typer.Exit(int(failed))


def _account(folder: "Folder", numbers: Sequence[int]) -> tuple[str, bool]:
    """List the failed notes, and give the totals and whether any failed."""
    notes = mentions = failed = 0
    for note in (note for manifest in folder.manifests(numbers) for note in manifest["notes"]):
        notes, mentions = notes + 1, mentions + note.get("mentions", 0)
        if "error" in note:
            failed += 1
            if failed <= MAX_LISTED:
                tell(f"failed: {note['doc']}: {note['error']}")
    rest = f" (all are listed in {folder.path / 'manifest'})" * (failed > MAX_LISTED)
    return f"parts: {len(numbers):,}, notes: {notes:,}, mentions: {mentions:,}, failed: {failed:,}{rest}", failed > 0
