"""Whether a probability of 0.7 comes true seven times in ten."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from polarlens.corpus.labels import SUBTASKS
from polarlens.evaluation.entries import Entry
from polarlens.evaluation.scores import subtasks_in
from polarlens.report.charts import reliability_chart
from polarlens.report.page import Section

BINS = 10
MIN_POSTS_TO_DRAW = 10


def calibration(entries: Iterable[Entry]) -> Section:
    rows: dict[str, dict[str, object]] = {}
    panels: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for entry in entries:
        name = f"{entry.language} {entry.system}"
        row = rows.setdefault(name, {"System": name})
        for subtask in subtasks_in(entry.probabilities):
            gold = entry.parts["test"][SUBTASKS[subtask]]
            given = entry.probabilities.loc[gold.index, gold.columns]
            bins = {label: reliability(gold[label], given[label]) for label in gold}
            row[f"{subtask} error"] = f"{sum(map(error, bins.values())) / len(bins):.3f}"
            row[f"{subtask} Brier"] = f"{((given - gold) ** 2).mean(axis=None):.3f}"
            if subtask == "subtask1":
                (curve,) = bins.values()
                panels[entry.language][entry.system] = curve[curve["posts"] >= MIN_POSTS_TO_DRAW]
    note = (
        "On the official test set; lower is better. The error is the mean distance between a "
        f"probability and the true share, in {BINS} bins, averaged over labels. The chart shows "
        f"subtask 1, in bins of at least {MIN_POSTS_TO_DRAW} posts."
    )
    return Section("Calibration", note, list(rows.values()), reliability_chart(panels))


def reliability(gold: pd.Series, probability: pd.Series) -> pd.DataFrame:
    posts = pd.DataFrame({"gold": gold, "probability": probability})
    bins = posts.groupby((probability * BINS).astype(int).clip(upper=BINS - 1))
    return bins.mean().assign(posts=bins.size())


def error(bins: pd.DataFrame) -> float:
    distance = (bins["gold"] - bins["probability"]).abs()
    return float((distance * bins["posts"]).sum() / bins["posts"].sum())
