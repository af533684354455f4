"""The plots of the reports, as SVG to put in a page."""

import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from medgraft.metrics.classification import Calibration
from medgraft.review.reports.page import Plot, Section

_COLOURS = ["#0f6e68", "#c98a00", "#2457a6", "#ad2626", "#7a4fa3", "#59676b"]
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # a label may hold a dollar sign
    "font.size": 9,
    "axes.prop_cycle": f"cycler(color={_COLOURS})",
    "axes.edgecolor": "#bfc9cb",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,  # or a flat loss of 0.69 reads as a climb from 1 to 2
    "axes.grid": True,
    "grid.color": "#edf0f1",
    "legend.frameon": False,
    **dict.fromkeys(("xtick.color", "ytick.color", "axes.labelcolor"), "#59676b"),
}
_LONGEST_LABEL = 22


def _svg(draw: Callable[[Axes], object], height: float = 3.4) -> str:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        figure, file = Figure((5, height), layout="constrained"), io.StringIO()
        draw(figure.subplots())
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    # Within HTML, a drawing needs neither its prologue nor its namespaces.
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", "<svg" + file.getvalue().partition("<svg")[2], count=2)


def _short(label: object) -> str:
    text = " ".join(str(label).split())
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def lines(series: Mapping[str, Mapping[Any, float]], x: str, y: str, *, shares: bool = False) -> str:
    def draw(axes: Axes) -> None:
        for name, points in series.items():
            marker = "o" if len(points) <= 25 else None
            axes.plot(
                list(points), list(points.values()), marker=marker, markersize=4, label=name, clip_on=False
            )
        axes.set(xlabel=x, ylabel=y, ylim=(0, 1.02) if shares else None)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if len(series) > 1:
            axes.legend()

    return _svg(draw)


def calibration(curve: Calibration) -> str:
    def draw(axes: Axes) -> None:
        stated, right, sizes = zip(
            *((each.confidence, each.accuracy, each.size) for each in curve.bins), strict=True
        )
        axes.plot([0, 1], [0, 1], color="#93a1a4", linestyle="--", linewidth=1)
        axes.plot(stated, right, linewidth=1)
        axes.scatter(stated, right, 12 + 90 * np.array(sizes) / max(sizes), color=_COLOURS[0], clip_on=False)
        axes.set(xlabel="Stated probability", ylabel="Share that were right", xlim=(0, 1), ylim=(0, 1.02))

    return _svg(draw)


def confusion(labels: Sequence[object], counts: Sequence[Sequence[int]]) -> str:
    """Rows are true labels. Columns are answers, and then any abstentions."""

    def draw(axes: Axes) -> None:
        table, names = np.array(counts), list(map(_short, labels))
        shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
        shades = LinearSegmentedColormap.from_list("", ["#f7f9f9", _COLOURS[0]])
        axes.grid(False)
        axes.pcolormesh(shares, cmap=shades, vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
        size = min(9, 150 / len(names))
        for row, column in np.argwhere(table):
            colour = "white" if shares[row, column] > 0.55 else "#1b2528"
            cell = str(table[row, column])
            axes.text(column + 0.5, row + 0.5, cell, ha="center", va="center", color=colour, size=size)
        crowded = sum(map(len, names)) > 40
        answers = [*names, "no answer"][: table.shape[1]]
        axes.set_xticks(np.arange(len(answers)) + 0.5, answers, rotation=90 * crowded, size=size)
        axes.set_yticks(np.arange(len(names)) + 0.5, names, size=size)
        axes.set(xlabel="Answer", ylabel="Label", ylim=(len(names), 0), frame_on=False)
        axes.tick_params(length=0)

    return _svg(draw, 3.4 if len(labels) < 12 else 4.4)


def bars(shares: Mapping[str, float], x: str) -> str:
    def draw(axes: Axes) -> None:
        drawn = axes.barh(range(len(shares)), list(shares.values()), height=0.6)
        axes.bar_label(drawn, fmt="%.2f", padding=4)
        axes.set_yticks(range(len(shares)), list(map(_short, shares)))
        axes.set(xlabel=x, xlim=(0, 1.1), ylim=(len(shares) - 0.4, -0.6))
        axes.grid(False, axis="y")

    return _svg(draw, 0.9 + 0.28 * len(shares))


def training(history: Sequence[Mapping[str, Any]]) -> Section:
    """The loss, and each figure of validation, against the step."""
    if not history:
        return Section("Training", "This method trains no network, so it has no training curves.")
    curves: dict[str, dict[int, float]] = {}
    for record in history:
        for name, value in record.items():
            if name not in ("epoch", "step", "seconds") and isinstance(value, int | float):
                curves.setdefault(name.replace("_", " "), {})[record["step"]] = value
    plots = [Plot(name.capitalize(), lines({name: points}, "Step", name)) for name, points in curves.items()]
    return Section("Training", "The training loss, and the figures on held-out data.", plots=plots)
