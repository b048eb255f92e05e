"""Weigh the components' log-odds into calibrated ones, and turn those into probabilities."""

from dataclasses import dataclass

import pandas as pd
from scipy.special import expit

from polarlens.corpus.labels import POLARIZATION, gated
from polarlens.detector.windows import Floats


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
