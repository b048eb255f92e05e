"""Weigh the members' log-odds into calibrated probabilities.

Log-odds are arrays of posts by labels by members.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from polarlens.corpus.labels import POLARIZATION
from polarlens.evaluation.decisions import gated

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Blend:
    weights: Floats  # labels by members
    intercepts: Floats

    def probabilities(self, log_odds: Floats, labels: list[str]) -> pd.DataFrame:
        """That of a gated label is P(polarized) x P(label given polarized)."""
        blended = (log_odds * self.weights).sum(-1) + self.intercepts
        probabilities = pd.DataFrame(expit(blended), columns=labels)
        for label in gated(labels):
            probabilities[label] *= probabilities[POLARIZATION]
        return probabilities
