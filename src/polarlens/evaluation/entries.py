"""Every model, ensemble and detector of a finished run, read back from the pipeline's files."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from polarlens.augmentation.settings import RELEASE
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.parts import HELD_OUT, read_parts
from polarlens.corpus.settings import PAPERS_LANGUAGES
from polarlens.evaluation.decisions import decide
from polarlens.evaluation.join import CUT
from polarlens.evaluation.study import STUDY
from polarlens.files import read_json, read_table

SAMPLE_WARNING = "These scores mean nothing: they come from a tiny, model-written sample."


@dataclass(frozen=True)
class Entry:
    name: str
    system: str  # plain, masked, augmented, ajt, detector, or member for a part of ajt
    language: str
    models: list[str]
    predictions: str
    thresholds: dict[str, float]
    # The released Hausa posts were generated from the whole train file, validation included.
    validation_is_optimistic: bool = False

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        path = f"data/predictions/{self.language}/{self.predictions}.csv"
        return read_table(path).set_index("id")

    @cached_property
    def decisions(self) -> pd.DataFrame:
        return decide(self.probabilities, self.thresholds)

    @cached_property
    def parts(self) -> dict[str, pd.DataFrame]:
        """The labelled posts that it did not train on, by id."""
        parts = {p: read_part(self.language, p) for p in HELD_OUT}
        if self.name not in STUDY:
            parts["validation"] = pd.concat([parts["validation"], parts.pop("internal_test")])
        gold = read_table(f"data/gold/{self.language}.csv").set_index("id")
        official = gold.join(read_part(self.language, "official_texts"))
        return parts | {str(part): posts for part, posts in official.groupby("part")}


def read_part(language: str, part: str) -> pd.DataFrame:
    return read_parts(language, part).set_index("id")


def read_entries(languages: list[str]) -> dict[str, Entry]:
    entries = [*study_entries(), *ensemble_entries(), *map(detector_entry, languages)]
    return {entry.name: entry for entry in entries}


def study_entries() -> Iterator[Entry]:
    thresholds = read_json("metrics/thresholds.json")
    for name, (variant, _) in STUDY.items():
        model = read_json(f"metrics/models/{name}.json")["recipe"]["model"]
        yield Entry(name, variant, "eng", [model], f"study/{name}", thresholds[name])


def ensemble_entries() -> list[Entry]:
    return [entry for language in PAPERS_LANGUAGES for entry in _ensemble(language)]


def _ensemble(language: str) -> list[Entry]:
    cut, members = {POLARIZATION: CUT}, []
    for name in read_json(f"metrics/weights/{language}.json"):
        record = read_json(f"metrics/models/{name}.json")
        models, optimistic = [record["recipe"]["model"]], RELEASE in record["training_posts"]
        members.append(Entry(name, "member", language, models, f"members/{name}", cut, optimistic))
    models = sorted({model for member in members for model in member.models})
    optimistic = any(member.validation_is_optimistic for member in members)
    return [*members, Entry(f"ajt-{language}", "ajt", language, models, "ajt", cut, optimistic)]


def detector_entry(language: str) -> Entry:
    record = read_json(f"metrics/detectors/{language}.json")
    models, thresholds = [*record["models"], "n-grams"], record["thresholds"]
    return Entry(f"detector-{language}", "detector", language, models, "detector", thresholds)
