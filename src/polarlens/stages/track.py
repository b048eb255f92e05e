"""Log the pipeline's parameters, curves and scores to MLflow."""

import os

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
        scores, weights = record.pop("scores"), record.pop("weights", None)
        if weights:
            tracker.log_run(name, tags | record, {"weights": weights}, scores)
        else:
            trained = read_json(f"metrics/models/{name}.json")
            trained["training_posts"] = sum(trained["training_posts"].values())
            curve = read_table(f"metrics/curves/{name}.csv")
            tracker.log_run(name, tags | record, trained, scores, curve)
    print(f"Logged {len(details['models'])} models and ensembles to MLflow.")
