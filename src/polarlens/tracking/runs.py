"""A finished pipeline run as MLflow is to hold it: a parent run, and a child for every model."""

import os
import subprocess
from typing import Any, TypedDict

import pandas as pd

from polarlens.files import read_json, read_table
from polarlens.trees import flatten


class Run(TypedDict):
    name: str
    tags: dict[str, str]
    parameters: dict[str, str]
    metrics: list[tuple[str, float, int]]  # key, value and step


def finished_runs(parameters: dict[str, Any]) -> list[Run]:
    """The parent first. Read from the pipeline's results, so pulled ones serve as well."""
    details, headline = read_json("metrics/details.json"), read_json("metrics/scores.json")
    tags = _provenance() | {"profile": details["profile"]}
    if warning := headline.pop("warning", None):
        tags["warning"] = warning
    runs = [_run(tags.get("dvc.experiment", details["profile"]), tags, parameters, headline)]
    for name, record in details["models"].items():
        scores = record.pop("scores")
        settings, curve = _training(name, record["system"], record["language"])
        runs.append(_run(name, tags | record, settings, scores, curve))
    return runs


def _run(
    name: str,
    tags: dict[str, Any],
    parameters: dict[str, Any],
    scores: dict[str, Any],
    curve: pd.DataFrame | None = None,
) -> Run:
    metrics = [(key, value, 0) for key, value in flatten(scores).items()]
    if curve is not None:
        points = curve.melt("step").dropna().itertuples(index=False)
        metrics += [(key, value, int(step)) for step, key, value in points]
    return Run(name=name, tags=_as_text(tags), parameters=_as_text(parameters), metrics=metrics)


def _as_text(tree: dict[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in flatten(tree).items()}


def _training(name: str, system: str, language: str) -> tuple[dict[str, Any], pd.DataFrame | None]:
    if system == "ajt":
        return {"weights": read_json(f"metrics/weights/{language}.json")}, None
    if system == "detector":
        plan = read_json(f"data/detector/{language}/plan.json")
        return plan, read_table(f"metrics/detectors/{language}-loss.csv")
    record = read_json(f"metrics/models/{name}.json")
    record["training_posts"] = sum(record["training_posts"].values())
    return record, read_table(f"metrics/curves/{name}.csv")


def _provenance() -> dict[str, str]:
    """Tags that lead back to the git commit and the DVC experiment, where there is one."""
    head = subprocess.run(["git", "rev-parse", "--verify", "HEAD"], capture_output=True, text=True)
    tags = {
        "mlflow.source.git.commit": os.environ.get("DVC_EXP_BASELINE_REV") or head.stdout.strip(),
        "dvc.experiment": os.environ.get("DVC_EXP_NAME"),
    }
    return {key: value for key, value in tags.items() if value}
