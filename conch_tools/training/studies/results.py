"""What a study found, and its text and JSON forms."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

import orjson

from conch_tools.text.escaping import visible


class Spread(NamedTuple):
    """One figure from several runs."""

    mean: float
    deviation: float | None  # the sample's; one run has none
    runs: list[float]

    @classmethod
    def of(cls, figures: Iterable[float]) -> "Spread":
        runs = list(figures)
        return cls(fmean(runs), stdev(runs) if len(runs) > 1 else None, runs)


Cell = str | int | float | Spread | None


class Table(NamedTuple):
    name: str  # its key in JSON
    title: str
    rows: Sequence[Mapping[str, Cell]]  # all with the same columns


class Chart(NamedTuple):
    """A line for each series, or bars if the x values are names."""

    title: str
    x_label: str
    y_label: str
    series: Mapping[str, Sequence[tuple[float | str, float | Spread]]]


class Study(NamedTuple):
    tables: Sequence[Table]
    charts: Sequence[Chart]


def study_json(study: Study) -> str:
    return orjson.dumps({table.name: table.rows for table in study.tables}, default=Spread._asdict).decode()


def study_text(study: Study) -> str:
    return "\n\n".join(map(_table_text, study.tables))


def _table_text(table: Table) -> str:
    columns = []
    for name, first in table.rows[0].items() if table.rows else ():
        cells = [name.replace("_", " "), *(_cell_text(row[name]) for row in table.rows)]
        align = str.ljust if isinstance(first, str) else str.rjust
        columns.append([align(cell, max(map(len, cells))) for cell in cells])
    return "\n".join([table.title, *("  ".join(row).rstrip() for row in zip(*columns, strict=True))])


def _cell_text(cell: Cell) -> str:
    match cell:
        case Spread(mean, deviation):
            return f"{mean:.4f}" if deviation is None else f"{mean:.4f} ({deviation:.4f})"
        case float():
            return f"{cell:.4f}"
        case _:
            return "-" if cell is None else visible(str(cell))


def bar_chart(title: str, measure: str, rows: Sequence[Mapping[str, Cell]], columns: Sequence[str] = ()) -> Chart:
    """A group of bars for each row, named by its first cell, with a bar for each of the columns, or of all."""
    first, *others = rows[0]
    series = {
        column.replace("_", " "): [(str(row[first]), value) for row in rows if isinstance(value := row[column], float)]
        for column in columns or others
    }
    return Chart(title, "", measure, series)
