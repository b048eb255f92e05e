"""Score every model and ensemble. It is the first stage to read the official labels."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from polarlens import params
from polarlens.augmentation.settings import RELEASE
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.settings import Corpus
from polarlens.evaluation.join import CUT
from polarlens.evaluation.scores import score_part
from polarlens.evaluation.study import STUDY
from polarlens.files import read_json, read_table, write_json

Record = dict[str, Any]
SAMPLE_WARNING = "These scores mean nothing: they come from a tiny, model-written sample."


def main(*languages: str) -> None:
    records = dict(_study())
    for language in languages:
        records |= _ensemble(language)
    headline: Record = {}
    for record in records.values():
        if "system" in record:
            scores = headline.setdefault(record["system"], {}).setdefault(record["language"], {})
            scores[record["subtask"]] = record["scores"]["test"]["macro"]["f1"]
    sample = params.read("corpus", Corpus).source == "sample"
    warning = {"warning": SAMPLE_WARNING} if sample else {}
    write_json(warning | headline, "metrics/scores.json")
    details = {"profile": params.read("profile", str), "models": records}
    write_json(warning | details, "metrics/details.json")


def _study() -> Iterator[tuple[str, Record]]:
    gold, thresholds = _gold("eng"), read_json("metrics/thresholds.json")
    for name, (variant, subtask) in STUDY.items():
        record = {"system": variant, "language": "eng", "subtask": subtask}
        record["model"] = read_json(f"metrics/models/{name}.json")["recipe"]["model"]
        yield name, record | _scores(f"eng/study/{name}", gold, thresholds[name])


def _ensemble(language: str) -> Iterator[tuple[str, Record]]:
    gold = _gold(language)
    gold["validation"] = pd.concat([gold["validation"], gold.pop("internal_test")])
    task = {"language": language, "subtask": "subtask1"}
    weights = read_json(f"metrics/weights/{language}.json")
    any_mark: Record = {}
    for name in weights:
        trained = read_json(f"metrics/models/{name}.json")
        # The released Hausa posts were generated from the whole train file, validation included.
        mark = {"validation_is_optimistic": True} if RELEASE in trained["training_posts"] else {}
        any_mark |= mark
        record = task | {"model": trained["recipe"]["model"]} | mark
        yield name, record | _scores(f"{language}/members/{name}", gold, {POLARIZATION: CUT})
    record = {"system": "ajt"} | task | {"weights": weights} | any_mark
    yield f"ajt-{language}", record | _scores(f"{language}/ajt", gold, {POLARIZATION: CUT})


def _gold(language: str) -> dict[str, pd.DataFrame]:
    def read(part: str) -> pd.DataFrame:
        return read_table(f"data/split/{language}/{part}.csv").set_index("id")

    official = read_table(f"data/gold/{language}.csv").set_index("id")
    held_out = {part: read(part) for part in ("validation", "internal_test")}
    return held_out | {part: official[official["part"] == part] for part in ("dev", "test")}


def _scores(name: str, gold: dict[str, pd.DataFrame], thresholds: dict[str, float]) -> Record:
    probabilities = read_table(f"data/predictions/{name}.csv").set_index("id")
    scores = {part: score_part(gold[part], probabilities, thresholds, name) for part in gold}
    return {"scores": scores}
