"""Charts as inline SVG, the same byte for byte for the same figures."""

import io
import textwrap
from collections.abc import Mapping
from math import ceil
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from polarlens.evaluation.statistics import Estimate

BLUE, ORANGE, GREY = "#1b5fa8", "#d9730d", "#6b7280"
_STYLE: Any = {
    "svg.hashsalt": "polarlens",
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_MARKS = {"Best": (ORANGE, "-"), "Median": (GREY, "--"), "Baseline": (GREY, ":")}

matplotlib.rcParams.update(_STYLE)


def interval_chart(
    panels: Mapping[str, Mapping[str, Estimate]], marks: Mapping[str, Mapping[str, float]]
) -> str:
    """Draw a panel per task, with an interval per system and the leaderboard's marks as lines."""
    rows = ceil(len(panels) / 3)
    figure = Figure((11, 1.8 * rows + 0.4), layout="constrained")
    legend = {}
    for number, (task, estimates) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, 3, number, title=task)
        for row, estimate in enumerate(estimates.values()):
            axes.hlines(row, *estimate.interval, color=BLUE)
            axes.plot(estimate.value, row, "o", color=BLUE)
        for name, value in marks[task].items():
            colour, line = _MARKS[name]
            legend[f"Leaderboard: {name.lower()}"] = axes.axvline(value, color=colour, ls=line)
        axes.set_yticks(range(len(estimates)), list(estimates))
        axes.set_ylim(len(estimates) - 0.5, -0.5)
    figure.legend(
        legend.values(), legend.keys(), loc="outside lower center", ncols=3, frameon=False
    )
    return _svg(figure)


def difference_chart(
    panels: Mapping[str, Mapping[str, Estimate]], title: str, varied: str, caption: str
) -> str:
    """Draw a panel per score, with each arm's difference and its interval about a line at 0."""
    columns = min(len(panels), 4)
    rows, width = ceil(len(panels) / columns), max(2.7 * columns, 7)
    figure = Figure((width, 2.1 * rows + 1.1), layout="constrained")
    with matplotlib.rc_context({"text.parse_math": False}):  # a value may hold dollar signs
        for number, (score, estimates) in enumerate(panels.items(), start=1):
            axes = figure.add_subplot(rows, columns, number, title=score, xlabel=varied)
            axes.axhline(0, color=GREY, ls=":")
            for place, estimate in enumerate(estimates.values()):
                axes.vlines(place, *estimate.interval, color=BLUE)
                axes.plot(place, estimate.value, "o", color=BLUE)
            names = [name if len(name) <= 24 else f"...{name[-21:]}" for name in estimates]
            slant: Any = {"rotation": 30, "ha": "right"} if len("  ".join(names)) > 30 else {}
            axes.set_xticks(range(len(names)), names, **slant)
            axes.set_xlim(-0.5, len(names) - 0.5)
        figure.suptitle(title)
        figure.supxlabel(textwrap.fill(caption, int(15 * width)), color=GREY, fontsize=8)
        return _svg(figure)


def gap_chart(rates: Mapping[str, tuple[float, float]]) -> str:
    """Draw each system's false-positive rates with and without a lexicon term."""
    figure = Figure((7, 0.3 * len(rates) + 1), layout="constrained")
    axes = figure.add_subplot(xlabel="non-polarized test posts flagged")
    names, (with_term, without) = list(rates), zip(*rates.values(), strict=True)
    axes.hlines(names, without, with_term, color=GREY)
    axes.plot(without, names, "o", color=BLUE, label="without a term")
    axes.plot(with_term, names, "s", color=ORANGE, label="with a lexicon term")
    axes.set(xlim=(0, None), ylim=(len(rates) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:.0%}")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return _svg(figure)


def reliability_chart(panels: Mapping[str, Mapping[str, pd.DataFrame]]) -> str:
    """Draw a panel per language, with each system's reliability curve."""
    rows = ceil(len(panels) / 3)
    figure = Figure((11, 3.3 * rows), layout="constrained")
    for number, (language, systems) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, 3, number, title=language)
        axes.set(xlabel="probability given", ylabel="share polarized")
        axes.plot([0, 1], [0, 1], ":", color=GREY)
        for colour, (system, bins) in enumerate(reversed(list(systems.items()))):
            axes.plot(bins["probability"], bins["gold"], f"C{colour}o-", ms=3, label=system)
        axes.legend(frameon=False)
    return _svg(figure)


def time_chart(lines: Mapping[str, pd.DataFrame]) -> str:
    """Draw up to two tables of a share and its interval by date. A row of NaN leaves a gap."""
    figure = Figure((11, 3.3), layout="constrained")
    axes = figure.add_subplot()
    for colour, (name, table) in zip([BLUE, ORANGE], lines.items(), strict=False):
        share, low, high = table.to_numpy(float).T
        axes.vlines(table.index, low, high, color=colour, alpha=0.35)
        axes.plot(table.index, share, "o-", ms=3, color=colour, label=name)
    axes.set_ylim(0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return _svg(figure)


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return "<svg" + text.getvalue().partition("<svg")[2]
