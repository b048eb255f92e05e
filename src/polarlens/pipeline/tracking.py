"""Log a finished pipeline run to MLflow, once: a parent run, and a child for every model."""

import hashlib
import json
import os
import re
import subprocess
import time
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException

from polarlens import paths
from polarlens.errors import PolarlensError
from polarlens.files import read_json, read_table, write_json
from polarlens.params import flatten

EXPERIMENT = "polarlens"
FAMILY = "polarlens.family"  # a tag that a parent shares with its children


class Run(TypedDict):
    name: str
    tags: dict[str, str]
    parameters: dict[str, str]
    metrics: list[tuple[str, float, int]]  # key, value and step


def finished_runs(parameters: dict[str, Any]) -> list[Run]:
    """Build the runs, parent first, from the result files, so that pulled results work too."""
    details, headline = read_json(paths.DETAILS), read_json(paths.SCORES)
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
        return {"weights": read_json(paths.ensemble_weights(language))}, None
    if system == "detector":
        plan = read_json(paths.detector_plan(language))
        return plan, read_table(paths.detector_curve(language))
    record = read_json(paths.model_record(name))
    record["training_posts"] = sum(record["training_posts"].values())
    return record, read_table(paths.model_curve(name))


def _provenance() -> dict[str, str]:
    """Return tags that name the git commit and the DVC experiment, where there is one."""
    head = subprocess.run(["git", "rev-parse", "--verify", "HEAD"], capture_output=True, text=True)
    tags = {
        "mlflow.source.git.commit": os.environ.get("DVC_EXP_BASELINE_REV") or head.stdout.strip(),
        "dvc.experiment": os.environ.get("DVC_EXP_NAME"),
    }
    return {key: value for key, value in tags.items() if value}


def enqueue(runs: list[Run]) -> None:
    """Save the runs to a folder, where they wait for as long as MLflow's server is down."""
    # The same results under the same name are one family, whichever commit they are logged from.
    contents = [(run["name"], run["parameters"], run["metrics"]) for run in runs]
    family = hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:16]
    write_json(runs, _home() / "waiting" / f"{family}.json")


def log_waiting() -> int:
    """Log the waiting runs, and return how many were new to MLflow."""
    # MLflow's own defaults would retry for minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
    logged = 0
    # Queued experiments can end at the same moment.
    with FileLock(_home() / "lock"):
        try:
            store = _Store()
            for path in sorted(_home().glob("waiting/*.json"), key=os.path.getmtime):
                logged += store.log_family(path.stem, read_json(path))
                path.unlink()
        except MlflowException as error:
            cause = re.sub(r"//[^/\s]*@", "//", str(error))[:300]  # without a URI's password
            raise PolarlensError(
                f"MLflow did not take the runs: {cause}\n"
                "They wait in mlflow/waiting; `make track` or the next run logs them."
            ) from None
    return logged


class _Store:
    def __init__(self) -> None:
        uri, artifacts = os.environ.get("MLFLOW_TRACKING_URI"), None
        if not uri:
            uri, artifacts = (
                f"sqlite:///{_home() / 'mlflow.db'}",
                (_home() / "artifacts").as_uri(),
            )
        self._client = MlflowClient(uri)
        found = self._client.get_experiment_by_name(EXPERIMENT)
        self._experiment = (
            found.experiment_id if found else self._client.create_experiment(EXPERIMENT, artifacts)
        )

    def log_family(self, family: str, runs: list[Run]) -> int:
        found = self._client.search_runs([self._experiment], f"tags.`{FAMILY}` = '{family}'")
        if [run.info.status for run in found] == ["FINISHED"] * len(runs):
            return 0
        for unfinished in found:
            self._client.delete_run(unfinished.info.run_id)
        parent = self._log(runs[0], {FAMILY: family})
        for child in runs[1:]:
            self._log(child, {FAMILY: family, "mlflow.parentRunId": parent})
        return len(runs)

    def _log(self, run: Run, tags: dict[str, str]) -> str:
        created = self._client.create_run(
            self._experiment, tags=run["tags"] | tags, run_name=run["name"]
        )
        now, run_id = int(time.time() * 1000), str(created.info.run_id)
        metrics = [Metric(key, value, now, step) for key, value, step in run["metrics"]]
        self._client.log_batch(run_id, metrics, [Param(*p) for p in run["parameters"].items()])
        self._client.set_terminated(run_id)
        return run_id


def _home() -> Path:
    return paths.checkout() / paths.MLFLOW
