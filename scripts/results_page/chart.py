"""Each task's leaderboard, from its median to its best, and our detectors on it."""

from matplotlib.figure import Figure

from polarlens.experiments.charts import BLUE, GREY, ORANGE
from polarlens.experiments.standings import leaderboard
from results_page.runs import Run


def leaderboard_chart(here: Run, base: Run) -> Figure:
    keys = [key for key in here.scores if key[0] == "detector" and leaderboard(*key[1:])]
    figure = Figure((7, 0.4 * len(keys) + 1), layout="constrained")
    axes = figure.add_subplot(xlabel="macro-F1 on the official test set")
    tasks, boards = [" ".join(key[1:]) for key in keys], [leaderboard(*key[1:]) for key in keys]
    medians, bests = ([board[mark] for board in boards] for mark in ("Median", "Best"))
    span = "leaderboard, median to best"
    axes.hlines(tasks, medians, bests, color=GREY, alpha=0.3, linewidth=8, label=span)
    for run, marker, color in (base, "s", ORANGE), (here, "o", BLUE):
        if all(key in run.scores for key in keys):
            scores = [run.scores[key]["test"] for key in keys]
            axes.plot(scores, tasks, marker, color=color, label=f"detector, {run.profile}")
    axes.set_ylim(len(keys) - 0.5, -0.5)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
