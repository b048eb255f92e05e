"""Read a finished model, ensemble or detector back from the pipeline's files."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from polarlens import params, paths
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.split import HELD_OUT, read_parts
from polarlens.evaluation.metrics import DEFAULT_THRESHOLD, rows_for
from polarlens.evaluation.outside import Scores, outside_scores
from polarlens.evaluation.thresholds import best_threshold, decide
from polarlens.experiments.settings import OTHER_SYSTEMS, Study
from polarlens.files import read_json, read_table
from polarlens.synthetic.settings import RELEASE

SAMPLE_WARNING = "These scores mean nothing: they come from a tiny, model-written sample."


@dataclass(frozen=True)
class Result:
    """One model's results. Each file is read only when it is needed."""

    name: str
    system: str  # a method of the study, such as plain; ajt; detector; or member (one model of ajt)
    language: str
    predictions: Path

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        return read_table(self.predictions).set_index("id")

    @cached_property
    def thresholds(self) -> dict[str, float]:
        """A detector's own thresholds, or the papers': 0.5 for polarization, the rest tuned."""
        if self.system == "detector":
            return dict(read_json(paths.detector_record(self.language))["thresholds"])
        gold = read_part(self.language, "validation")
        given = rows_for(gold.index, self.probabilities, self.name)
        tuned = {label: best_threshold(gold[label], given[label]) for label in given}
        return {POLARIZATION: DEFAULT_THRESHOLD} if POLARIZATION in given else tuned

    @cached_property
    def decisions(self) -> pd.DataFrame:
        return decide(self.probabilities, self.thresholds)

    @cached_property
    def parts(self) -> dict[str, pd.DataFrame]:
        """The labelled posts that it did not train on, or scored out of fold, by part and id."""
        parts = {part: read_part(self.language, part) for part in HELD_OUT}
        if self.system in OTHER_SYSTEMS:
            parts["validation"] = pd.concat([parts["validation"], parts.pop("internal_test")])
        gold = read_table(paths.gold(self.language)).set_index("id")
        official = gold.join(read_part(self.language, "official_texts"))
        return parts | {str(part): posts for part, posts in official.groupby("part")}

    @cached_property
    def outside(self) -> Scores:
        """The scores on the test parts of the corpora besides POLAR, and on the probes."""
        gold = read_table(paths.outside_gold(self.language)).set_index("id")
        return outside_scores(gold, self.probabilities, self.thresholds)

    @property
    def models(self) -> list[str]:
        """The pretrained models that this one started from."""
        if self.system == "detector":
            return [*read_json(paths.detector_record(self.language))["models"], "n-grams"]
        return sorted({record["recipe"]["model"] for record in self._trainings})

    @property
    def origins(self) -> set[str]:
        """The sources of the training posts, for one of the papers' models."""
        return {origin for record in self._trainings for origin in record["training_posts"]}

    @property
    def validation_is_optimistic(self) -> bool:
        """Whether it trained on the released Hausa posts, made partly from validation posts."""
        return self.system != "detector" and RELEASE in self.origins

    @cached_property
    def _trainings(self) -> list[dict[str, Any]]:
        names = _members(self.language) if self.system == "ajt" else [self.name]
        return [read_json(paths.model_record(name)) for name in names]


def study_result(name: str, language: str) -> Result:
    method = name.partition("-")[0]
    return Result(name, method, language, paths.model_predictions(language, "study", name))


def member_result(name: str, language: str) -> Result:
    return Result(name, "member", language, paths.model_predictions(language, "members", name))


def ensemble_result(language: str) -> Result:
    return Result(f"ajt-{language}", "ajt", language, paths.system_predictions(language, "ajt"))


def detector_result(language: str) -> Result:
    predictions = paths.system_predictions(language, "detector")
    return Result(f"detector-{language}", "detector", language, predictions)


def study_results() -> list[Result]:
    study = params.read("study", Study)
    return [study_result(name, study.language) for name in study.models]


def ensembles_with_members() -> list[Result]:
    results = []
    for language in params.read("ajt.languages", list[str]):
        results += [member_result(name, language) for name in _members(language)]
        results.append(ensemble_result(language))
    return results


def read_results(languages: list[str]) -> dict[str, Result]:
    results = [*study_results(), *ensembles_with_members(), *map(detector_result, languages)]
    return {result.name: result for result in results}


def whole_systems(results: Iterable[Result]) -> list[Result]:
    """Leave out the ensembles' members, and order the rest by language."""
    return sorted((r for r in results if r.system != "member"), key=lambda r: r.language)


def read_part(language: str, part: str) -> pd.DataFrame:
    return read_parts(language, part).set_index("id")


def _members(language: str) -> list[str]:
    return list(read_json(paths.ensemble_weights(language)))
