"""The pipeline's steps from split posts to a detector, in one process and without DVC."""

from itertools import product
from pathlib import Path
from typing import Self

import pandas as pd
from ruamel.yaml import YAML

from polarlens.corpus.settings import Split
from polarlens.detector.assemble import assemble
from polarlens.detector.encoder import train_encoder
from polarlens.detector.gathering import gather_posts
from polarlens.detector.model import Detector
from polarlens.detector.settings import Detectors, Plan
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
) -> tuple[Detector, pd.DataFrame, pd.DataFrame]:
    """The detector, its training posts, and its verdicts on the held-out ones."""
    remedies = (settings.detector.contrasts, settings.lexicon, settings.mask)
    posts = gather_posts({corpus: train}, labels, plan, *remedies)
    encoders = {
        f"{name}-{seed}": train_encoder(posts, labels, tuning, seed)[0]
        for (name, tuning), seed in product(plan.encoders.items(), plan.seeds)
    }
    detector, verdicts = assemble(
        corpus, encoders, posts, held_out, plan.lowercase, settings.lexicon
    )
    return detector, posts, verdicts
