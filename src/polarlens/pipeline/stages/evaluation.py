"""The cheap stages that turn stored probabilities into verdicts and scores.

A stage with an output in git cannot be restored from DVC's run cache. So the costly stages have
none, and the stages here copy their records and curves to `metrics`.
"""

from pathlib import Path
from typing import Any

from polarlens import params, paths
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.settings import Corpus
from polarlens.corpus.split import HELD_OUT, read_parts
from polarlens.evaluation.ensemble import Ensemble, Member, soft_vote, validation_weights
from polarlens.evaluation.metrics import brier_score, score_subtasks
from polarlens.evaluation.thresholds import refuse_one_class
from polarlens.experiments.results import (
    SAMPLE_WARNING,
    Result,
    detector_result,
    ensemble_result,
    member_result,
    read_results,
    study_result,
    study_results,
)
from polarlens.files import read_table, write_json, write_table, write_text


def thresholds() -> None:
    """Publish the thresholds that validation gives the study's models."""
    write_json({result.name: result.thresholds for result in study_results()}, paths.THRESHOLDS)


def vote(language: str) -> None:
    """Combine one language's members by weighted soft voting."""
    members = {
        name: read_table(paths.model_predictions(language, "members", name)).set_index("id")[
            POLARIZATION
        ]
        for name, member in params.read("members", dict[str, Member]).items()
        if member.language == language
    }
    weights = params.read(f"ensemble.{language}", Ensemble).weights
    if weights == "validation":
        held_out = read_parts(language, *HELD_OUT).set_index("id")
        weights = validation_weights(members, held_out[POLARIZATION])
    votes = soft_vote(members, weights).round(6)
    write_table(votes.reset_index(), paths.system_predictions(language, "ajt"))
    shares = {name: round(weight / sum(weights.values()), 4) for name, weight in weights.items()}
    write_json(shares, paths.ensemble_weights(language))


def classifier(group: str, name: str, language: str) -> None:
    """Publish the record, curve and test score of one of the study's models, or of a member."""
    folder = paths.model(group, name)
    _copy(folder / paths.TRAINING_RECORD, paths.model_record(name))
    _copy(folder / paths.TRAINING_CURVE, paths.model_curve(name))
    _write_test_score((study_result if group == "study" else member_result)(name, language))


def ensemble(language: str) -> None:
    """Publish the test score of one ensemble."""
    _write_test_score(ensemble_result(language))


def detector(language: str) -> None:
    """Publish the record, curve and test scores of one detector."""
    _copy(
        paths.model("detector", language) / paths.TRAINING_RECORD, paths.detector_record(language)
    )
    _copy(paths.model("encoders", language) / paths.TRAINING_CURVE, paths.detector_curve(language))
    _write_test_score(detector_result(language))
    for folder in paths.PAPERS_FOLDERS:
        Path(folder).mkdir(parents=True, exist_ok=True)


def everything() -> None:
    """Score every model, ensemble and detector on every part that it did not train on."""
    headline: dict[str, Any] = {}
    records = {}
    for name, result in read_results(params.read("languages", list[str])).items():
        scores = {
            p: score_subtasks(gold, result.decisions, name) for p, gold in result.parts.items()
        }
        records[name] = {
            "system": result.system,
            "language": result.language,
            "models": result.models,
            "validation_is_optimistic": result.validation_is_optimistic,
            "scores": scores,
        }
        if result.system != "member":
            f1 = {subtask: score["macro"]["f1"] for subtask, score in scores["test"].items()}
            headline.setdefault(result.system, {}).setdefault(result.language, {}).update(f1)
    sample = params.read("corpus", Corpus).source == "sample"
    warning = {"warning": SAMPLE_WARNING} if sample else {}
    write_json(warning | headline, paths.SCORES)
    write_json(warning | {"profile": params.read("profile", str), "models": records}, paths.DETAILS)


def _copy(source: Path, target: Path) -> None:
    write_text(source.read_text("utf-8"), target)


def _write_test_score(result: Result) -> None:
    refuse_one_class(result.decisions.loc[result.parts["validation"].index], result.name)
    gold, scores = result.parts["test"], {}
    for subtask, score in score_subtasks(gold, result.decisions, result.name).items():
        # `dvc exp show` puts a file's path before any key that another file has too.
        key = f"{result.name}-{subtask}" if result.system == "detector" else result.name
        brier = brier_score(gold, result.probabilities, subtask)
        scores[key] = {"f1": score["macro"]["f1"], "brier": round(brier, 4)}
    scores |= {f"{result.name}-{corpus}": figures for corpus, figures in result.outside.items()}
    write_json(scores, paths.test_score(result.name))
