"""Bring a run in MLflow up to date with its journal. Doing so twice changes nothing."""

import json
import os
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag

from polarlens.pipeline.tracking.outbox import Run, home
from polarlens.pipeline.tracking.packaging import link_or_copy

EXPERIMENT = "polarlens"
INPUTS, RESULT, ATTEMPTS = "polarlens.inputs", "polarlens.result", "polarlens.attempts"
PARENT = "mlflow.parentRunId"
Logged = Any  # MLflow's own `Run`


class Store:
    def __init__(self) -> None:
        uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{home() / 'mlflow.db'}"
        self._client = MlflowClient(uri)
        if found := self._client.get_experiment_by_name(EXPERIMENT):
            self._experiment = found.experiment_id
        else:
            # A server knows where its artifacts go. For a database, MLflow would pick ./mlruns.
            is_server = uri.startswith(("http", "databricks"))
            artifacts = None if is_server else (home() / "artifacts").as_uri()
            self._experiment = self._client.create_experiment(EXPERIMENT, artifacts)

    def log(self, run: Run, artifacts: Path) -> bool:
        """Log what MLflow lacks of a run, and tell whether it lacked all of it."""
        same_result = self._find(RESULT, run.result)
        if run.inputs:
            return self._log_training(run, same_result)
        logged = same_result[0] if same_result else self._create(run, {RESULT: str(run.result)})
        # The curves in a model's folder are coarser than those of its training.
        self._add(logged, run, with_curves=INPUTS not in logged.data.tags)
        if run.register_as:
            self._register(logged, run.register_as, artifacts)
        elif artifacts.exists():
            self._attach(logged, artifacts)
        if run.children:
            self._gather(logged, run.children)
        if logged.info.status != "FINISHED":
            self._client.set_terminated(logged.info.run_id, end_time=logged.info.start_time)
        return not same_result

    def _log_training(self, run: Run, same_result: list[Logged]) -> bool:
        """Log a training to its own run, to the broken-off one that it resumes, or to a new one."""
        alike = self._find(INPUTS, run.inputs)
        found = [each for each in alike if str(run.started) in _attempts(each)]
        found += [each for each in alike if each.info.status in ("KILLED", "FAILED")]
        opening = {INPUTS: str(run.inputs), ATTEMPTS: json.dumps({run.started: 0})}
        logged = found[0] if found else self._create(run, opening)
        run_id = logged.info.run_id
        if any(each.info.run_id != run_id for each in same_result):
            self._client.delete_run(run_id)  # it has made a model that MLflow has, bit for bit
            return False
        self._add(logged, run, with_curves=True)
        attempts = _attempts(logged) | {str(run.started): run.updated - run.started}
        self._client.set_tag(run_id, ATTEMPTS, json.dumps(attempts))
        if run.result:
            self._client.set_tag(run_id, RESULT, run.result)
        if run.status != "RUNNING":
            # MLflow shows end minus start as the duration, so the pauses are left out of the end.
            end = logged.info.start_time + sum(attempts.values())
            self._client.set_terminated(run_id, run.status, end)
        elif logged.info.status != "RUNNING":
            self._client.update_run(run_id, "RUNNING")
        return not found

    def _find(self, tag: str, digest: str | None) -> list[Logged]:
        if digest is None:
            return []
        return list(self._client.search_runs([self._experiment], f"tags.`{tag}` = '{digest}'"))

    def _create(self, run: Run, tags: dict[str, str]) -> Logged:
        return self._client.create_run(self._experiment, run.started, run.tags | tags, run.name)

    def _add(self, logged: Logged, run: Run, with_curves: bool) -> None:
        """Add the new points and scores. Parameters and provenance stay as first logged."""
        run_id, known = logged.info.run_id, logged.data
        # The prefix gives the curves a section of their own, above the charts of all the scores.
        points = [Metric(f"curves/{curve}", *rest) for curve, *rest in run.points if with_curves]
        # A resumed training repeats the steps since its checkpoint.
        last = {
            curve: max(point.step for point in self._client.get_metric_history(run_id, curve))
            for curve in {point.key for point in points} & known.metrics.keys()
        }
        metrics = [point for point in points if point.step > last.get(point.key, -1)]
        metrics += [
            Metric(name, value, run.updated, 0)
            for name, value in run.scores.items()
            if known.metrics.get(name) != value
        ]
        parameters = [
            Param(*item) for item in run.parameters.items() if item[0] not in known.params
        ]
        # A model that an experiment only scored again is not that experiment's.
        tags = [
            RunTag(name, value)
            for name, value in run.tags.items()
            if name not in known.tags and name != "dvc.experiment"
        ]
        self._client.log_batch(run_id, metrics, parameters, tags)

    def _gather(self, parent: Logged, results: list[str]) -> None:
        """Adopt the models that have no parent yet, and link to all of them in the description."""
        links: dict[str, list[str]] = {}
        for child in (child for result in results for child in self._find(RESULT, result)):
            run_id = child.info.run_id
            if PARENT not in child.data.tags:
                self._client.set_tag(run_id, PARENT, parent.info.run_id)
            is_own = child.data.tags.get(PARENT) in (None, parent.info.run_id)
            link = f"[{child.info.run_name}](#/experiments/{self._experiment}/runs/{run_id})"
            links.setdefault("New models" if is_own else "Unchanged models", []).append(link)
        lists = [f"**{kind}:** {', '.join(each)}" for kind, each in sorted(links.items())]
        description = "\n\n".join(["The report is under Artifacts.", *lists])
        self._client.set_tag(parent.info.run_id, "mlflow.note.content", description)

    def _attach(self, logged: Logged, artifacts: Path) -> None:
        target = urlparse(logged.info.artifact_uri)
        if target.scheme in ("file", ""):  # MLflow would copy the weights
            folder = url2pathname(target.path)
            shutil.copytree(artifacts, folder, copy_function=link_or_copy, dirs_exist_ok=True)
        else:
            self._client.log_artifacts(logged.info.run_id, str(artifacts))

    def _register(self, logged: Logged, name: str, artifacts: Path) -> None:
        """Make the run's detector a version of the registered model, unless it is one."""
        run_id = logged.info.run_id
        if self._client.search_model_versions(f"run_id = '{run_id}'"):
            return
        self._attach(logged, artifacts)
        if not self._client.search_registered_models(f"name = '{name}'"):
            self._client.create_registered_model(name)
        tags = {key: logged.data.tags.get(key) for key in ("profile", "dvc.experiment")}
        self._client.create_model_version(
            name,
            f"{logged.info.artifact_uri}/model",
            run_id,
            {key: value for key, value in tags.items() if value},
        )


def _attempts(logged: Logged) -> dict[str, int]:
    """Return the duration of each attempt at a training, by its start."""
    return dict(json.loads(logged.data.tags[ATTEMPTS]))
