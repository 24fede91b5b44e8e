"""How every study reports: as tables or as JSON, and with --plot as a picture too."""

from pathlib import Path
from typing import Annotated

import typer

from conch_tools.cli.running import print_text
from conch_tools.errors import UsageError, require_extra
from conch_tools.storage.streams import check_writable
from conch_tools.training.studies.results import Study, study_json, study_text


def _check_plot(path: Path | None) -> Path | None:
    if path:
        if path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise UsageError(f"--plot {path}: the ending gives the format; use .png, .svg or .pdf")
        require_extra("plot", "matplotlib")
        check_writable(path)
    return path


Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", callback=_check_plot, help="Also draw the result: .png, .svg or .pdf.")
]


def report(study: Study, as_json: bool, plot: Path | None) -> None:
    print_text(study_json(study) if as_json else study_text(study))
    if plot:
        from conch_tools.training.studies.plots import draw

        draw(study.charts, plot)
