"""Log the pipeline's parameters, curves and scores to MLflow."""

import os
from typing import Any

import pandas as pd

from polarlens import params
from polarlens.files import read_json, read_table
from polarlens.tracking import Tracker, provenance


def main() -> None:
    details, headline = read_json("metrics/details.json"), read_json("metrics/scores.json")
    tags = provenance() | {"profile": details["profile"]}
    if warning := headline.pop("warning", None):
        tags["warning"] = warning
    tracker = Tracker()
    name = os.environ.get("DVC_EXP_NAME") or details["profile"]
    tags["mlflow.parentRunId"] = tracker.log_run(name, tags, params.resolved(), headline)
    for name, record in details["models"].items():
        scores = record.pop("scores")
        parameters, curve = _training(name, record["system"], record["language"])
        tracker.log_run(name, tags | record, parameters, scores, curve)
    print(f"Logged {len(details['models'])} models and ensembles to MLflow.")


def _training(name: str, system: str, language: str) -> tuple[dict[str, Any], pd.DataFrame | None]:
    if system == "ajt":
        return {"weights": read_json(f"metrics/weights/{language}.json")}, None
    if system == "detector":
        plan = read_json(f"data/detector/{language}/plan.json")
        return plan, read_table(f"metrics/detectors/{language}-loss.csv")
    record = read_json(f"metrics/models/{name}.json")
    record["training_posts"] = sum(record["training_posts"].values())
    return record, read_table(f"metrics/curves/{name}.csv")
