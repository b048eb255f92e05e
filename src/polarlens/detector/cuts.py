"""Thresholds that give the best F1 to be expected from calibrated probabilities.

They use no gold label, so a label with three held-out posts gets as steady a threshold as one
with three hundred.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from polarlens.corpus.labels import POLARIZATION
from polarlens.evaluation.decisions import gated

GRID = np.arange(1, 200) / 200


def choose_thresholds(probabilities: pd.DataFrame) -> dict[str, float]:
    """Polarization, if there, comes before its gated labels."""
    thresholds: dict[str, float] = {}
    for label in probabilities:
        chance = probabilities[[label]].to_numpy()
        flagged = chance >= GRID
        if label in gated(probabilities.columns):
            flagged &= probabilities[[POLARIZATION]].to_numpy() >= thresholds[POLARIZATION]
        f1 = _expected_f1(chance, flagged)
        if label == POLARIZATION:  # the task scores both of its classes
            f1 += _expected_f1(1 - chance, ~flagged)
        thresholds[label] = _best(f1)
    return thresholds


def _expected_f1(chance: NDArray[np.float64], flagged: NDArray[np.bool_]) -> NDArray[np.float64]:
    return 2 * (chance * flagged).sum(0) / (chance.sum() + flagged.sum(0))


def _best(f1: NDArray[np.float64]) -> float:
    return float(np.median(GRID[f1 == f1.max()]).round(4))
