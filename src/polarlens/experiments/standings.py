"""Every system's test score beside the published ones, and paired tests between systems."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd

from polarlens.corpus.catalogue import CATALOGUE
from polarlens.corpus.labels import SUBTASKS
from polarlens.corpus.outside import SAMPLE_POSTS
from polarlens.evaluation.metrics import subtasks_in
from polarlens.evaluation.outside import described
from polarlens.evaluation.statistics import Estimate, estimate_f1, holm, verdict
from polarlens.experiments.charts import interval_chart
from polarlens.experiments.page import Section
from polarlens.experiments.results import Result
from polarlens.experiments.settings import OTHER_SYSTEMS

# On the official test set: Johnson (2026), Tables 5 to 7, and Phan Duc (2026), Section 5.1.
IN_THE_PAPERS = {
    ("augmented", "eng", "subtask1"): "0.77",
    ("augmented", "eng", "subtask2"): "0.33",
    ("augmented", "eng", "subtask3"): "0.43",
    ("ajt", "eng", "subtask1"): "0.809",
    ("ajt", "hau", "subtask1"): "0.834",
}

Pair = tuple[str, str, str, str]  # subtask, result, rival, and what the rival stands for


def f1_on(part: str, result: Result, subtask: str) -> Estimate:
    gold = result.parts[part][SUBTASKS[subtask]]
    return estimate_f1(gold, result.decisions.loc[gold.index, gold.columns])


def standings(results: Iterable[Result]) -> Section:
    tasks = defaultdict(list)
    for result in results:
        for subtask in subtasks_in(result.decisions):
            tasks[result.language, subtask].append(result)
    rows: list[dict[str, object]] = []
    panels: dict[str, dict[str, Estimate]] = defaultdict(dict)
    marks = {}
    for (language, subtask), systems in sorted(tasks.items()):
        task = f"{language} {subtask}"
        marks[task] = leaderboard(language, subtask)
        for result in systems:
            f1 = panels[task][result.system] = f1_on("test", result, subtask)
            row = {"Task": task, "System": result.system, "Macro-F1": f"{f1:.3f}"}
            paper = {"Its paper": IN_THE_PAPERS.get((result.system, language, subtask))}
            board = {name: f"{value:.3f}" for name, value in marks[task].items()}
            models = ", ".join(Path(model).name for model in result.models)
            rows.append({**row, "Models": models, **paper, **board})
    note = (
        "On the official test set, with 95% bootstrap intervals. A paper's figure comes from its "
        "own, often larger, models. Best, median and baseline are the leaderboard's, among teams "
        "with a paper (Polar-SemEval/Leaderboards, commit 997c405)."
    )
    return Section("Scores", note, rows, interval_chart(panels, marks))


def real_posts(results: Iterable[Result]) -> Section:
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for result in results:
        for meaning, value in described(result.outside).items():
            first: dict[str, object] = {"Language": result.language, "Measure": meaning}
            rows.setdefault((result.language, meaning), first)[result.system] = value
    credits = "; ".join(f"{source.title} ({source.credit})" for source in CATALOGUE.values())
    note = (
        f"On up to {SAMPLE_POSTS} posts from each corpus's test part, with its classes equally "
        "common, so a share is good to about 3 points and an F1 to 0.03. The labels are their "
        "annotators', and are not for polarization. The probes are model-written, 80 to 100 of "
        "each kind, in the manner of the detector's contrasts, which favours it. The detector also "
        f"trains on other posts of all corpora but MUPID and MasakhaNEWS. Sources: {credits}."
    )
    return Section("Outside POLAR", note, list(rows.values()))


def leaderboard(language: str, subtask: str) -> dict[str, float]:
    board = pd.read_csv(Path(__file__).with_name("leaderboard.csv"))
    found = board[(board["language"] == language) & (board["subtask"] == subtask)]
    figures = found[["best", "median", "baseline"]].melt().dropna()
    return dict(zip(figures["variable"].str.title(), figures["value"], strict=True))


def comparisons(results: Mapping[str, Result]) -> Section:
    pairs = list(_pairs(results))
    differences = [
        f1_on("test", results[name], subtask).minus(f1_on("test", results[rival], subtask))
        for subtask, name, rival, _ in pairs
    ]
    rows = [
        {
            "Task": f"{results[name].language} {subtask}",
            "System": results[name].system,
            "Against": f"{role} ({rival})" if role else results[rival].system,
            **test,
        }
        for (subtask, name, rival, role), test in zip(pairs, tested(differences), strict=True)
    ]
    note = (
        f"Differences in test macro-F1, by a paired bootstrap over posts, with Holm's correction "
        f"for all {len(rows)} tests. Each model was trained with one seed, so this leaves out the "
        "spread between seeds; `make ablate` measures that. Validation picks the best member."
    )
    return Section("What helps", note, rows)


def tested(differences: list[Estimate], style: str = "+.3f") -> list[dict[str, object]]:
    """Return table cells for a family of paired tests, with Holm's correction."""
    return [
        {
            "Difference": format(estimate, style),
            "Holm p": f"{p:.3f}",
            "Verdict": verdict(estimate, p),
        }
        for estimate, p in zip(differences, holm([each.p for each in differences]), strict=True)
    ]


def _pairs(results: Mapping[str, Result]) -> Iterator[Pair]:
    for subtask in SUBTASKS:
        if plain := results.get(f"plain-{subtask}"):
            methods = [n for n, e in results.items() if e.system not in ("plain", *OTHER_SYSTEMS)]
            names = [name for name in methods if name.endswith(subtask)]
            for name in (*names, f"detector-{plain.language}"):
                yield subtask, name, plain.name, ""
    plain = results.get("plain-subtask1")
    for language in (result.language for result in results.values() if result.system == "ajt"):
        ensemble = f"ajt-{language}"
        members = [n for n, e in results.items() if (e.system, e.language) == ("member", language)]
        best = max(members, key=lambda name: f1_on("validation", results[name], "subtask1").value)
        yield "subtask1", ensemble, best, "its best member"
        if unaugmented := [name for name in members if results[name].origins == {"real"}]:
            yield "subtask1", ensemble, unaugmented[0], "its unaugmented member"
        elif plain and plain.language == language:
            yield "subtask1", ensemble, plain.name, "an unaugmented model"
        yield "subtask1", f"detector-{language}", ensemble, ""
