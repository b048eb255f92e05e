"""Thresholds that give the best F1 to be expected from calibrated probabilities.

They use no gold label, so a label with three held-out posts gets as steady a threshold as one
with three hundred.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from polarlens.corpus.labels import POLARIZATION

GRID = np.arange(1, 200) / 200


def choose_thresholds(probabilities: pd.DataFrame) -> dict[str, float]:
    polarized = probabilities[[POLARIZATION]].to_numpy()
    flagged = polarized >= GRID
    cut = _best(_expected_f1(polarized, flagged) + _expected_f1(1 - polarized, ~flagged))
    thresholds = {POLARIZATION: cut}
    for label in probabilities.columns.drop(POLARIZATION):
        chance = probabilities[[label]].to_numpy()
        thresholds[label] = _best(_expected_f1(chance, (chance >= GRID) & (polarized >= cut)))
    return thresholds


def _expected_f1(chance: NDArray[np.float64], flagged: NDArray[np.bool_]) -> NDArray[np.float64]:
    return 2 * (chance * flagged).sum(0) / (chance.sum() + flagged.sum(0))


def _best(f1: NDArray[np.float64]) -> float:
    return float(np.median(GRID[f1 == f1.max()]).round(4))
