"""Copy a finished pipeline run to MLflow: a parent run, and a child for every model."""

import os
import subprocess
import time
from collections.abc import Mapping
from typing import Any

import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from polarlens.files import project_root
from polarlens.trees import flatten

EXPERIMENT = "polarlens"


class Tracker:
    def __init__(self) -> None:
        uri, artifacts = os.environ.get("MLFLOW_TRACKING_URI"), None
        if not uri:
            # In the checkout itself, where an experiment's temporary copy finds it too.
            store = project_root() / "mlflow"
            store.mkdir(exist_ok=True)
            uri, artifacts = f"sqlite:///{store / 'mlflow.db'}", (store / "artifacts").as_uri()
        self._client = MlflowClient(uri)
        found = self._client.get_experiment_by_name(EXPERIMENT)
        self._experiment = (
            found.experiment_id if found else self._client.create_experiment(EXPERIMENT, artifacts)
        )

    def log_run(
        self,
        name: str,
        tags: Mapping[str, object],
        parameters: Mapping[str, Any],
        scores: Mapping[str, Any],
        curve: pd.DataFrame | None = None,
    ) -> str:
        as_text = {key: str(value) for key, value in tags.items()}
        run = self._client.create_run(self._experiment, tags=as_text, run_name=name).info.run_id
        now = int(time.time() * 1000)
        metrics = [Metric(key, value, now, 0) for key, value in flatten(scores).items()]
        if curve is not None:
            points = curve.melt("step").itertuples(index=False)
            metrics += [Metric(key, value, now, int(step)) for step, key, value in points]
        params = [Param(key, str(value)) for key, value in flatten(parameters).items()]
        self._client.log_batch(run, metrics, params)
        self._client.set_terminated(run)
        return str(run)


def provenance() -> dict[str, str]:
    """Tags that lead back to the git commit and the DVC experiment, where there is one."""
    head = subprocess.run(["git", "rev-parse", "--verify", "HEAD"], capture_output=True, text=True)
    tags = {
        "mlflow.source.git.commit": os.environ.get("DVC_EXP_BASELINE_REV") or head.stdout.strip(),
        "dvc.experiment": os.environ.get("DVC_EXP_NAME"),
    }
    return {key: value for key, value in tags.items() if value}
