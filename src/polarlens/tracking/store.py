"""Log runs to MLflow, each once. They wait in a folder for as long as its server is down."""

import hashlib
import json
import os
import re
import time
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException

from polarlens.errors import PolarlensError
from polarlens.files import project_root, read_json, write_json
from polarlens.tracking.runs import Run

EXPERIMENT = "polarlens"
FAMILY = "polarlens.family"  # a tag that a parent shares with its children


def home() -> Path:
    """In the checkout itself, where an experiment's temporary copy finds it too."""
    return project_root() / "mlflow"


def enqueue(runs: list[Run]) -> None:
    # The same results under the same name are one family, whichever commit they are logged from.
    contents = [(run["name"], run["parameters"], run["metrics"]) for run in runs]
    family = hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:16]
    write_json(runs, home() / "waiting" / f"{family}.json")


def log_waiting() -> int:
    """The number of runs that were new to MLflow."""
    # MLflow's own defaults would retry for minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "30")
    logged = 0
    # Queued experiments can end at the same moment.
    with FileLock(home() / "lock"):
        try:
            store = _Store()
            for path in sorted(home().glob("waiting/*.json"), key=os.path.getmtime):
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
            uri, artifacts = f"sqlite:///{home() / 'mlflow.db'}", (home() / "artifacts").as_uri()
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
