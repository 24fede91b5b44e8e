"""A study's charts, side by side in one picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from conch_tools.storage.streams import atomic_output
from conch_tools.training.studies.results import Chart, Spread


def draw(charts: Sequence[Chart], path: Path) -> None:
    figure = Figure(figsize=(6.5 * len(charts), 4.5), dpi=120, layout="constrained")
    for number, chart in enumerate(charts, 1):
        _draw_chart(chart, figure.add_subplot(1, len(charts), number))
    with atomic_output(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower())


def _draw_chart(chart: Chart, axes: Axes) -> None:
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
    for number, (name, points) in enumerate(chart.series.items()):
        places = [place for place, _ in points]
        spreads = [value if isinstance(value, Spread) else Spread.of([value]) for _, value in points]
        means, deviations = np.array([(spread.mean, spread.deviation or 0) for spread in spreads]).T
        if isinstance(places[0], str):
            height = 0.8 / len(chart.series)
            rows = np.arange(len(places))
            bars = axes.barh(rows - 0.4 + (number + 0.5) * height, means, height, xerr=deviations, label=name)
            axes.bar_label(bars, fmt="%.3f", padding=3)
            axes.set_yticks(rows, map(str, places))
            axes.set(xlabel=chart.y_label, ylabel=chart.x_label, ylim=(len(places) - 0.5, -0.5), xmargin=0.12)
        else:
            (line,) = axes.plot(np.array(places), means, marker=".", label=name)
            axes.fill_between(
                np.array(places), means - deviations, means + deviations, color=line.get_color(), alpha=0.2
            )
            axes.grid(alpha=0.3)
    if len(chart.series) > 1:
        axes.legend(fontsize="small")
