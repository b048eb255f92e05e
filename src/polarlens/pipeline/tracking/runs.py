"""Describe runs from the pipeline's files, so that results from `dvc pull` can be logged too."""

import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from polarlens import paths
from polarlens.corpus.labels import SUBTASKS
from polarlens.experiments.results import SAMPLE_WARNING
from polarlens.files import read_json, read_table
from polarlens.params import flatten
from polarlens.pipeline.graph import Stage
from polarlens.pipeline.tracking.lineage import Lineage, shaping_parameters
from polarlens.pipeline.tracking.outbox import new_entry, now
from polarlens.pipeline.tracking.packaging import md5, package_detector
from polarlens.pipeline.tracking.redaction import without_secrets

MODELS = paths.model("", "")
_DETECTORS = paths.model("detector", "")
Fields = dict[str, Any]  # some of those of `outbox.Run`


def model_name(stage: Stage) -> str | None:
    """Name the model that a stage makes or scores, as the report does."""
    if folder := stage.output_in(MODELS):
        is_classifier = folder.parent.name in ("study", "members")
        return folder.name if is_classifier else stage.name.replace("@", "-")
    return stage.scored_model


def opening(stage: Stage) -> Fields:
    """Describe a model's run as far as it is known before the model is made."""
    return {
        "name": model_name(stage),
        "started": now(),
        "tags": _provenance() | {"mlflow.source.name": stage.name},
        "parameters": _as_text(shaping_parameters(stage)),
    }


def closing(stage: Stage) -> Fields:
    """Describe what the stage has made: a model's folder, or an ensemble's probabilities."""
    folder, record = stage.output_in(MODELS), {}
    if folder is None:
        language = stage.name.partition("@")[2]
        made = [paths.system_predictions(language, "ajt"), paths.ensemble_weights(language)]
        record = {"weights": read_json(made[1])}
    else:
        made = [folder]
        if folder.parent == _DETECTORS:
            record = {"plan": read_json(paths.detector_plan(folder.name))}
        elif (folder / paths.TRAINING_RECORD).exists():
            record = read_json(folder / paths.TRAINING_RECORD)
            record["training_posts"] = sum(record["training_posts"].values())
    result = digest(model_name(stage), made)
    return {"status": "FINISHED", "result": result, "parameters": _as_text(record)}


def enqueue_model(lineage: Lineage, name: str, details: dict[str, Any] | None = None) -> str:
    """Put a finished model's run in the outbox, with any scores, and return its result's digest."""
    stages = [stage for stage in lineage.stages.values() if model_name(stage) == name]
    stage = next((each for each in stages if each.output_in(MODELS)), stages[0])
    folder, first, last = stage.output_in(MODELS), opening(stage), closing(stage)
    tags = dict(details or {})
    scores = flatten(tags.pop("scores", {}))
    if "models" in tags:
        tags["models"] = ", ".join(tags["models"])
    if any(each.scored_model for each in stages):
        scores |= _test_scores(name)
    run = first | last
    run |= {
        "tags": first["tags"] | _as_text(tags),
        "parameters": first["parameters"] | last["parameters"],
        "scores": scores,
        "points": _stored_curves(folder) if folder else [],
    }
    with new_entry() as entry:
        if folder and folder.parent == _DETECTORS:
            package_detector(folder, entry.artifacts / "model", lineage.cache)
            run["register_as"] = f"polarlens-{name}"
        entry.add(**run)
    return str(last["result"])


def enqueue_results(lineage: Lineage, parameters: dict[str, Any], stale: set[str]) -> list[str]:
    """Put all models' runs and their parent in the outbox, and name those left out as stale."""
    names = {stage.name: name for stage in lineage.stages.values() if (name := model_name(stage))}
    left_out = sorted({name for stage, name in names.items() if stage in stale})
    summaries = {str(paths.DETAILS), str(paths.report("html"))}
    is_whole = not any(summaries & set(lineage.stages[stage].outputs) for stage in stale)
    details = read_json(paths.DETAILS)["models"] if is_whole else {}
    current = [name for name in dict.fromkeys(names.values()) if name not in left_out]
    children = [enqueue_model(lineage, name, details.get(name)) for name in current]
    if not is_whole:
        return [*left_out, "the run of all systems"]
    _enqueue_parent(parameters, children)
    return left_out


def _enqueue_parent(parameters: dict[str, Any], children: list[str]) -> None:
    scores, tags = read_json(paths.SCORES), _provenance()
    scores.pop("warning", None)
    name = tags.get("dvc.experiment", tags["profile"])
    with new_entry() as entry:
        entry.artifacts.mkdir()
        for report in map(paths.report, ("html", "md", "tex")):
            shutil.copyfile(report, entry.artifacts / report.name)
        entry.add(
            name=name,
            started=now(),
            status="FINISHED",
            # The same results under the same name are one run, from whichever commit.
            result=digest([name, parameters, scores, sorted(children)]),
            tags=tags | {"mlflow.source.name": "dvc.yaml"},
            parameters=_as_text(parameters),
            scores=flatten(scores),
            children=children,
        )


def digest(facts: object, sources: Iterable[Path] = ()) -> str:
    """Hash some facts, and the content of some files and folders."""
    files = (file for source in sources for file in (source, *sorted(source.rglob("*"))))
    hashes = [md5(file) for file in files if not file.is_dir()]
    return hashlib.sha256(json.dumps([facts, hashes], sort_keys=True).encode()).hexdigest()[:16]


def _test_scores(name: str) -> dict[str, float]:
    """Read the scores that a model's own stage wrote, under the names that the details use."""
    scores: dict[str, float] = {}
    own_subtask = next((subtask for subtask in SUBTASKS if name.endswith(subtask)), "subtask1")
    for key, figures in read_json(paths.test_score(name)).items():
        part = key.removeprefix(name).removeprefix("-") or own_subtask
        if part in SUBTASKS:
            figures["macro.f1"] = figures.pop("f1")
        scores |= flatten(figures, f"test.{part}." if part in SUBTASKS else f"outside.{part}.")
    return scores


def _stored_curves(folder: Path) -> list[tuple[str, float, int, int]]:
    if not (path := folder / paths.TRAINING_CURVE).exists():
        return []
    table = read_table(path).drop(columns="epoch", errors="ignore")
    points = table.melt("step").dropna().itertuples(index=False)
    return [(curve, value, now(), int(step)) for step, curve, value in points]


def _as_text(tree: dict[str, Any]) -> dict[str, str]:
    return {key: without_secrets(str(value)) for key, value in flatten(tree).items()}


def _provenance() -> dict[str, str]:
    """Return tags that name the profile, the git commit and any DVC experiment."""
    head = subprocess.run(["git", "rev-parse", "--verify", "HEAD"], capture_output=True, text=True)
    parameters = read_json(paths.RESOLVED_PARAMS)
    tags = {
        "profile": parameters["profile"],
        "warning": parameters["corpus"]["source"] == "sample" and SAMPLE_WARNING,
        "mlflow.source.git.commit": os.environ.get("DVC_EXP_BASELINE_REV") or head.stdout.strip(),
        "dvc.experiment": os.environ.get("DVC_EXP_NAME"),
    }
    return {key: value for key, value in tags.items() if value}
