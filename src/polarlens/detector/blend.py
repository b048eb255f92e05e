"""Weigh the components' log-odds into calibrated ones, and turn those into probabilities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from polarlens.corpus.labels import POLARIZATION, gated
from polarlens.detector.ngrams import Ngrams
from polarlens.detector.windows import Floats
from polarlens.transformer.inference.predictor import Predictor


@dataclass(frozen=True)
class Blend:
    weights: Floats  # labels by components
    intercepts: Floats

    def log_odds(self, components: Floats) -> Floats:
        """Blend an array of posts by labels by components."""
        return (components * self.weights).sum(-1) + self.intercepts


def as_probabilities(log_odds: Floats, labels: list[str]) -> pd.DataFrame:
    """Return each label's probability. A gated one is P(polarized) x P(label | polarized)."""
    probabilities = pd.DataFrame(expit(log_odds), columns=labels)
    for label in gated(labels):
        probabilities[label] *= probabilities[POLARIZATION]
    return probabilities


def component_log_odds(
    encoders: Iterable[Predictor], ngrams: Ngrams, posts: Sequence[str]
) -> Floats:
    """Stack the two components' log-odds: the mean of the encoders', and the n-gram model's."""
    of_encoders = np.mean([encoder.logits(posts) for encoder in encoders], axis=0)
    return np.stack([of_encoders, ngrams.logits(posts)], axis=-1)
