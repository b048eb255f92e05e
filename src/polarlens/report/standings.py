"""Every system's test score, beside the published ones."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from polarlens.corpus.labels import SUBTASKS
from polarlens.evaluation.entries import Entry
from polarlens.evaluation.scores import subtasks_in
from polarlens.evaluation.statistics import Estimate, estimate_f1
from polarlens.report.charts import interval_chart
from polarlens.report.page import Section, with_interval

# On the official test set: Johnson (2026), Tables 5 to 7, and Phan Duc (2026), Section 5.1.
IN_THE_PAPERS = {
    ("augmented", "eng", "subtask1"): "0.77",
    ("augmented", "eng", "subtask2"): "0.33",
    ("augmented", "eng", "subtask3"): "0.43",
    ("ajt", "eng", "subtask1"): "0.809",
    ("ajt", "hau", "subtask1"): "0.834",
}


def f1_on(part: str, entry: Entry, subtask: str) -> Estimate:
    gold = entry.parts[part][SUBTASKS[subtask]]
    return estimate_f1(gold, entry.decisions.loc[gold.index, gold.columns])


def standings(entries: Iterable[Entry]) -> Section:
    tasks = defaultdict(list)
    for entry in entries:
        for subtask in subtasks_in(entry.decisions):
            tasks[entry.language, subtask].append(entry)
    rows: list[dict[str, object]] = []
    panels: dict[str, dict[str, Estimate]] = defaultdict(dict)
    marks = {}
    for (language, subtask), systems in sorted(tasks.items()):
        task = f"{language} {subtask}"
        marks[task] = leaderboard(language, subtask)
        for entry in systems:
            f1 = panels[task][entry.system] = f1_on("test", entry, subtask)
            row = {"Task": task, "System": entry.system, "Macro-F1": with_interval(f1)}
            paper = {"Its paper": IN_THE_PAPERS.get((entry.system, language, subtask))}
            board = {name: f"{value:.3f}" for name, value in marks[task].items()}
            models = ", ".join(Path(model).name for model in entry.models)
            rows.append({**row, "Models": models, **paper, **board})
    note = (
        "On the official test set, with 95% bootstrap intervals. A paper's figure comes from its "
        "own, often larger, models. Best, median and baseline are the leaderboard's, among teams "
        "with a paper (Polar-SemEval/Leaderboards, commit 997c405)."
    )
    return Section("Scores", note, rows, interval_chart(panels, marks))


def leaderboard(language: str, subtask: str) -> dict[str, float]:
    board = pd.read_csv(Path(__file__).with_name("leaderboard.csv"))
    found = board[(board["language"] == language) & (board["subtask"] == subtask)]
    figures = found[["best", "median", "baseline"]].melt().dropna()
    return dict(zip(figures["variable"].str.title(), figures["value"], strict=True))
