"""The pipeline's steps from split posts to a detector, in one process and without DVC."""

import tempfile
from pathlib import Path
from typing import Self

import pandas as pd
from ruamel.yaml import YAML

from polarlens.classifier.folder import save_classifier
from polarlens.corpus.settings import Split
from polarlens.detector.assemble import STUDENT, Assembled, assemble
from polarlens.detector.encoder import train_encoder
from polarlens.detector.gathering import gather_posts
from polarlens.detector.settings import Detectors, Plan
from polarlens.detector.student import distil
from polarlens.inference.encoder import Encoder
from polarlens.lexicon.settings import Lexicon, Mask
from polarlens.params import Settings


class Defaults(Settings):
    split: Split
    lexicon: Lexicon
    mask: Mask
    detector: Detectors

    @classmethod
    def load(cls) -> Self:
        return cls.model_validate(YAML(typ="safe").load(Path(__file__).with_name("defaults.yaml")))


def with_encoder(plan: Plan, model: str | None, learning_rate: float | None) -> Plan:
    """`model` takes the place of all encoders, with the settings of the first."""
    encoders = plan.encoders
    if model:
        name, first = next(iter(encoders.items()))
        encoders = {name: first.model_copy(update={"model": model})}
    if learning_rate:
        rate = {"learning_rate": learning_rate}
        encoders = {name: tuning.model_copy(update=rate) for name, tuning in encoders.items()}
    return plan.model_copy(update={"encoders": encoders})


def build(
    corpus: str,
    train: pd.DataFrame,
    held_out: pd.DataFrame,
    labels: list[str],
    plan: Plan,
    settings: Defaults,
    folder: Path,
) -> tuple[Assembled, pd.DataFrame]:
    """Writes the detector to `folder`, and returns it with its training posts."""
    remedies = (settings.detector.contrasts, settings.lexicon, settings.mask)
    posts = gather_posts({corpus: train}, labels, plan, *remedies)
    with tempfile.TemporaryDirectory(dir=folder) as trained:
        for name, (tuning, seed) in plan.runs.items():
            save_classifier(train_encoder(posts, labels, tuning, seed)[0], Path(trained, name))
        encoders = {name: Encoder(Path(trained, name)) for name in plan.runs}
        distilled = distil(encoders, posts["text"].tolist(), plan, settings.detector.student)
        save_classifier(distilled, Path(trained, STUDENT))
        student, lowercase = Encoder(Path(trained, STUDENT)), plan.lowercase
        built = assemble(corpus, encoders, student, posts, held_out, lowercase, settings.lexicon)
        built.save(folder)
    return built, posts
